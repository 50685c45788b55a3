#include "base/progress.h"

static _Thread_local Watcher *own_watcher;

Watcher *progress_watch(Watcher *watcher)
{
    if (watcher && watcher->due_us == 0)
        watcher->due_us = g_get_monotonic_time() + PROGRESS_EVERY_US;
    Watcher *before = own_watcher;
    own_watcher = watcher;
    return before;
}

void progress_tell_watcher(void)
{
    Watcher *watcher = own_watcher;
    if (!watcher || g_get_monotonic_time() < watcher->due_us)
        return;
    watcher->tell(watcher->progress, watcher->data);
    watcher->due_us = g_get_monotonic_time() + PROGRESS_EVERY_US;
}

void progress_begin(Progress *progress, const char *activity, uint64_t total)
{
    if (!progress)
        return;
    progress->done = 0;
    progress->total = total;
    progress->activity = activity;
}

bool progress_check(const Progress *progress, GError **error)
{
    progress_tell_watcher();
    if (progress && progress->stop)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    return true;
}

bool progress_report(Progress *progress, uint64_t done, GError **error)
{
    if (progress)
        progress->done = done;
    return progress_check(progress, error);
}

void progress_set_best(Progress *progress, uint64_t best_ns)
{
    if (progress)
        progress->best_ns = best_ns;
}
