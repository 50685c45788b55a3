/* Every port of a host, sampled when the caller says. */
#pragma once

#include "watch/port.h"

/* For how many intervals a port that has gone stays on the list. */
enum { MONITOR_KEEPS_GONE = 60 };

/* The texts are borrowed. */
typedef struct {
    const char *root;
    const char *const *patterns; /* as in sysfs_read_ports() */
    double lag_share;            /* as in lag_mark() */
    Clock clock;
} MonitorOptions;

typedef struct {
    MonitorOptions options;
    GPtrArray *ports; /* of Port, in the order of port_reading_compare() */
    uint64_t interval_count;
    int64_t start_ns;
    int64_t elapsed_ns; /* from the first reading to the latest */
} Monitor;

/* Takes the first reading, which gives no rates. */
Monitor *monitor_new(MonitorOptions options);
void monitor_free(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_free)

/* Ends an interval. */
void monitor_sample(Monitor *monitor);

static inline const Port *monitor_port(const Monitor *monitor, guint index)
{
    return monitor->ports->pdata[index];
}
