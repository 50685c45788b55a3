#include "job/lacks.h"

#include "job/file_plan.h"
#include "model/layers/kind.h"
#include "model/weights.h"
#include "network/load.h"

Lacks lacks_of_no_work(void)
{
    Lacks lacks = {0};
    for (Lack lack = 0; lack < LACK_SUMMARY; lack++)
        lacks_set(&lacks, lack, true);
    return lacks;
}

static const NetworkOptions *network_options_of(const Comm *comm)
{
    static const NetworkOptions none = {0};
    return comm->wiring ? wiring_options(comm->wiring) : &none;
}

/* What it takes for a job's place on the network to matter. */
static void set_wiring(Lacks *lacks, const Comm *comm)
{
    const Cluster *cluster = comm->cluster;
    const NetworkOptions *options = network_options_of(comm);
    bool hashes = comm->wiring && cluster_routing(cluster) == ROUTING_ECMP;
    bool has_narrow_pods = cluster->nodes_per_pod > 0 && cluster->pod_oversubscription > 1;
    lacks_set(lacks, LACK_NARROWS,
              !hashes && !options->topology && !options->slow_links &&
                  cluster->oversubscription <= 1 && !has_narrow_pods && cluster->sites <= 1);
    lacks_set(lacks, LACK_CHANCE, !hashes && g_strcmp0(options->placement, PLACEMENT_RANDOM) != 0);
}

/* `may_stand_in` where there may be a call that only the fitted model can price. */
static void set_comm(Lacks *lacks, const Comm *comm, bool may_stand_in)
{
    bool is_fitted = comm->model == COMM_FITTED || may_stand_in;
    bool is_nccl = comm->model == COMM_NCCL;
    lacks_set(lacks, LACK_FITTED_MODEL, !is_fitted);
    lacks_set(lacks, LACK_NCCL_MODEL, !is_nccl);
    lacks_set(lacks, LACK_TORCH_MODEL, comm->model != COMM_TORCH);
    lacks_set(lacks, LACK_ALGORITHMS, !is_fitted && !is_nccl);
    lacks_set(lacks, LACK_LINKS, !is_fitted && !is_nccl);
    lacks_set(lacks, LACK_SLOWDOWN, comm->model == COMM_BUSBW);
    lacks_set(lacks, LACK_FOOTPRINTS, comm->cluster->gpu.overlap_slowdown >= 0);
    lacks_set(lacks, LACK_TUNER_PLUGIN, !is_nccl || comm->tuner.kind == TUNER_NCCL);
    set_wiring(lacks, comm);
}

void lacks_set_network(Lacks *lacks, const Cluster *cluster, const NetworkOptions *options,
                       uint32_t hosts)
{
    /* A file says itself which keys it replaces. */
    bool is_made = !options->topology;
    uint64_t all_hosts = (uint64_t)hosts * (options->neighbours + 1);
    lacks_set(lacks, LACK_POD_SIZE, is_made && cluster->nodes_per_pod == 0);
    lacks_set(lacks, LACK_OVERSUBSCRIPTION,
              is_made && options->slow_links == NULL && cluster->oversubscription <= 1 &&
                  cluster->nodes_per_pod == 0 && cluster_routing(cluster) == ROUTING_ADAPTIVE);
    bool fills_leaves = is_made && network_is_packed(options) && options->neighbours == 0 &&
                        cluster->sites == 1 && cluster->nodes_per_pod == 0;
    lacks_set(lacks, LACK_SPINE, fills_leaves && hosts > 0 && hosts <= cluster_leaf_nodes(cluster));
    lacks_set(lacks, LACK_SITES, cluster->sites == 1);
    lacks_set(lacks, LACK_PODS,
              is_made && network_is_packed(options) && hosts > 0 &&
                  all_hosts <= (uint64_t)cluster->nodes_per_pod * cluster->sites);
}

static void set_ranks(Lacks *lacks, const GroupShape *ranks)
{
    lacks_set(lacks, LACK_OTHER_RANKS, ranks && ranks->ranks == 1);
    lacks_set(lacks, LACK_OTHER_NODES, ranks && ranks->nodes == 1);
    lacks_set(lacks, LACK_NETWORK, ranks && ranks->domains == 1);
    lacks_set(lacks, LACK_RACKS, ranks && ranks->domains == ranks->nodes);
}

