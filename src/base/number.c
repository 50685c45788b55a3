#include "base/number.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* A decimal number cut into its parts. */
typedef struct {
    bool negative;
    const char *digits; /* may hold one point */
    size_t whole_digits;
    size_t fraction_digits;
    int exponent;
    const char *end;
} Decimal;

enum { EXPONENT_CAP = 100000 };

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static const char *scan_exponent(const char *text, Decimal *decimal)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digit = text + 1 + (text[1] == '+' || text[1] == '-');
    if (!g_ascii_isdigit(*digit))
        return text;
    for (; g_ascii_isdigit(*digit); digit++)
        decimal->exponent = MIN(decimal->exponent * 10 + (*digit - '0'), EXPONENT_CAP);
    if (text[1] == '-')
        decimal->exponent = -decimal->exponent;
    return digit;
}

static bool scan_decimal(const char *text, Decimal *decimal)
{
    *decimal = (Decimal){.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    decimal->digits = text;
    decimal->whole_digits = count_digits(text);
    text += decimal->whole_digits;
    if (*text == '.') {
        decimal->fraction_digits = count_digits(text + 1);
        text += 1 + decimal->fraction_digits;
    }
    decimal->end = scan_exponent(text, decimal);
    return decimal->whole_digits + decimal->fraction_digits > 0;
}

/* Whether the point or comma after the whole digits could as well group thousands. */
static bool could_group_thousands(const Decimal *decimal)
{
    const char *mark = decimal->digits + decimal->whole_digits;
    return decimal->whole_digits >= 1 && decimal->whole_digits <= 3 && decimal->digits[0] != '0' &&
           (*mark == '.' || *mark == ',') && count_digits(mark + 1) == 3 && mark[4] == '\0';
}

static NumberStatus classify_leftover(const Decimal *decimal)
{
    if (*decimal->end != ',' || !g_ascii_isdigit(decimal->end[1]))
        return NUMBER_MALFORMED;
    return could_group_thousands(decimal) ? NUMBER_AMBIGUOUS : NUMBER_COMMA;
}

static NumberStatus whole_value(const Decimal *decimal, uint64_t *value)
{
    int64_t whole_places = (int64_t)decimal->whole_digits + decimal->exponent;
    size_t digit_count = decimal->whole_digits + decimal->fraction_digits;
    uint64_t sum = 0;
    for (size_t i = 0; i < digit_count; i++) {
        unsigned digit = (unsigned)(decimal->digits[i + (i >= decimal->whole_digits)] - '0');
        if ((int64_t)i >= whole_places) {
            if (digit != 0)
                return NUMBER_FRACTIONAL;
        } else if (!g_uint64_checked_mul(&sum, sum, 10) ||
                   !g_uint64_checked_add(&sum, sum, digit)) {
            return NUMBER_TOO_LARGE;
        }
    }
    for (int64_t i = (int64_t)digit_count; i < whole_places && sum != 0; i++)
        if (!g_uint64_checked_mul(&sum, sum, 10))
            return NUMBER_TOO_LARGE;
    *value = sum;
    return NUMBER_OK;
}

/* Bare digits, too few to overflow: nearly every number of a large file. */
static bool parse_plain(const char *text, uint64_t *value)
{
    enum { SAFE_DIGITS = 19 };
    size_t length = 0;
    for (*value = 0; text[length] >= '0' && text[length] <= '9' && length < SAFE_DIGITS; length++)
        *value = *value * 10 + (uint64_t)(text[length] - '0');
    return length > 0 && text[length] == '\0';
}

NumberStatus number_parse_whole(const char *text, uint64_t max, uint64_t *value)
{
    uint64_t whole = 0;
    if (parse_plain(text, &whole) && whole <= max) {
        *value = whole;
        return NUMBER_OK;
    }
    Decimal decimal;
    if (!scan_decimal(text, &decimal))
        return NUMBER_MALFORMED;
    if (*decimal.end != '\0')
        return classify_leftover(&decimal);
    NumberStatus status = whole_value(&decimal, &whole);
    if (decimal.negative && (status != NUMBER_OK || whole != 0))
        return NUMBER_NEGATIVE;
    if (could_group_thousands(&decimal))
        return NUMBER_AMBIGUOUS;
    if (status != NUMBER_OK)
        return status;
    if (whole > max)
        return NUMBER_TOO_LARGE;
    *value = whole;
    return NUMBER_OK;
}

static double real_value(const char *text, const Decimal *decimal)
{
    size_t digit_count = decimal->whole_digits + decimal->fraction_digits;
    if (FLT_EVAL_METHOD != 0 || digit_count > DBL_DIG || decimal->exponent != 0) {
        /* A copy, or strtod would read on into "0x1p3". */
        g_autofree char *digits = g_strndup(text, (gsize)(decimal->end - text));
        return g_ascii_strtod(digits, NULL);
    }
    /* With so few digits both parts are exact, so the one division rounds as strtod does. */
    double digits = 0;
    double scale = 1;
    for (size_t i = 0; i < digit_count; i++) {
        bool is_fraction = i >= decimal->whole_digits;
        digits = digits * 10 + (decimal->digits[i + is_fraction] - '0');
        scale *= is_fraction ? 10 : 1;
    }
    return (decimal->negative ? -digits : digits) / scale;
}

NumberStatus number_parse_real(const char *text, double *value, const char **rest)
{
    Decimal decimal;
    if (!scan_decimal(text, &decimal))
        return NUMBER_MALFORMED;
    if (*decimal.end != '\0' && (!rest || *decimal.end == ','))
        return classify_leftover(&decimal);
    double real = real_value(text, &decimal);
    if (!isfinite(real))
        return NUMBER_TOO_LARGE;
    *value = real;
    if (rest)
        *rest = decimal.end;
    return NUMBER_OK;
}

bool number_is_numeric(const char *text)
{
    Decimal decimal;
    return scan_decimal(text, &decimal) && *decimal.end == '\0';
}

const char *number_problem(NumberStatus status)
{
    switch (status) {
    case NUMBER_OK:
        break;
    case NUMBER_MALFORMED:
        return "is not a number";
    case NUMBER_NEGATIVE:
        return "is negative";
    case NUMBER_FRACTIONAL:
        return "is not a whole number";
    case NUMBER_TOO_LARGE:
        return "is too large";
    case NUMBER_AMBIGUOUS:
        return "is ambiguous (its mark may group thousands or start a fraction)";
    case NUMBER_COMMA:
        return "has a comma (write a decimal point, and do not group digits)";
    }
    return "is out of range";
}
