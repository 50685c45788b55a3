#include "command/planned_job.h"

#include "job/nearest.h"
#include "launch/documents.h"
#include "launch/launched_job.h"

bool planned_job_open(const Invocation *invocation, Progress *progress, PlannedJob *job,
                      GError **error)
{
    const LaunchOptions *options = &((const JobOptions *)invocation->options)->launch;
    const char *path = invocation->arguments[0];
    g_autoptr(TextReader) reader = path ? text_reader_open(path, progress, error) : NULL;
    const char *start = reader ? text_reader_peek(reader, error) : NULL;
    if (path && !start)
        return false;
    if (launch_is_given(options) || (start && launch_starts_text(start)))
        return launch_load(reader, options->paths, invocation->notes, &job->launch, error);
    job->workload = g_steal_pointer(&reader);
    return options->vocab == 0 ||
           fail(error, ERROR_USAGE, "--vocab completes a launch file; expected --launch FILE");
}

bool planned_job_settle(const Invocation *invocation, PlannedJob *job, GError **error)
{
    JobOptions *options = invocation->options;
    JobSpec *spec = &options->job;
    Notes *notes = invocation->notes;
    const Completion launched = {job->launch.job, invocation->given, options->launch.vocab};
    if ((launched.stated && !launched_job_complete(launched, notes, spec, error)) ||
        !megatron_flags_apply(&options->megatron, invocation, &spec->recipe, error) ||
        !platform_load(spec, notes, &job->platform, error))
        return false;
    job->source = launched.stated ? launched_job_source(launched, spec, notes, error)
                  : job->workload ? job_source_read_file(job->workload, notes, error)
                                  : job_source_load(spec, NULL, NULL, notes, error);
    g_clear_pointer(&job->workload, text_reader_free);
    if (!job->source)
        return false;
    const JobInputs inputs = {spec, &job->platform, job->source};
    if (!job_plan_settle(inputs, notes, &job->plan, error)) {
        nearest_extend_error(&inputs, error);
        return false;
    }
    if (!launched.stated)
        megatron_flags_note_defaults(invocation, &job->plan);
    return true;
}

void planned_job_clear(PlannedJob *job)
{
    job_plan_clear(&job->plan);
    g_clear_pointer(&job->source, job_source_free);
    g_clear_pointer(&job->workload, text_reader_free);
    platform_clear(&job->platform);
    launch_clear(&job->launch);
}
