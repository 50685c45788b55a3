#include "cli/watch_forecast.h"

#include "base/names.h"
#include "comm/perf_test.h"
#include "job/explain.h"
#include "measure/compare/logged_job.h"

void forecast_clear(void *state)
{
    Forecast *forecast = state;
    g_clear_pointer(&forecast->expectation, expectation_free);
    g_clear_pointer(&forecast->outcome, job_outcome_free);
    g_clear_pointer(&forecast->logged, run_free);
    planned_job_clear(&forecast->job);
}

static bool expect_collective(Forecast *forecast, GError **error)
{
    const WatchOptions *options = forecast->invocation->options;
    Collective collective = {.group = GROUP_DP, .bytes = options->size_bytes};
    if (perf_test_parse_collective(options->collective, &collective.kind, error))
        forecast->expectation = expectation_of_collective(&forecast->job.platform, collective,
                                                          forecast->invocation->notes, error);
    return forecast->expectation != NULL;
}

static bool expect_job(Forecast *forecast, const JobPlan *plan, const char *path,
                       Progress *progress, Notes *notes, GError **error)
{
    const WatchOptions *options = forecast->invocation->options;
    if (options->stage >= plan->layout.pp)
        return fail(error, ERROR_USAGE, "--stage: there is no stage %u; expected 0 to %u",
                    options->stage, plan->layout.pp - 1);
    forecast->outcome = job_explain(plan, (Questions){0}, progress, notes, error);
    if (!forecast->outcome || options->collective)
        return forecast->outcome != NULL;
    g_autofree char *name = g_path_get_basename(path);
    forecast->expectation = expectation_of_job(forecast->outcome, name, notes);
    forecast->expectation->stage = options->stage;
    return true;
}

/* The name of the job that the flags give; NULL for none, or for one that a log is to complete. */
static const char *name_typed_job(const Invocation *invocation)
{
    const WatchOptions *options = invocation->options;
    const Recipe *recipe = &options->own.job.recipe;
    if (invocation->arguments[0])
        return invocation->arguments[0];
    if (launch_is_given(&options->own.launch))
        return options->logs ? NULL : options->own.launch.paths->pdata[0];
    return options->logs && (recipe->global_batch == 0 || recipe->seq == 0) ? NULL : recipe->model;
}

bool forecast_make(Forecast *forecast, Progress *progress, GError **error)
{
    const Invocation *invocation = forecast->invocation;
    const WatchOptions *options = invocation->options;
    const char *name = name_typed_job(invocation);
    PlannedJob *job = &forecast->job;
    if (!name)
        return platform_load(&options->own.job, invocation->notes, &job->platform, error) &&
               (!options->collective || expect_collective(forecast, error));
    return planned_job_open(invocation, progress, job, error) &&
           planned_job_settle(invocation, job, error) &&
           expect_job(forecast, &job->plan, name, progress, invocation->notes, error);
}

static bool simulate_logged(Forecast *forecast, Measured *measured, GError **error)
{
    Notes *notes = measured->invocation->notes;
    const StepLog *log = measured->measurements->steps->pdata[0];
    Run *run = forecast->logged = run_new();
    if (!measured_adopt(measured, error))
        return false;
    g_autoptr(GPtrArray) missing =
        measured_describe_run(measured, log, &measured->platform.allocation.cluster, run, error);
    if (!missing)
        return false;
    g_autofree char *flags = names_enumerate(missing, "--");
    if (missing->len > 0)
        return fail(error, ERROR_USAGE, "add %s", flags);
    measured_note_unnamed_hardware(measured);
    return logged_job_plan(log, measured_completion(measured, log), notes, run, error) &&
           expect_job(forecast, &run->plan, log->job->values->source, NULL, notes, error);
}

const JobOutcome *forecast_predict_step(void *data, Measurements *measurements, Notes *notes)
{
    Forecast *forecast = data;
    const WatchOptions *options = forecast->invocation->options;
    if (forecast->invocation->arguments[0])
        return forecast->outcome;
    if (!options->collective)
        g_clear_pointer(&forecast->expectation, expectation_free);
    g_clear_pointer(&forecast->outcome, job_outcome_free);
    g_clear_pointer(&forecast->logged, run_free);
    Invocation invocation = *forecast->invocation;
    invocation.notes = notes;
    Measured measured = {&invocation, .measurements = measurements};
    g_autoptr(GError) error = NULL;
    if (!simulate_logged(forecast, &measured, &error))
        notes_add(notes, "the step is not predicted: %s", error->message);
    measured.measurements = NULL;
    measured_clear(&measured);
    forecast->watch->expectation = forecast->expectation;
    return forecast->outcome;
}
