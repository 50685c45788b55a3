#include "watch/watch.h"

#include "base/units.h"

bool watch_sample(Watch *watch, GError **error)
{
    monitor_sample(watch->monitor);
    if (watch->follower) {
        follower_scan(watch->follower);
        follower_read(watch->follower);
        latencies_end_interval(watch->follower->latencies);
    }
    return !watch->recording || recording_add(watch->recording, watch->monitor, error);
}

void watch_add_last_notes(const Watch *watch)
{
    const Follower *follower = watch->follower;
    if (follower && follower->damaged_count > 0)
        notes_add(watch->notes, "skipped %s line%s of the log, cut off or mixed with other output",
                  units_format_count(follower->damaged_count).text,
                  plural(follower->damaged_count));
    if (follower && follower->latencies->rows->len == 0)
        notes_add(watch->notes,
                  "the log has no CollTrace or Inspector record in %s line%s; set "
                  "RCCL_LATENCY_PROFILER=1 NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=COLL, or load "
                  "Inspector with NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS=500",
                  units_format_count(follower->line_count).text, plural(follower->line_count));
}
