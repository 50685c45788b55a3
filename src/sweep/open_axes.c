#include "sweep/open_axes.h"

#include "base/bounds.h"
#include "base/whole.h"
#include "cluster/rank_order.h"
#include "model/recipe_defaults.h"
#include "model/split.h"
#include "network/load.h"

/* The ends of the open axes. A list may go beyond them. */
enum { MOST_TP_NODES = 2, LEAST_CP_TOKENS = 512, MOST_ODD_MICRO_BATCH = 8, MOST_MICRO_BATCH = 64 };

static void add(GArray *values, uint32_t value)
{
    g_array_append_val(values, value);
}

/* 1 is always among them, so that a job that cannot run still gets to its error. */
static void add_divisors(GArray *values, uint32_t whole, uint32_t other_whole, uint32_t most)
{
    add(values, 1);
    for (uint32_t value = 2; value <= MIN(most, whole); value++)
        if (whole % value == 0 && other_whole % value == 0)
            add(values, value);
}

static void add_micro_batches(GArray *values, uint32_t replica_batch)
{
    add(values, 1);
    for (uint32_t size = 2; size <= MIN(replica_batch, MOST_MICRO_BATCH);
         size = size < MOST_ODD_MICRO_BATCH ? size + 1 : 2 * size)
        if (replica_batch % size == 0)
            add(values, size);
}

/* More chunks help only where the longest one gets shorter. The embedding and the head may each
 * count as a layer. */
static void add_chunk_counts(GArray *values, uint32_t layers, uint32_t stages)
{
    add(values, 1);
    uint32_t longest = divide_up(layers, stages);
    for (uint32_t chunks = 2; stages > 1 && chunks <= LIMIT_CHUNKS && stages * chunks <= layers + 2;
         chunks++) {
        uint32_t positions = stages * chunks;
        uint32_t length = divide_up(layers, positions);
        if (length < longest && (positions <= layers || positions == layers + 2))
            add(values, chunks);
        longest = length;
    }
}

static const Stack *stack_of(const JobInputs *job)
{
    return &job->platform->allocation.cluster.stacks[job->spec->recipe.stack];
}

static uint32_t domain_gpus(const Allocation *allocation)
{
    return MAX(allocation->ranks_per_node, allocation->cluster.fabric.nvlink_domain);
}

/* TP's overlap costs no memory, and so is on wherever it can be. EP's is tried both ways. */
static void add_overlaps(const JobInputs *job, const uint32_t *of, GArray *values)
{
    const Allocation *allocation = &job->platform->allocation;
    const Gpu *gpu = &allocation->cluster.gpu;
    bool has_tp = stack_has(stack_of(job), TRAIT_OVERLAPS_TP) && of[AXIS_TP] > 1 &&
                  of[AXIS_SEQUENCE_PARALLEL] && of[AXIS_TP] <= domain_gpus(allocation) &&
                  gpu->scale_up != SCALE_UP_PCIE && !gpu_is_before_ampere(gpu);
    uint32_t added = has_tp ? 1U << OVERLAP_TP : 0;
    add(values, added);
    if (stack_has(stack_of(job), TRAIT_MODULAR_LAYERS) && of[AXIS_EP] > 1)
        add(values, added | 1U << OVERLAP_EP);
}

/* FSDP's traffic comes in every pass, so it is worth keeping to one NVLink domain, or to a few.
 * ZeRO-1's comes once, and only a very long ring is worth cutting. */
static void add_shard_groups(const JobInputs *job, const uint32_t *of, GArray *values)
{
    enum { GROWTH = 4, MOST_DOMAINS = 64, LONG_RING = 1024, SHORT_RING = 128 };
    const Allocation *allocation = &job->platform->allocation;
    uint32_t replicas = allocation->gpus / of[AXIS_TP] / of[AXIS_PP];
    uint32_t in_domain = MAX(domain_gpus(allocation) / of[AXIS_TP], 1);
    uint32_t most = of[AXIS_ZERO] >= 2                            ? in_domain * MOST_DOMAINS
                    : of[AXIS_ZERO] == 1 && replicas >= LONG_RING ? SHORT_RING
                                                                  : 0;
    add(values, 0);
    uint32_t last = 1;
    for (uint32_t wanted = of[AXIS_ZERO] >= 2 ? in_domain : SHORT_RING;
         wanted <= most && wanted < replicas; wanted *= GROWTH) {
        uint32_t group = wanted;
        while (replicas % group != 0)
            group--;
        if (group > last)
            add(values, group);
        last = group;
    }
}

/* On a narrow network it matters whether DP's traffic goes far, or the pipeline's. A launch file's
 * own order is set against the same two on any network. */
