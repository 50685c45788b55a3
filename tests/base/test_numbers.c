#include <math.h>

#include "base/names.h"
#include "base/units.h"
#include "support/expect.h"

Test(numbers, whole_numbers_are_read_exactly_in_any_notation)
{
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = {
        {"0", 0},
        {"+7", 7},
        {"-0", 0},
        {"007", 7},
        {"6291456.0", 6291456},
        {"1e9", 1000000000},
        {"1.5E+3", 1500},
        {"2500e-2", 25},
        {"9007199254740993.0", UINT64_C(9007199254740993)},
        {"18446744073709551615", UINT64_MAX},
        {"0e999999999999", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t value = 1;
        expect_equal(number_parse_whole(cases[i].text, UINT64_MAX, &value), NUMBER_OK);
        expect_equal(value, cases[i].value);
    }
}

Test(numbers, reals_are_rounded_as_strtod_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(g_rand_boolean(random) ? "-" : "");
        int digits = g_rand_int_range(random, 1, 20);
        for (int i = 0, point = g_rand_int_range(random, 0, digits + 1); i < digits; i++)
            g_string_append_printf(text, "%s%d", i == point ? "." : "",
                                   g_rand_int_range(random, 0, 10));
        double value = 0;
        expect_equal(number_parse_real(text->str, &value, NULL), NUMBER_OK);
        expect_at(text->str, !islessgreater(value, g_ascii_strtod(text->str, NULL)));
    }
}

Test(numbers, each_fault_has_its_own_status)
{
    static const struct {
        const char *text;
        NumberStatus status;
    } cases[] = {
        {"", NUMBER_MALFORMED},
        {".", NUMBER_MALFORMED},
        {"nan", NUMBER_MALFORMED},
        {"0x10", NUMBER_MALFORMED},
        {"1e", NUMBER_MALFORMED},
        {"-1", NUMBER_NEGATIVE},
        {"1.5", NUMBER_FRACTIONAL},
        {"18446744073709551616", NUMBER_TOO_LARGE},
        {"1e99999999999", NUMBER_TOO_LARGE},
        {"12.000", NUMBER_AMBIGUOUS},
        {"1.234", NUMBER_AMBIGUOUS},
        {"1,234", NUMBER_AMBIGUOUS},
        {"1,234,567", NUMBER_COMMA},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_equal(number_parse_whole(cases[i].text, UINT64_MAX, &(uint64_t){0}),
                     cases[i].status);
    expect_equal(number_parse_real("1e999", &(double){0}, NULL), NUMBER_TOO_LARGE);
}

Test(units, rates_tell_bits_from_bytes_and_decimal_from_binary)
{
    static const struct {
        const char *text;
        double rate_GBps;
    } cases[] = {{"200", 200},    {"200GB/s", 200}, {"200 GiB/s", 214.7483648},
                 {"400Gb/s", 50}, {"400gbps", 50},  {"1.8TB/s", 1800}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double rate_GBps = 0;
        expect_equal(units_parse_rate(cases[i].text, &rate_GBps), NUMBER_OK);
        expect_near(rate_GBps, cases[i].rate_GBps, 1e-9);
    }
    expect_equal(units_parse_rate("200gb/s", &(double){0}), NUMBER_MALFORMED);
}

Test(units, size_suffixes_are_powers_of_two)
{
    uint64_t bytes = 0;
    expect(units_parse_bytes("8G", UINT64_MAX, &bytes) == NUMBER_OK && bytes == UINT64_C(8) << 30);
    expect(units_parse_bytes("1.5kib", UINT64_MAX, &bytes) == NUMBER_OK && bytes == 1536);
    expect_equal(units_parse_bytes("8X", UINT64_MAX, &bytes), NUMBER_MALFORMED);
    expect_equal(units_parse_bytes("2K", 2047, &bytes), NUMBER_TOO_LARGE);
}

Test(units, figures_are_written_for_people)
{
    expect_text(units_format_us(2812500).text, "2812.500");
    expect_text(units_format_us(-7).text, "-0.007");
    expect_text(units_format_time(166262000).text, "166.3 ms");
    expect_text(units_format_time(999990).text, "1.000 ms");
    expect_text(units_format_bytes(402653184).text, "384 MiB");
    expect_text(units_format_count(1234567).text, "1,234,567");
}

Test(names, only_a_close_name_is_offered)
{
    const char *const names[] = {"gpipe", "interleaved", "1f1b", NULL};
    expect_text(names_nearest(names, "interlaeved"), "interleaved");
    expect_text(names_nearest(names, "inter"), "interleaved");
    expect_text(names_nearest(names, "banana"), NULL);
    expect_equal(names_find(names, "G-Pipe"), 0);
}
