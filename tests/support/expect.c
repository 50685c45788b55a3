#include "support/expect.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Reporting a passed assertion costs a message to the runner, so only failures are reported. */
#define FAIL_UNLESS(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            cr_assert_fail(__VA_ARGS__);                                                           \
    } while (0)

void expect_at(const char *where, bool condition)
{
    FAIL_UNLESS(condition, "%s is false", where);
}

void expect_equal_at(const char *where, int64_t actual, int64_t expected)
{
    FAIL_UNLESS(actual == expected, "%s is %" PRId64 ", not %" PRId64, where, actual, expected);
}

void expect_near_at(const char *where, double actual, double expected, double tolerance)
{
    FAIL_UNLESS(fabs(actual - expected) <= tolerance, "%s is %.12g, not %.12g within %g", where,
                actual, expected, tolerance);
}

void expect_text_at(const char *where, const char *actual, const char *expected)
{
    FAIL_UNLESS(g_strcmp0(actual, expected) == 0, "%s is\n%s\nand not\n%s", where, actual,
                expected);
}

void expect_contains_at(const char *where, const char *text, const char *part, bool is_wanted)
{
    FAIL_UNLESS(text && (strstr(text, part) != NULL) == is_wanted, "%s %s '%s':\n%s", where,
                is_wanted ? "lacks" : "holds", part, text);
}

json_object *json_at(json_object *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *pointer = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object *found = NULL;
    FAIL_UNLESS(json_pointer_get(document, pointer, &found) == 0 && found, "no %s in\n%s", pointer,
                json_object_to_json_string(document));
    return found;
}

char *notes_text(const Notes *notes)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < notes->lines->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)notes->lines->pdata[i]);
    return g_string_free(text, FALSE);
}

void expect_settings(json_object *run, const char *wanted)
{
    g_auto(GStrv) pairs = g_strsplit(wanted, " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *key = g_strndup(*pair, strcspn(*pair, "="));
        g_autofree char *found = g_strconcat(key, "=", json_text(run, "/settings/%s", key), NULL);
        expect_text(found, *pair);
    }
}
