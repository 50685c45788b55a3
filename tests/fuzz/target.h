#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A parser either succeeds or says where it failed. The inputs are all called "input". */
static inline void check_outcome(gboolean has_succeeded, const GError *error)
{
    g_assert(has_succeeded ? !error : error && g_str_has_prefix(error->message, "input:"));
}
