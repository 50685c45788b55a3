/* Finding figures by keyword in a line of a log, where launchers and other ranks add their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define US_PER_MS 1e3
#define US_PER_S 1e6

typedef enum {
    LINE_OTHER, /* not of the format */
    LINE_TAKEN,
    LINE_KNOWN,   /* of the format, but with nothing to measure */
    LINE_DAMAGED, /* it starts as a record, but is cut off or mixed with other output */
} LineKind;

/* No collective or step takes a day, or less than a nanosecond. */
static inline bool log_is_time_us(double time_us)
{
    return time_us >= 1e-3 && time_us <= 86400e6;
}

/* What follows the first `key` and any spaces. NULL where there is none, or `text` is NULL. */
const char *log_after(const char *text, const char *key);

/* These read what starts `text`, and return what follows it. They return NULL where `text` is NULL
 * or starts otherwise, so that calls can be chained and checked once. */
const char *log_whole(const char *text, uint64_t max, uint64_t *value);
const char *log_real(const char *text, double *value);
/* Letters, digits and underscores. */
const char *log_word(const char *text, char *word, size_t capacity);

/* Removes a terminal's colour codes. */
void log_strip_colour(char *line);
