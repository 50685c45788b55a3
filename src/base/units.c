#include "base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* 1 for K, 2 for M, and so on; 0 for any other letter. */
static int prefix_power(char letter)
{
    static const char prefixes[] = "KMGT";
    const char *found = letter ? strchr(prefixes, g_ascii_toupper(letter)) : NULL;
    return found ? (int)(found - prefixes) + 1 : 0;
}

NumberStatus units_parse_bytes(const char *text, uint64_t max, uint64_t *bytes)
{
    double amount = 0;
    const char *unit = NULL;
    NumberStatus status = number_parse_real(text, &amount, &unit);
    if (status != NUMBER_OK || *unit == '\0')
        return number_parse_whole(text, max, bytes);
    unit += strspn(unit, " ");
    int power = prefix_power(*unit);
    unit += power > 0;
    if (*unit && g_ascii_strcasecmp(unit, "B") != 0 && g_ascii_strcasecmp(unit, "iB") != 0)
        return NUMBER_MALFORMED;
    amount = ldexp(amount, 10 * power);
    if (amount < 0)
        return NUMBER_NEGATIVE;
    if (amount > (double)max)
        return NUMBER_TOO_LARGE;
    if (power == 0 && amount > floor(amount))
        return NUMBER_FRACTIONAL;
    *bytes = (uint64_t)amount;
    return NUMBER_OK;
}

/* GB/s in one of `unit`; 0 for an unknown unit. The case of the B tells bytes from bits. */
static double rate_unit_GBps(const char *unit)
{
    int power = prefix_power(*unit);
    if (power == 0)
        return 0;
    bool is_binary = unit[1] == 'i';
    const char *tail = unit + 1 + is_binary;
    double scale = pow(is_binary ? 1024 : 1000, power) / BYTES_PER_GB;
    if (g_strv_contains((const char *const[]){"B/s", "Bps", "B/sec", NULL}, tail))
        return scale;
    /* All in lower case, "gb/s" does not say which is meant. */
    bool says_bits = g_strv_contains((const char *const[]){"bps", "bit/s", NULL}, tail) ||
                     (g_ascii_isupper(*unit) &&
                      g_strv_contains((const char *const[]){"b/s", "b/sec", NULL}, tail));
    return says_bits ? scale / BITS_PER_BYTE : 0;
}

NumberStatus units_parse_rate(const char *text, double *rate_GBps)
{
    double amount = 0;
    const char *unit = NULL;
    NumberStatus status = number_parse_real(text, &amount, &unit);
    if (status != NUMBER_OK)
        return status;
    unit += strspn(unit, " ");
    double scale = *unit ? rate_unit_GBps(unit) : 1;
    if (scale <= 0)
        return NUMBER_MALFORMED;
    if (amount < 0)
        return NUMBER_NEGATIVE;
    if (!isfinite(amount * scale))
        return NUMBER_TOO_LARGE;
    *rate_GBps = amount * scale;
    return NUMBER_OK;
}

ShortText units_format_us(int64_t time_ns)
{
    ShortText result;
    g_snprintf(result.text, sizeof result.text, "%s%" PRId64 ".%03" PRId64, time_ns < 0 ? "-" : "",
               ABS(time_ns) / 1000, ABS(time_ns) % 1000);
    return result;
}

static const char *const time_unit_names[] = {"ns", "us", "ms", "s"};

ShortText units_format_time(double time_ns)
{
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(time_unit_names) && fabs(time_ns) >= 999.95; unit++)
        time_ns /= 1000;
    int decimals = 0;
    if (unit > 0)
        decimals = 1 + (fabs(time_ns) < 99.995) + (fabs(time_ns) < 9.9995);
    ShortText result;
    g_snprintf(result.text, sizeof result.text, "%.*f %s", decimals, time_ns,
               time_unit_names[unit]);
    return result;
}

ShortText units_format_time_range(double time_ns, double low_ns, double high_ns)
{
    size_t unit = 0;
    double size_ns = 1;
    for (; unit + 1 < G_N_ELEMENTS(time_unit_names) && time_ns >= 999.5 * size_ns; unit++)
        size_ns *= 1000;
    int decimals = (time_ns < 99.95 * size_ns) + (time_ns < 9.995 * size_ns);
    ShortText result;
    g_snprintf(result.text, sizeof result.text, "%.*f %s (%.*f to %.*f)", decimals,
               time_ns / size_ns, time_unit_names[unit], decimals, low_ns / size_ns, decimals,
               high_ns / size_ns);
    return result;
}

ShortText units_format_duration(double time_s)
{
    static const struct {
        const char *name;
        double from_s;
        double size_s;
    } units[] = {{"days", 2 * 86400, 86400}, {"h", 2 * 3600, 3600}, {"min", 2 * 60, 60}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (time_s < units[i].from_s)
            continue;
        ShortText result;
        double amount = time_s / units[i].size_s;
        g_snprintf(result.text, sizeof result.text, amount < 1e9 ? "%.1f %s" : "%.3g %s", amount,
                   units[i].name);
        return result;
    }
    return units_format_time(time_s * NS_PER_S);
}

ShortText units_format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && amount >= 1024; unit++)
        amount /= 1024;
    ShortText result;
    g_snprintf(result.text, sizeof result.text, "%.*g %s", amount < 999.5 ? 3 : 4, amount,
               units[unit]);
    return result;
}

ShortText units_format_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    ShortText result = {{0}};
    size_t at = 0;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits[i];
    }
    return result;
}

ShortText units_format_amount(double amount)
{
    if (amount >= 9.995 && amount < 1e18)
        return units_format_count((uint64_t)llround(amount));
    ShortText result;
    g_snprintf(result.text, sizeof result.text, "%.3g", amount);
    return result;
}
