/* The ports under /sys/class/infiniband, or under a tree of files like it. */
#pragma once

#include "base/error.h"
#include "watch/counter.h"

#define SYSFS_DEFAULT "/sys/class/infiniband"

/* Any time that never goes back. */
typedef struct {
    int64_t (*now_ns)(void *data);
    void *data;
} Clock;

enum { STATE_BYTES = 16 };

typedef struct {
    char *device;
    uint32_t number;
    char state[STATE_BYTES];      /* ACTIVE, DOWN and so on; empty where it is unknown */
    char link_layer[STATE_BYTES]; /* likewise */
    double link_Gbps;             /* 0 where it is unknown, or the link is down */
    GArray *counters;             /* of Counter, in the order of their names */
} PortReading;

void port_reading_free(PortReading *reading);

/* NULL where the port has none of that name. */
const Counter *port_reading_find(const PortReading *reading, const char *name);

/* A port whose state is unknown may well be up. */
bool port_reading_is_up(const PortReading *reading);

/* By device, with mlx5_2 before mlx5_10, and then by number. */
int port_reading_compare(const PortReading *a, const PortReading *b);

/* Reads every port now there, in that order, into an array of PortReading that does not own them.
 * `root` is the infiniband folder, or holds class/infiniband. `patterns`, unless NULL, has the
 * DEVICE or DEVICE:PORT globs to keep. */
GPtrArray *sysfs_read_ports(const char *root, const char *const *patterns, Clock clock);

/* "4: ACTIVE" gives ACTIVE, and "InfiniBand" itself. Anything but one short word gives "". */
void sysfs_parse_word(const char *text, char word[STATE_BYTES]);

/* "400 Gb/sec (4X NDR)" gives 400, and what is no rate gives 0. */
double sysfs_parse_rate(const char *text);
