#include "job/job.h"

#include <math.h>

#include "base/units.h"
#include "job/fault_notes.h"
#include "job/file_plan.h"
#include "job/memory_advice.h"
#include "model/shape_file.h"
#include "model/to_workload.h"
#include "workload/expert_load.h"

void job_clear(Job *job)
{
    g_clear_pointer(&job->what_ifs, g_array_unref);
    g_clear_pointer(&job->critical_path, critical_path_free);
    g_clear_pointer(&job->result, result_free);
    g_clear_pointer(&job->workload, workload_free);
    memory_clear(&job->memory);
    g_clear_pointer(&job->blocks, g_free);
    training_clear(&job->training);
    if (job->borrows_file)
        return;
    g_clear_pointer(&job->folding, folding_free);
    g_clear_pointer(&job->file, workload_file_free);
}

static void note_implausible_rates(const BusbwTable *table, Notes *notes)
{
    static const Field rate = {"busbw", FIELD_REAL, .plausible = {1, 4000}};
    for (size_t section = 0; section < BUSBW_SECTION_COUNT; section++)
        for (size_t kind = 0; kind < COLLECTIVE_COUNT; kind++)
            field_note_if_implausible(&rate, &table->rate_GBps[section][kind],
                                      "a rate of --busbw, in GB/s,", notes);
}

bool job_prepare(Job *job, GError **error)
{
    if (!allocation_resolve(&job->options->allocation, job->notes, &job->allocation, error) ||
        !comm_init(&job->comm, &job->options->comm, &job->allocation.cluster, error))
        return false;
    note_implausible_rates(&job->comm.busbw, job->notes);
    job->comm.free_traffic = job->options->conditions.free;
    CampaignOptions *campaign = &job->options->campaign;
    g_autoptr(GArray) slow_ranks = NULL;
    uint32_t most_gpus = job->allocation.gpus > 0 ? job->allocation.gpus : UINT32_MAX;
    if (!conditions_read_slow_ranks(&job->options->conditions, most_gpus, &slow_ranks, error) ||
        !campaign_options_check(campaign, job->notes, error))
        return false;
    if (campaign_is_asked(campaign) && campaign->gpu_hour_price <= 0)
        campaign->gpu_hour_price = job->allocation.cluster.gpu_hour_price;
    return true;
}

void job_start_variant(const Job *job, JobOptions *options, Job *variant)
{
    *options = *job->options;
    *variant = (Job){.options = options,
                     .allocation = job->allocation,
                     .comm = job->comm,
                     .file = job->file,
                     .folding = job->folding,
                     .borrows_file = true,
                     .training.shape = job->training.shape};
    variant->comm.cluster = &variant->allocation.cluster;
}

static bool simulate(Job *job, GError **error)
{
    if (!conditions_read_slow_ranks(&job->options->conditions, job->workload->layout.gpus,
                                    &job->workload->slow_ranks, error))
        return false;
    job->result = step_simulate(job->workload, &job->comm, &job->options->step, job->progress,
                                job->notes, error);
    if (!job->result)
        return false;
    const Layout *layout = &job->workload->layout;
    AllocationOptions *allocation = &job->options->allocation;
    allocation->gpus = layout->gpus;
    allocation->gpus_per_node = layout->ranks_per_node;
    allocation->nodes = (layout->gpus + layout->ranks_per_node - 1) / layout->ranks_per_node;
    if (!campaign_is_asked(&job->options->campaign))
        return true;
    Campaign campaign = job_campaign(job, layout->gpus, job->result->step_ns);
    return campaign_check(&campaign, error);
}

/* The batch that --tokens takes for a file changes no row, so nothing else would show a slip. */
static void note_odd_batch(const Job *job)
{
    uint32_t batch = job->options->recipe.global_batch;
    uint32_t dp = layout_dp(&job->result->layout);
    uint32_t micro_batches = job->result->micro_batches;
    if (batch % ((uint64_t)dp * micro_batches) != 0)
        notes_add(job->notes,
                  "--global-batch %u is no multiple of the file's DP %u x %u micro-batch%s, so it "
                  "is hardly the batch of this step; the whole run is worked out with it anyway",
                  batch, dp, micro_batches, micro_batches == 1 ? "" : "es");
}

static bool run_folded(Job *job, GError **error)
{
    FilePlan plan;
    if (!file_plan_settle(job->file, job->folding, &job->allocation, job->options, job->notes,
                          &plan, error))
        return false;
    job->workload = workload_from_file(job->file, job->folding, &plan, error);
    if (!job->workload)
        return false;
    workload_load_experts(
        job->workload, conditions_expert_load(&job->options->conditions, &plan.layout, job->notes));
    if (!simulate(job, error))
        return false;
    fault_notes_add(job, &plan);
    note_odd_batch(job);
    return true;
}

bool job_read_file(Job *job, TextReader *reader, GError **error)
{
    job->file = workload_file_read(reader, job->notes, error);
    if (job->file)
        job->folding = folding_new(job->file, file_is_forward_only(job->file), job->notes, error);
    return job->folding != NULL;
}

