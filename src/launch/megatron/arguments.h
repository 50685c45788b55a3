/* A command line that is being put together. Flags are given without their dashes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline void add_if(GString *out, bool is_wanted, const char *arguments)
{
    if (is_wanted)
        g_string_append_printf(out, "%s--%s", out->len > 0 ? " " : "", arguments);
}

static inline void add_count(GString *out, const char *flag, uint32_t value, uint32_t usual)
{
    add_if(out, value != usual, flag);
    if (value != usual)
        g_string_append_printf(out, " %u", value);
}

/* Nothing for 0, which is unknown. */
static inline void add_real(GString *out, const char *flag, double value, const char *format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    add_if(out, value > 0, flag);
    if (value > 0)
        g_string_append_printf(out, " %s", g_ascii_formatd(text, sizeof text, format, value));
}
