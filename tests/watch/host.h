/* A tree of RDMA counters in the scratch folder, `ib`, and a clock that only the test moves. */
#pragma once

#include "support/expect.h"
#include "support/program.h"
#include "watch/watch.h"

/* Writes a file of a device's port 1. */
void host_write(const char *device, const char *file, const char *text);
void host_set(const char *device, const char *file, uint64_t value);

/* An active InfiniBand port of 400 Gb/s, whose data counters are 0. */
void host_add(const char *device);

/* Adds to the data counters what those rates bring in a second. */
void host_carry(const char *device, double tx_Gbps, double rx_Gbps);

void host_remove(const char *device);

Monitor *host_monitor(const char *root);

/* Moves the clock on, and ends an interval. */
void host_tick(Monitor *monitor, double seconds);

/* The port must be listed. */
const Port *host_port(const Monitor *monitor, const char *label);

/* Of the latest interval; it must be good. */
double host_rate(const Monitor *monitor, const char *label, Metric metric);

void append_to(const char *path, const char *text);

/* One line of each kind of log, which the caller frees. The all-reduce is of 32 MiB. */
char *colltrace_line(const char *host, unsigned call, double min_us, double max_us);
char *inspector_line(unsigned rank, unsigned call, unsigned time_us);