bool job_simulate_file(Job *job, GError **error)
{
    if (run_folded(job, error))
        return true;
    error_locate(error, workload_file_header_place(job->file));
    return false;
}

bool job_run_file(Job *job, TextReader *reader, GError **error)
{
    return job_read_file(job, reader, error) && job_simulate_file(job, error);
}

/* Without --gpus, the fewest full nodes that hold the layout. */
static bool count_gpus(const Job *job, Layout *layout, GError **error)
{
    layout->gpus = job->allocation.gpus;
    if (layout->gpus > 0)
        return true;
    double unit = (double)layout->tp * layout->cp;
    double experts_unit = (double)MAX(layout->etp, 1) * layout->ep;
    for (uint32_t dp = 1; unit * layout->pp * dp <= LIMIT_GPUS; dp++) {
        layout->gpus = (uint32_t)(unit * layout->pp * dp);
        if (layout->gpus % layout->ranks_per_node == 0 && fmod(unit * dp, experts_unit) < 1) {
            notes_add(
                job->notes,
                "the job gets %u GPUs, the fewest full nodes for its layout; set it with --gpus",
                layout->gpus);
            return true;
        }
    }
    return fail(error, ERROR_INPUT, "the layout needs too many GPUs; the limit is %u", LIMIT_GPUS);
}

bool job_settle_model(Job *job, GError **error)
{
    JobOptions *options = job->options;
    ParallelOptions *sizes = &options->parallel;
    Training *training = &job->training;
    Layout *layout = &training->layout;
    /* A stated bus bandwidth is that of the whole all-to-all, whatever it saves. */
    if (options->recipe.ep_comm == CHOICE_UNSET)
        options->recipe.ep_comm =
            options->recipe.stack == STACK_MEGATRON_CORE && job->comm.model != COMM_BUSBW
                ? EP_DEEPEP
                : EP_ALLTOALL;
    training->recipe = options->recipe;
    training->chunks = sizes->vpp;
    training->is_folded = step_is_folded(&options->step);
    *layout = (Layout){0,
                       job->allocation.ranks_per_node,
                       MAX(sizes->tp, 1),
                       MAX(sizes->cp, 1),
                       MAX(sizes->pp, 1),
                       MAX(sizes->ep, 1),
                       sizes->etp};
    bool has_own_overlap = options->step.overlap != CHOICE_UNSET;
    if (!count_gpus(job, layout, error) ||
        !training_settle(training, &job->allocation.cluster, job->notes, error) ||
        !step_options_settle(&options->step, layout, training->chunks, training->micro_batches,
                             error))
        return false;
    training->expert_load = conditions_expert_load(&options->conditions, layout, job->notes);
    /* PyTorch's tensor parallelism waits for each collective where it stands. */
    if (!has_own_overlap && !stack_is_megatron(training->recipe.stack))
        options->step.overlap &= ~(1 << OVERLAP_WG);
    options->recipe = training->recipe;
    *sizes = (ParallelOptions){layout->tp, layout->pp, training->chunks,
                               layout->cp, layout->ep, layout->etp};
    return true;
}

bool job_plan_model(Job *job, GError **error)
{
    const Training *training = &job->training;
    if (!job_settle_model(job, error))
        return false;
    job->blocks = g_new(Blocks, 1);
    blocks_build(training, &job->comm, job->blocks);
    job->memory =
        memory_of(training, job->blocks, &job->options->step, &job->allocation.cluster.gpu);
    return true;
}

bool job_simulate_model(Job *job, GError **error)
{
    g_clear_pointer(&job->result, result_free);
    g_clear_pointer(&job->workload, workload_free);
    job->workload = workload_from_model(&job->training, job->blocks, &job->allocation.cluster);
    return simulate(job, error);
}

static bool fail_in_model(const Job *job, GError **error)
{
    error_locate(error, (Place){job->options->recipe.model, 0});
    return false;
}

bool job_load_model(Job *job, GError **error)
{
    return shape_load(job->options->recipe.model, job->notes, &job->training.shape, error) &&
           (job_plan_model(job, error) || fail_in_model(job, error));
}

bool job_run_model(Job *job, GError **error)
{
    if (!job_load_model(job, error))
        return false;
    if (!job_simulate_model(job, error))
        return fail_in_model(job, error);
    memory_advice_add(job);
    return true;
}

double job_step_tokens(const Job *job)
{
    return (double)((uint64_t)job->options->recipe.global_batch * job->options->recipe.seq);
}

Campaign job_campaign(const Job *job, uint32_t gpus, int64_t step_ns)
{
    return campaign_estimate(
        &job->options->campaign,
        (CampaignStep){gpus, (double)step_ns / NS_PER_S, job_step_tokens(job)});
}

double job_tokens_per_s(const Job *job)
{
    return job_step_tokens(job) * NS_PER_S / (double)job->result->step_ns;
}

double job_mfu(const Job *job)
{
    const Training *training = &job->training;
    double peak_flops = job->allocation.cluster.gpu.bf16_tflops * 1e12 * training->layout.gpus;
    return job_tokens_per_s(job) * shape_flops_per_token(&training->shape, training->recipe.seq) /
           peak_flops;
}
