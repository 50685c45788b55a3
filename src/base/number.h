/* Numbers as people and programs write them. The locale plays no part. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NUMBER_OK,
    NUMBER_MALFORMED,
    NUMBER_NEGATIVE,
    NUMBER_FRACTIONAL,
    NUMBER_TOO_LARGE,
    NUMBER_AMBIGUOUS, /* 1.000 or 1,000: one, or a thousand */
    NUMBER_COMMA,     /* a decimal comma, or grouped digits */
} NumberStatus;

/* Reads 42, +42, 6291456.0 or 1e9 exactly. Writes `value` only on success. */
NumberStatus number_parse_whole(const char *text, uint64_t max, uint64_t *value);

/* Reads a finite decimal number. With `rest`, text may follow it, and `rest` points there. */
NumberStatus number_parse_real(const char *text, double *value, const char **rest);

/* Whether the whole text is a decimal number, of any sign and size. */
bool number_is_numeric(const char *text);

/* What is wrong, to follow the quoted text in an error: "is negative". */
const char *number_problem(NumberStatus status);
