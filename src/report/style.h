#pragma once

#include <stdbool.h>

/* What the place that a table goes to can show. */
typedef struct {
    bool has_colour;
    bool has_unicode;
} Style;

static inline const char *style_bold(Style style)
{
    return style.has_colour ? "\033[1m" : "";
}

static inline const char *style_plain(Style style)
{
    return style.has_colour ? "\033[0m" : "";
}
