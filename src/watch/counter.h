/* One counter of a port, and what two readings of it say. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What is known of an interval. Of several, the later name is the one to report. */
typedef enum {
    QUALITY_ABSENT, /* no such counter, or no earlier reading of it */
    QUALITY_GOOD,
    QUALITY_UNREADABLE,
    QUALITY_SATURATED,
    QUALITY_RESET,
} Quality;

typedef struct {
    Quality quality;
    double value; /* 0 unless the quality is good */
} Figure;

typedef struct {
    char *name; /* with its folder: counters/port_xmit_data */
    bool is_readable;
    uint64_t value;
    int64_t read_ns; /* a driver may take milliseconds over each file, so each has its own time */
    Figure rate;     /* per second, since the reading before */
} Counter;

static inline bool figure_is_good(Figure figure)
{
    return figure.quality == QUALITY_GOOD;
}

/* The text of a counter's file: a whole number and nothing else. */
bool counter_parse(const char *text, uint64_t *value);

/* `before` may be NULL. */
Figure counter_rate(const Counter *before, const Counter *after);
