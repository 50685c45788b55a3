#include "watch/watch.h"

bool watch_sample(Watch *watch, GError **error)
{
    monitor_sample(watch->monitor);
    if (watch->follower) {
        follower_scan(watch->follower);
        follower_read(watch->follower);
        recorded_job_end_interval(watch->follower->recorded);
        latencies_end_interval(watch->follower->latencies);
    }
    if (watch->steps)
        steps_update(watch->steps, watch->follower, watch->notes);
    return !watch->recording || recording_add(watch->recording, watch->monitor, error);
}
