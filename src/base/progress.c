#include "base/progress.h"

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
