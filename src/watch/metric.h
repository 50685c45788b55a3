/* What is shown of every port, whatever its driver calls the counters. */
#pragma once

#include "watch/sysfs.h"

typedef enum {
    METRIC_TX_GBPS,
    METRIC_RX_GBPS,
    METRIC_TX_PACKETS, /* this and the rest are per second */
    METRIC_RX_PACKETS,
    METRIC_TX_DROPS,
    METRIC_RX_DROPS,
    METRIC_RETRANSMITS,
    METRIC_COUNT,
} Metric;

/* As in CSV and JSON. */
extern const char *const metric_keys[METRIC_COUNT];

/* From the rates of the reading's counters. */
Figure metric_of(const PortReading *reading, Metric metric);

/* A sum with a part missing is a lower bound. That is worth showing, unless it is 0. */
Figure figures_sum(const Figure *parts, size_t count);
