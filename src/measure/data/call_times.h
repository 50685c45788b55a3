/* How the ranks' records of one call join. Whoever took least time came last, and that time is the
 * transfer; a rank that took longer was waiting. */
#pragma once

#include "measure/data/call_record.h"

typedef struct {
    double least_us;
    double most_us;
    const char *last_process; /* borrowed */
    uint32_t last_rank;       /* may be NO_RANK */
    uint32_t records;
} CallTimes;

/* `times` starts zeroed. `process` is the record's, in a copy that lasts. */
void call_times_add(CallTimes *times, const CallRecord *record, const char *process);

static inline double call_times_wait_us(const CallTimes *times)
{
    return times->most_us - times->least_us;
}

/* Whether the wait shows that the last rank came late. */
bool call_times_are_late(const CallTimes *times, CollectiveKind kind);
