/* The entries of one dump of Flight Recorder, as calls and as standings. */
#pragma once

#include "measure/readers/reader.h"

typedef struct {
    CollectiveKind kind;
    uint64_t bytes;
    uint64_t sequence;
    double time_us;   /* 0 where it gives no time */
    const char *name; /* these three last as long as the measurements */
    const char *group;
    const char *description;
    bool is_pair;
    bool is_started;
    bool is_done;
    bool is_retired;
} FlightEntry;

/* `members` has each group's list of ranks, by the group's name. */
void flight_entries_add(const Reading *reading, const GArray *entries, GHashTable *members);