/* `has_only_rings` where every call is an all-reduce, an all-gather or a reduce-scatter. */
static bool may_stand_in(const Comm *comm, bool has_only_rings)
{
    if (comm->model != COMM_BUSBW)
        return !has_only_rings;
    for (size_t section = 0; section < BUSBW_SECTION_COUNT; section++)
        for (size_t kind = COLLECTIVE_NONE + 1; kind < COLLECTIVE_COUNT; kind++)
            if (comm->busbw.rate_GBps[section][kind] <= 0)
                return true;
    return false;
}

Lacks lacks_of_collectives(const Comm *comm, CollectiveKind kind, const GroupShape *ranks)
{
    Lacks lacks = lacks_of_no_work();
    bool is_ring = kind == COLLECTIVE_ALL_REDUCE || collective_has_shares(kind);
    set_comm(&lacks, comm, may_stand_in(comm, is_ring));
    set_ranks(&lacks, ranks);
    lacks_set_network(&lacks, comm->cluster, network_options_of(comm), ranks ? ranks->nodes : 0);
    return lacks;
}

static void set_model_and_controls(Lacks *lacks, const ModelShape *shape, const Recipe *recipe)
{
    uint32_t kinds = shape->list.used_kinds;
    bool attends = recipe->image_tokens > 0;
    for (KindId id = 0; id < KIND_COUNT; id++)
        attends |= kinds & 1U << id && layer_kinds[id]->full_form;
    lacks_set(lacks, LACK_SOFTMAX, !attends);
    lacks_set(lacks, LACK_LATENT_ATTENTION, shape->kv_lora_rank == 0);
    lacks_set(lacks, LACK_DENSE_MLP, !(kinds & 1U << KIND_DENSE_MLP) && recipe->image_tokens == 0);
    lacks_set(lacks, LACK_SHARED_EXPERTS, !(kinds & 1U << KIND_SHARED_EXPERTS));
    lacks_set(lacks, LACK_LORA, recipe->lora_rank == 0);
    lacks_set(lacks, LACK_OFFLOAD, recipe->offload == 0);
    lacks_set(lacks, LACK_OFFLOADED_OPTIMIZER,
              !recipe_offloads(recipe, OFFLOAD_OPTIMIZER) &&
                  !recipe_offloads(recipe, OFFLOAD_WEIGHTS));
    lacks_set(lacks, LACK_OFFLOADED_ACTIVATIONS,
              !recipe_offloads(recipe, OFFLOAD_ACTIVATIONS) &&
                  !recipe_offloads(recipe, OFFLOAD_EXPERT_ACTIVATIONS));
}

/* Those that a sweep searches. */
static void set_layout_controls(Lacks *lacks, const Training *training)
{
    const Recipe *recipe = &training->recipe;
    lacks_set(lacks, LACK_SELECTIVE_RECOMPUTE, recipe->recompute != RECOMPUTE_SELECTIVE);
    lacks_set(lacks, LACK_FULL_RECOMPUTE, recipe->recompute != RECOMPUTE_FULL);
    lacks_set(lacks, LACK_ZERO, recipe->zero == 0);
    lacks_set(lacks, LACK_SHARDED_GRADIENTS, recipe->zero < 2);
    lacks_set(lacks, LACK_KEPT_CASTS,
              recipe->precision == PRECISION_MXFP8
                  ? !weights_keep_casts(training)
                  : recipe->base_weights == BASE_NF4 ||
                        (recipe->zero == 0 && !weights_keep_casts(training)));
}

static Lacks lacks_of_any_layout(JobInputs job, uint32_t gpus, bool has_only_rings)
{
    Lacks lacks = {0};
    const Recipe *recipe = &job.spec->recipe;
    const Layout world = {gpus, job.platform->allocation.ranks_per_node, 1, 1, 1, 1, 1};
    GroupShape ranks = {0};
    if (gpus > 0)
        ranks = layout_group_shape(&world, job.platform->comm.cluster, GROUP_DP, 0);
    set_comm(&lacks, &job.platform->comm, may_stand_in(&job.platform->comm, has_only_rings));
    set_ranks(&lacks, gpus > 0 ? &ranks : NULL);
    lacks_set_network(&lacks, job.platform->comm.cluster, &job.spec->network, ranks.nodes);
    lacks_set(&lacks, LACK_WHOLE_RUN, !campaign_is_asked(&job.spec->campaign));
    lacks_set(&lacks, LACK_MODEL, job.source->file != NULL);
    if (job.source->file) {
        lacks_set(&lacks, LACK_BACKWARD_PASS, file_is_forward_only(job.source->file));
        lacks_set(&lacks, LACK_ALL_GATHERS, !file_has_all_gathers(job.source->file));
        return lacks;
    }
    lacks.only_stack = stack_names[recipe->stack];
    lacks_set(&lacks, LACK_EXPERTS, job.source->shape.experts == 0);
    lacks_set(&lacks, LACK_IMAGES, recipe->image_tokens == 0);
    set_model_and_controls(&lacks, &job.source->shape, recipe);
    lacks_set(&lacks, LACK_FP8, !recipe_is_narrow(recipe));
    lacks_set(&lacks, LACK_FLASH_ATTENTION, recipe->attention == ATTENTION_UNFUSED);
    lacks_set(&lacks, LACK_UNFUSED_ATTENTION, recipe->attention == ATTENTION_FLASH);
    return lacks;
}

