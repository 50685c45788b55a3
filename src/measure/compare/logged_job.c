#include "measure/compare/logged_job.h"

#include <math.h>

/* A rate and a step time that differ by more than this are of different batches. */
#define RATE_TOLERANCE 0.2

bool logged_job_apply(Completion job, Run *run, GError **error)
{
    if (!completion_apply(job, &run->platform.allocation.cluster, &run->spec, error))
        return false;
    Place top = {job.stated->values->source, 1};
    const AllocationOptions *allocation = &run->spec.allocation;
    const Cluster *cluster = &run->platform.allocation.cluster;
    if (allocation->gpus_per_node > cluster->gpus_per_node)
        return fail_at(error, top,
                       "the job has %u ranks a node, but %s has %u GPUs; expected the cluster that "
                       "it ran on, or --gpus-per-node",
                       allocation->gpus_per_node, cluster->name, cluster->gpus_per_node);
    if (allocation_place(allocation, &run->platform.allocation, error))
        return true;
    error_locate(error, top);
    return false;
}

static double tokens_per_gpu(const JobPlan *plan)
{
    return job_plan_step_tokens(plan) / plan->layout.gpus;
}

static void check_rate(const StepLog *log, const JobPlan *plan, Notes *notes)
{
    if (log->steps_us->len == 0 || log->tokens_per_s->len == 0)
        return;
    double ratio = spread_of(log->tokens_per_s).median * spread_of(log->steps_us).median /
                   US_PER_S / tokens_per_gpu(plan);
    if (fabs(ratio - 1) > RATE_TOLERANCE)
        notes_add(notes,
                  "%s: its tokens a second imply a global batch of %.1f, not %u; check "
                  "--global-batch, --seq and --gpus",
                  log->job->values->source, ratio * plan->training.recipe.global_batch,
                  plan->training.recipe.global_batch);
}

bool logged_job_plan(const StepLog *log, Completion job, Notes *notes, Run *run, GError **error)
{
    run->source = completion_source(job, &run->spec, notes, error);
    if (!run->source)
        return false;
    if (!job_plan_settle(run_inputs(run), notes, &run->plan, error)) {
        error_locate(error, (Place){log->job->values->source, 1});
        return false;
    }
    check_rate(log, &run->plan, notes);
    return true;
}

Spread logged_job_steps(const StepLog *log, const JobPlan *plan)
{
    return step_log_spread(log, plan && job_plan_is_model(plan) ? tokens_per_gpu(plan) : 0);
}
