/* Assertions that say what they saw. They are functions, since Criterion's macros are slow to
 * compile and to lint. */
#pragma once

#include <criterion/criterion.h>
#include <stdbool.h>

#include "report/json.h"

#define HERE(what) __FILE__ ":" G_STRINGIFY(__LINE__) ": " #what

#define expect(condition) expect_at(HERE(condition), (condition))
#define expect_equal(actual, expected)                                                             \
    expect_equal_at(HERE(actual), (int64_t)(actual), (int64_t)(expected))
#define expect_near(actual, expected, tolerance)                                                   \
    expect_near_at(HERE(actual), (double)(actual), (double)(expected), (tolerance))
#define expect_text(actual, expected) expect_text_at(HERE(actual), (actual), (expected))
#define expect_contains(text, part) expect_contains_at(HERE(text), (text), (part), true)
#define expect_lacks(text, part) expect_contains_at(HERE(text), (text), (part), false)
#define expect_no_error(error) expect_text_at(HERE(error), (error) ? (error)->message : "", "")

void expect_at(const char *where, bool condition);
void expect_equal_at(const char *where, int64_t actual, int64_t expected);
void expect_near_at(const char *where, double actual, double expected, double tolerance);
void expect_text_at(const char *where, const char *actual, const char *expected);
void expect_contains_at(const char *where, const char *text, const char *part, bool is_wanted);

/* What stands at a JSON pointer such as /stages/0/stage, which must be there; borrowed. */
json_object *json_at(json_object *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define json_number(...) json_object_get_double(json_at(__VA_ARGS__))
#define json_text(...) json_object_get_string(json_at(__VA_ARGS__))
#define json_notes(document) json_object_to_json_string(json_at(document, "/notes"))
#define json_length(...) json_object_array_length(json_at(__VA_ARGS__))

/* The notes, a line each. The caller frees it. */
char *notes_text(const Notes *notes);

/* Asserts some `settings` of a result. `wanted` is like "tp=2 zero=3". */
void expect_settings(json_object *run, const char *wanted);