static void add_rank_orders(const JobInputs *job, const uint32_t *of, GArray *values)
{
    const Allocation *allocation = &job->platform->allocation;
    Layout layout = {allocation->gpus, .tp = of[AXIS_TP], .cp = of[AXIS_CP], .pp = of[AXIS_PP]};
    add(values, 0);
    if (!rank_order_parse(job->spec->network.rank_order, &layout.order, NULL) ||
        layout.gpus % ((uint64_t)layout.tp * layout.cp * layout.pp) != 0)
        return;
    bool is_narrow = layout.gpus > domain_gpus(allocation) &&
                     network_is_described(&allocation->cluster, &job->spec->network);
    if (!is_narrow && layout.order == RANK_ORDER_PP_OUTERMOST)
        return;
    RankOrder own = rank_order_simplest(layout_strides(&layout));
    for (layout.order = 0; layout.order <= RANK_ORDER_DP_OUTERMOST; layout.order++)
        if (layout.order != own && layout.order == rank_order_simplest(layout_strides(&layout)))
            add(values, layout.order + 1);
}

static void add_suited(const JobInputs *job, const uint32_t *of, LayoutAxis axis, GArray *values)
{
    const ModelShape *shape = &job->source->shape;
    const Recipe *recipe = &job->spec->recipe;
    const Cluster *cluster = &job->platform->allocation.cluster;
    uint32_t gpus = job->platform->allocation.gpus;
    switch (axis) {
    case AXIS_TP:
        add_divisors(values, gpus, shape->heads,
                     MAX(MOST_TP_NODES * job->platform->allocation.ranks_per_node,
                         cluster->fabric.nvlink_domain));
        break;
    case AXIS_CP:
        add_divisors(values, gpus / of[AXIS_TP], recipe->seq / 2, recipe->seq / LEAST_CP_TOKENS);
        break;
    case AXIS_PP:
        add_divisors(values, gpus / of[AXIS_TP] / of[AXIS_CP], 0, MIN(shape->layers, LIMIT_STAGES));
        break;
    case AXIS_EP:
        add_divisors(values, gpus / of[AXIS_PP], shape->experts, shape->experts);
        break;
    case AXIS_ETP:
        add(values, shape->experts > 0 ? 1 : 0);
        if (shape->experts > 0 && of[AXIS_TP] > 1 && shape->expert_ffn_hidden >= shape->hidden)
            add(values, of[AXIS_TP]);
        break;
    case AXIS_RANK_ORDER:
        add_rank_orders(job, of, values);
        break;
    case AXIS_MICRO_BATCH:
        add_micro_batches(values, recipe->global_batch /
                                      MAX(gpus / of[AXIS_TP] / of[AXIS_CP] / of[AXIS_PP], 1));
        break;
    case AXIS_SEQUENCE_PARALLEL:
        add(values, of[AXIS_TP] > 1);
        if (of[AXIS_TP] > 1 && shape->experts == 0)
            add(values, false);
        break;
    case AXIS_OVERLAP:
        add_overlaps(job, of, values);
        break;
    case AXIS_SHARD_GROUP:
        add_shard_groups(job, of, values);
        break;
    case AXIS_ZERO:
        /* Megatron's own default comes second, so that of two equal layouts the usual one wins. */
        g_array_append_vals(values, (const uint32_t[]){1, 0, 2, 3},
                            of[AXIS_PP] > 1 && stack_has(stack_of(job), TRAIT_MEGATRON_FLAGS) ? 2
                                                                                              : 4);
        break;
    case AXIS_VPP:
        if (recipe->layers_per_chunk > 0)
            add(values, 0);
        else
            add_chunk_counts(values, shape->layers, of[AXIS_PP]);
        break;
    case AXIS_SCHEDULE:
        add(values, SCHEDULE_BY_CHUNKS);
        break;
    case AXIS_BALANCED:
        add(values, false);
        /* Among like layers, several chunks already spread the head out. */
        if (of[AXIS_PP] > 1 && !recipe->layer_split &&
            (of[AXIS_VPP] == 1 || (of[AXIS_VPP] > 1 && training_has_unlike_layers(shape, recipe))))
            add(values, true);
        break;
    case AXIS_RECOMPUTE:
    case AXIS_MODULES:
    case AXIS_RECOMPUTE_LAYERS:
    case AXIS_LOSS_CHUNKS:
    case AXIS_COUNT:
        g_assert_not_reached();
    }
}

void open_axis_add_values(const JobInputs *job, const Choice *choice, LayoutAxis axis,
                          bool is_proven, GArray *values)
{
    if (axis <= AXIS_EP && !is_proven && stack_has(stack_of(job), TRAIT_DATA_PARALLEL_ONLY))
        add(values, 1);
    else
        add_suited(job, choice->of, axis, values);
}
