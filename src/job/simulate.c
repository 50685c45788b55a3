#include "job/simulate.h"

#include "job/fault_notes.h"
#include "model/to_workload.h"
#include "step/step.h"
#include "workload/expert_load.h"
#include "workload/from_file.h"

static void build_model(JobOutcome *outcome)
{
    const JobPlan *plan = outcome->plan;
    const Cluster *cluster = job_plan_cluster(plan);
    outcome->blocks = blocks_new(&plan->training, job_plan_comm(plan));
    outcome->memory = memory_of(&plan->training, outcome->blocks, &plan->settings.step, cluster);
    outcome->workload = workload_from_model(&plan->training, outcome->blocks, cluster);
}

static void build_file(JobOutcome *outcome, Notes *notes, GError **error)
{
    const JobPlan *plan = outcome->plan;
    outcome->workload =
        workload_from_file(plan->source->file, plan->source->folding, &plan->file_plan, error);
    if (outcome->workload)
        workload_load_experts(outcome->workload, conditions_expert_load(&plan->settings.conditions,
                                                                        &plan->layout, notes));
}

static bool run_step(JobOutcome *outcome, Progress *progress, Notes *notes, GError **error)
{
    const JobPlan *plan = outcome->plan;
    if (!conditions_read_slow_ranks(&plan->settings.conditions, plan->layout.gpus,
                                    &outcome->workload->slow_ranks, error))
        return false;
    outcome->result = step_simulate(outcome->workload, job_plan_comm(plan), &plan->settings.step,
                                    progress, notes, error);
    if (!outcome->result || !campaign_is_asked(&plan->settings.campaign))
        return outcome->result != NULL;
    Campaign campaign = job_plan_campaign(plan, outcome->result->step_ns);
    return campaign_check(&campaign, error);
}

/* The batch that --tokens takes for a file changes no row, so nothing else would show a slip. */
static void note_odd_batch(const JobOutcome *outcome, Notes *notes)
{
    uint32_t batch = outcome->plan->settings.recipe.global_batch;
    uint32_t dp = layout_dp(&outcome->result->layout);
    uint32_t micro_batches = outcome->result->micro_batches;
    if (batch % ((uint64_t)dp * micro_batches) != 0)
        notes_add(notes,
                  "--global-batch %u is no multiple of the file's DP %u x %u micro-batch%s, so it "
                  "is hardly the batch of this step; the whole run is worked out with it anyway",
                  batch, dp, micro_batches, micro_batches == 1 ? "" : "es");
}

JobOutcome *job_simulate(const JobPlan *plan, Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(JobOutcome) outcome = g_new0(JobOutcome, 1);
    outcome->plan = plan;
    if (job_plan_is_model(plan))
        build_model(outcome);
    else
        build_file(outcome, notes, error);
    if (!outcome->workload || !run_step(outcome, progress, notes, error)) {
        error_locate(error, plan->source->place);
        return NULL;
    }
    if (!job_plan_is_model(plan)) {
        fault_notes_add(outcome, notes);
        note_odd_batch(outcome, notes);
    }
    return g_steal_pointer(&outcome);
}
