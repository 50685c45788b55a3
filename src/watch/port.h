/* A port over time: its last reading, and the rates of the intervals before it. */
#pragma once

#include "watch/metric.h"

enum { PORT_HISTORY = 2048 };

typedef struct {
    int64_t length_ns;
    Figure figures[METRIC_COUNT];
} Interval;

typedef struct {
    bool is_lagging;
    const char *aspect; /* where it is furthest behind: TX, RX or link */
    double share;       /* of its siblings' figure */
} Lag;

typedef struct {
    PortReading *reading;
    char *label; /* mlx5_0:1 */
    bool is_new; /* this reading is its first, or its first since it came back */
    uint32_t intervals_gone;
    uint64_t interval_count;
    Interval *history; /* a ring */
    Lag lag;
} Port;

/* Both take the reading over. A NULL one says that the port is not there. */
Port *port_new(PortReading *reading);
void port_advance(Port *port, PortReading *reading, int64_t length_ns);
void port_free(Port *port);

/* 0 is the latest; NULL beyond the oldest that is kept. */
const Interval *port_interval(const Port *port, uint64_t age);

/* The mean by time over the good ones of the last `intervals`. Where the latest is not good, that
 * is the answer, so that an old rate never passes for a live one. */
Figure port_mean(const Port *port, Metric metric, uint32_t intervals);

/* How many of the latest intervals it takes to cover that time; 0 where all are too few. */
uint32_t port_intervals_in(const Port *port, double time_ns);

/* Of the latest interval: ok, new, gone, down, reset, saturated or unreadable. */
const char *port_status(const Port *port);
