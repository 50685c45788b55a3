/* What the commas and points in one file's numbers mean, as far as those numbers show it. */
#pragma once

#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    bool has_decimal_point; /* as in 0.5, or as 1,234,567 implies */
    bool has_decimal_comma; /* as in 0,5, or as 1.234.567 implies */
    bool has_any_comma;
} DigitMarks;

/* Takes the evidence of one cell, which need not be a number. */
void digit_marks_observe(DigitMarks *marks, const char *cell);

/* The number with a decimal point and no grouping; a copy of the cell where it is no number, or
 * where its comma stays in doubt. The caller frees it. */
char *digit_marks_plain(DigitMarks marks, const char *cell);
