#include "measure/data/call_times.h"

/* A wait counts as lateness from both of these on. Ranks in step differ by tens of microseconds. */
#define LATE_WAIT_US 100.0
#define LATE_SHARE_OF_TRANSFER 0.25

void call_times_add(CallTimes *times, const CallRecord *record, const char *process)
{
    if (times->records++ == 0 || record->time_us < times->least_us) {
        times->least_us = record->time_us;
        times->last_rank = record->rank;
        times->last_process = process;
    }
    times->most_us = MAX(times->most_us, MAX(record->time_us, record->longest_us));
}

bool call_times_are_late(const CallTimes *times, CollectiveKind kind)
{
    return collective_is_symmetric(kind) &&
           call_times_wait_us(times) >= MAX(LATE_WAIT_US, LATE_SHARE_OF_TRANSFER * times->least_us);
}
