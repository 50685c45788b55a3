#include "recorder/sweep.h"

#include "recorder/system.h"

/* For a channel's report to come after those of a later call. */
#define GRACE_NS (200 * NS_PER_MS)
/* A communicator that has timed no call by then is taken to be one that cannot. */
enum { SILENT_INTERVALS = 10 };

/* A communicator's launches run in order. */
static bool is_over(const OpenCall *open)
{
    return open->may_be_complete || open->call.group < open->call.comm->last_ended_group;
}

static bool sweep_call(Sweep *sweep, Recorder *recorder, size_t index, const OpenCall *open,
                       uint64_t now_ns)
{
    bool seems_over = is_over(open);
    bool has_changed = sweep->slots[index].version != open->version;
    /* Time behind a running call does not count as silence. */
    if (has_changed || sweep->slots[index].was_over != seems_over ||
        (!seems_over && sweep->was_gpu_busy))
        sweep->slots[index].since_ns = now_ns;
    sweep->slots[index].version = open->version;
    sweep->slots[index].was_over = seems_over;

    const Communicator *comm = open->call.comm;
    Pool *pool = &recorder->pool;
    uint64_t quiet_ns = now_ns - sweep->slots[index].since_ns;
    if (seems_over && (quiet_ns >= GRACE_NS || comm->is_leaving || recorder->is_exiting))
        return pool_close(pool, index, open->version, CLOSE_AS_OVER) || has_changed;
    if (comm->is_leaving)
        return pool_close(pool, index, open->version, CLOSE_AS_UNFINISHED) || has_changed;
    if (open->call.status == STATUS_QUEUED && comm->last_ended_group == 0 &&
        quiet_ns >= GRACE_NS + SILENT_INTERVALS * recorder->settings.interval_ms * NS_PER_MS)
        return pool_close(pool, index, open->version, CLOSE_AS_UNREPORTED) || has_changed;
    return has_changed;
}

bool sweep_pool(Sweep *sweep, Recorder *recorder)
{
    uint64_t now_ns = system_steady_ns();
    bool has_changed = false;
    bool is_gpu_busy = false;
    for (size_t index = 0; index < POOL_CALLS; index++) {
        OpenCall open;
        if (pool_look(&recorder->pool, index, &open)) {
            is_gpu_busy |= open.call.status == STATUS_RUNNING;
            has_changed |= sweep_call(sweep, recorder, index, &open, now_ns);
        } else if (sweep->slots[index].version) {
            sweep->slots[index].version = 0;
            has_changed = true;
        }
    }
    sweep->was_gpu_busy = is_gpu_busy;
    return has_changed;
}
