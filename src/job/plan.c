#include "job/plan.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "base/whole.h"
#include "cluster/rank_order.h"
#include "job/file_plan.h"
#include "model/balance.h"
#include "model/settle.h"
#include "model/split.h"

/* Without --gpus, the fewest full nodes that hold the layout. */
static bool count_gpus(const Allocation *allocation, Notes *notes, Layout *layout, GError **error)
{
    layout->gpus = allocation->gpus;
    if (layout->gpus > 0)
        return true;
    double unit = (double)layout->tp * layout->cp;
    double experts_unit = (double)MAX(layout->etp, 1) * layout->ep;
    for (uint32_t dp = 1; unit * layout->pp * dp <= LIMIT_GPUS; dp++) {
        layout->gpus = (uint32_t)(unit * layout->pp * dp);
        if (layout->gpus % layout->ranks_per_node == 0 && fmod(unit * dp, experts_unit) < 1) {
            notes_add(
                notes,
                "the job gets %u GPUs, the fewest full nodes for its layout; set it with --gpus",
                layout->gpus);
            return true;
        }
    }
    return fail(error, ERROR_INPUT, "the layout needs too many GPUs; the limit is %u", LIMIT_GPUS);
}

static void balance_stages(JobPlan *plan, BlockCache *shared, Notes *notes)
{
    Training *training = &plan->training;
    g_auto(BlockCache) own = {0};
    plan->is_balanced = balance_split(training, shared ? shared : &own, job_plan_comm(plan));
    if (!plan->is_balanced || !notes || training->recipe.layer_split)
        return;
    g_autofree char *split = split_format(training);
    notes_add(notes,
              "the layers are split %s, which balances the stages' time; --layer-split even goes "
              "by their count",
              split);
}

/* The busiest of n ranks lies about this many deviations out. Many experts on a rank do not even
 * its load out: measured runs with 16 lose more than those with one. */
static double typical_expert_load(const Training *training, const Cluster *cluster)
{
    double ranks = training->layout.ep;
    return MIN(1 + cluster->gpu.router_spread * sqrt(2 * log(ranks)), ranks);
}

static bool settle_model(JobPlan *plan, BlockCache *blocks, Notes *notes, GError **error)
{
    JobSpec *settings = &plan->settings;
    ParallelOptions *sizes = &settings->parallel;
    Training *training = &plan->training;
    Layout *layout = &training->layout;
    /* A stated bus bandwidth is that of the whole all-to-all, whatever it saves. */
    if (settings->recipe.ep_comm == CHOICE_UNSET && job_plan_comm(plan)->model == COMM_BUSBW)
        settings->recipe.ep_comm = EP_ALLTOALL;
    settings->recipe.documents = plan->source->documents;
    training->shape = plan->source->shape;
    training->recipe = settings->recipe;
    training->chunks = sizes->vpp;
    training->is_folded = step_is_folded(&settings->step);
    *layout = (Layout){0,
                       plan->platform->allocation.ranks_per_node,
                       MAX(sizes->tp, 1),
                       MAX(sizes->cp, 1),
                       MAX(sizes->pp, 1),
                       MAX(sizes->ep, 1),
                       sizes->etp};
    bool has_own_overlap = settings->step.overlap != CHOICE_UNSET;
    if (!rank_order_parse(settings->network.rank_order, &layout->order, error) ||
        !count_gpus(&plan->platform->allocation, notes, layout, error) ||
        !training_settle(training, job_plan_cluster(plan), notes, error) ||
        !step_options_settle(&settings->step, layout, training->chunks, training->micro_batches,
                             error))
        return false;
    training->expert_load = conditions_are_typical(&settings->conditions)
                                ? typical_expert_load(training, job_plan_cluster(plan))
                                : conditions_expert_load(&settings->conditions, layout, notes);
    /* PyTorch's tensor parallelism waits for each collective where it stands. */
    if (!has_own_overlap && !training_has(training, TRAIT_OVERLAPS_WEIGHT_GRADIENT))
        settings->step.overlap &= ~(1 << OVERLAP_WG);
    training->overlap = settings->step.overlap;
    if (split_goes_by_time(training))
        balance_stages(plan, blocks, notes);
    settings->recipe = training->recipe;
    *sizes = (ParallelOptions){layout->tp, layout->pp, training->chunks,
                               layout->cp, layout->ep, layout->etp};
    plan->layout = *layout;
    return true;
}

static bool settle_file(JobPlan *plan, Notes *notes, GError **error)
{
    if (conditions_are_typical(&plan->settings.conditions))
        return fail(error, ERROR_USAGE,
                    "a workload file has no count of experts for --expert-imbalance typical; "
                    "expected a factor");
    if (!file_plan_settle(plan->source->file, plan->source->folding, &plan->platform->allocation,
                          &plan->settings, notes, &plan->file_plan, error))
        return false;
    plan->layout = plan->file_plan.layout;
    return true;
}

bool job_plan_settle(JobInputs inputs, Notes *notes, JobPlan *plan, GError **error)
{
    /* A literal of this size would be built and then copied. */
    JobSpec settings = platform_settings(inputs.platform, inputs.spec);
    memset(plan, 0, sizeof *plan);
    plan->settings = settings;
    plan->platform = inputs.platform;
    plan->source = inputs.source;
    plan->not_modelled = inputs.source->not_modelled;
    if (!(job_plan_is_model(plan) ? settle_model(plan, inputs.blocks, notes, error)
                                  : settle_file(plan, notes, error))) {
        error_locate(error, inputs.source->place);
        return false;
    }
    const Layout *layout = &plan->layout;
    if (!wiring_place(job_plan_comm(plan)->wiring, layout, notes, error))
        return false;
    AllocationOptions *allocation = &plan->settings.allocation;
    allocation->gpus = layout->gpus;
    allocation->gpus_per_node = layout->ranks_per_node;
    allocation->nodes = divide_up(layout->gpus, layout->ranks_per_node);
    not_modelled_note(plan->not_modelled, notes);
    return true;
}

void job_plan_clear(JobPlan *plan)
{
    training_clear(&plan->training);
}

double job_plan_step_tokens(const JobPlan *plan)
{
    return (double)((uint64_t)plan->settings.recipe.global_batch * plan->settings.recipe.seq);
}

Campaign job_plan_campaign(const JobPlan *plan, int64_t step_ns)
{
    return campaign_estimate(
        &plan->settings.campaign,
        (CampaignStep){plan->layout.gpus, (double)step_ns / NS_PER_S, job_plan_step_tokens(plan)});
}