Lacks lacks_of_layouts(JobInputs job, ParallelOptions most)
{
    if (job.source->file)
        return lacks_of_any_layout(job, job.platform->allocation.gpus, false);
    bool lacks_ep = most.ep == 1 || job.source->shape.experts == 0;
    Lacks lacks = lacks_of_any_layout(job, job.platform->allocation.gpus,
                                      lacks_ep && most.cp == 1 && most.pp == 1);
    bool has_etp = most.etp > 1 && job.source->shape.experts > 0;
    lacks_set(&lacks, LACK_TP, most.tp == 1 && !has_etp);
    lacks_set(&lacks, LACK_CP, most.cp == 1);
    lacks_set(&lacks, LACK_EP, lacks_ep);
    lacks_set(&lacks, LACK_STAGES, most.pp == 1);
    /* DeepEP's saving follows from the links, whatever prices the all-to-all. */
    lacks_set(&lacks, LACK_LINKS, lacks_has(lacks, LACK_LINKS) && lacks_ep);
    return lacks;
}

Lacks lacks_of_plan(const JobPlan *plan)
{
    const WorkloadFile *file = plan->source->file;
    const Layout *layout = &plan->layout;
    const Pipeline *pipeline = &plan->settings.step.pipeline;
    Lacks lacks = lacks_of_any_layout(
        (JobInputs){&plan->settings, plan->platform, plan->source}, layout->gpus,
        !file && layout->cp == 1 && layout->ep == 1 && layout->pp == 1);
    /* ASTRA-sim's policies have groups that the layout does not show. */
    bool has_own_groups = file && !policy_is_transformer(file->header.policy);
    if (file)
        lacks_set(&lacks, LACK_EXPERTS, layout->ep == 1 && !file_has_experts(file));
    bool has_etp = layout->etp > 1 && !lacks_has(lacks, LACK_EXPERTS);
    uint32_t replicas = layout_stage_gpus(layout) / MIN(layout->tp, layout->etp * layout->ep);
    lacks_set(&lacks, LACK_TP, layout->tp == 1 && !has_etp && !has_own_groups);
    lacks_set(&lacks, LACK_CP, layout->cp == 1);
    lacks_set(&lacks, LACK_EP, layout->ep == 1);
    lacks_set(&lacks, LACK_DP, replicas == 1);
    lacks_set(&lacks, LACK_STAGES, layout->pp == 1);
    lacks_set(&lacks, LACK_OTHER_ORDER, layout->order == RANK_ORDER_PP_OUTERMOST);
    lacks_set(&lacks, LACK_CHUNKS, layout->pp == 1 && pipeline->chunks == 1);
    lacks_set(&lacks, LACK_PAIRED_PASSES, !pipeline->pairs_passes);
    if (job_plan_is_model(plan))
        set_layout_controls(&lacks, &plan->training);
    lacks_set(&lacks, LACK_LINKS, lacks_has(lacks, LACK_LINKS) && (layout->ep == 1 || file));
    lacks_set(&lacks, LACK_FAULTS, file && !plan->file_plan.faults.traffic);
    return lacks;
}

Lacks lacks_of_both(Lacks a, Lacks b)
{
    const char *stack = lacks_has(a, LACK_MODEL)                                   ? b.only_stack
                        : lacks_has(b, LACK_MODEL) || a.only_stack == b.only_stack ? a.only_stack
                                                                                   : NULL;
    Lacks both = {.only_stack = stack};
    for (Lack lack = 0; lack < LACK_COUNT; lack++)
        both.of[lack] = a.of[lack] && b.of[lack];
    return both;
}
