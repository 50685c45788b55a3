/* Numbers, units, names and escapes: what a flag's value passes through. */
#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "base/names.h"
#include "base/units.h"
#include "step/options.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    uint64_t whole = 0;
    double real = 0;
    if (number_parse_whole(text, UINT32_MAX, &whole) == NUMBER_OK)
        g_assert(number_parse_real(text, &real, NULL) == NUMBER_OK &&
                 llround(real) == (int64_t)whole);
    if (units_parse_bytes(text, UINT32_MAX, &whole) == NUMBER_OK)
        g_assert(whole <= UINT32_MAX);
    if (units_parse_rate(text, &real) == NUMBER_OK)
        g_assert(isfinite(real) && real >= 0);
    g_free(names_hint(schedule_names, text));
    StepOptions options;
    for (const Field *field = step_fields; field->name; field++)
        field_parse(field, &options, text, field->name, PLACE_CALL, NULL);
    g_autoptr(GString) escaped = g_string_new(NULL);
    escape_for_csv(escaped, text);
    g_assert(g_utf8_validate(escaped->str, -1, NULL) && !strpbrk(escaped->str, "\033\r\n"));
    return 0;
}
