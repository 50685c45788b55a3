#include "cli/planned_job.h"

bool planned_job_load(const JobSpec *spec, const char *path, Progress *progress, Notes *notes,
                      PlannedJob *job, GError **error)
{
    if (!platform_load(spec, notes, &job->platform, error))
        return false;
    job->source = job_source_load(spec, path, progress, notes, error);
    return job->source && job_plan_settle((JobInputs){spec, &job->platform, job->source}, notes,
                                          &job->plan, error);
}

void planned_job_clear(PlannedJob *job)
{
    job_plan_clear(&job->plan);
    g_clear_pointer(&job->source, job_source_free);
}
