#include "base/error.h"

#include <inttypes.h>

GQuark stepsim_error_quark(void)
{
    return g_quark_from_static_string("stepsim-error");
}

void error_locate(GError **error, Place place)
{
    if (!error || !g_error_matches(*error, STEPSIM_ERROR, ERROR_INPUT) || !place.source)
        return;
    if (place.line > 0)
        g_prefix_error(error, "%s:%" PRIu64 ": ", place.source, place.line);
    else
        g_prefix_error(error, "%s: ", place.source);
}

void error_set_at(GError **error, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, STEPSIM_ERROR, place.source ? ERROR_INPUT : ERROR_USAGE, message);
    error_locate(error, place);
}
