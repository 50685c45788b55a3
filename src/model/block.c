#include "model/block.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "model/sublayers.h"

/* The host runs ahead of the GPU, so it shows only where it is about as slow, or slower. */
#define HOST_OVERLAP 4.0

static const struct {
    const char *row;
    const char *recomputed;
} recompute_row_names[] = {
    {"attention", "recompute_attention"},
    {"moe", "recompute_moe"},
    {"", "recompute_mlp"},
};

static const char *recompute_name(const char *row)
{
    size_t i = 0;
    while (!g_str_has_prefix(row, recompute_row_names[i].row))
        i++;
    return recompute_row_names[i].recomputed;
}

/* The part of a row's forward work that runs again; false for none. */
static bool recomputed_work(const Operators *ops, uint32_t index, uint32_t layer_rows, Work *work)
{
    const Recipe *recipe = &ops->training->recipe;
    const RowDetail *detail = &ops->details[index];
    *work = ops->block->rows[index].work[PHASE_FORWARD];
    if (stack_is_megatron(recipe->stack))
        return recipe->recompute == RECOMPUTE_FULL || detail->is_attention;
    /* PyTorch stops once it has all that the backward pass needs: before the last product. */
    if (recipe->recompute == RECOMPUTE_FULL)
        return index + 1 < layer_rows || recipe->stack == STACK_TORCH_EAGER;
    /* Its selective policy keeps attention, reductions and every other product. */
    work->compute_ns = operators_whole_ns((double)work->compute_ns -
                                          detail->product_ns * (1 - detail->alternate_share));
    if (work->comm.kind != COLLECTIVE_ALL_GATHER)
        work->comm = (Collective){0};
    return !detail->is_attention;
}

/* Rows with backward work alone, at the layer's end, so that they run first going backward. */
static void add_recompute(Operators *ops)
{
    uint32_t layer_rows = ops->block->row_count;
    for (uint32_t i = layer_rows; i > 0; i--) {
        Work work;
        if (!recomputed_work(ops, i - 1, layer_rows, &work))
            continue;
        operators_row(ops, recompute_name(ops->block->rows[i - 1].name));
        ops->block->rows[ops->block->row_count - 1].work[PHASE_INPUT_GRAD] = work;
        ops->backward_operators += ops->details[i - 1].forward_operators;
    }
}

static void settle_activations(const Operators *ops)
{
    const Training *training = ops->training;
    double input_bytes = VALUE_BYTES * training_own_tokens(training) * training->shape.hidden;
    double held_bytes = ops->saved_bytes;
    if (training->recipe.recompute == RECOMPUTE_FULL)
        held_bytes = input_bytes;
    else if (training->recipe.recompute == RECOMPUTE_SELECTIVE)
        held_bytes = stack_is_megatron(training->recipe.stack)
                         ? ops->saved_bytes - ops->score_bytes
                         : 2 * input_bytes + ops->product_output_bytes;
    ops->block->held_bytes = held_bytes;
    ops->block->working_bytes = MAX(ops->saved_bytes - held_bytes, 0);
}

static double gpu_time_ns(const Operators *ops, const Row *row, Phase phase)
{
    const Work *work = &row->work[phase];
    double time_ns = (double)work->compute_ns;
    if (work->comm.kind == COLLECTIVE_NONE || work->start == START_EARLY ||
        comm_is_free(ops->comm, work->comm.group))
        return time_ns;
    CommCall call = {work->comm, layout_group_shape(&ops->training->layout, ops->comm->cluster,
                                                    work->comm.group, 0)};
    CommCost cost = comm_cost(ops->comm, &call, NULL);
    return time_ns + cost.latency_ns + cost.transfer_ns * (1 - (double)work->saved_share) +
           (double)row->delay_ns;
}

static int64_t wait_for_host_ns(double gpu_ns, double host_ns)
{
    double longer_ns = MAX(MAX(gpu_ns, host_ns), 1);
    double both_ns = longer_ns * pow(pow(gpu_ns / longer_ns, HOST_OVERLAP) +
                                         pow(host_ns / longer_ns, HOST_OVERLAP),
                                     1 / HOST_OVERLAP);
    return operators_whole_ns(MAX(both_ns - gpu_ns, 0));
}

static void add_launch_wait(Operators *ops)
{
    double forward_ns = 0;
    double backward_ns = 0;
    unsigned forward_operators = 0;
    for (uint32_t i = 0; i < ops->block->row_count; i++) {
        const Row *row = &ops->block->rows[i];
        forward_ns += gpu_time_ns(ops, row, PHASE_FORWARD);
        backward_ns +=
            gpu_time_ns(ops, row, PHASE_INPUT_GRAD) + gpu_time_ns(ops, row, PHASE_WEIGHT_GRAD);
        forward_operators += ops->details[i].forward_operators;
    }
    double launch_ns = ops->kernels.stack->launch_us * NS_PER_US;
    operators_row(ops, "launch_wait");
    Work *work = ops->block->rows[ops->block->row_count - 1].work;
    work[PHASE_FORWARD].compute_ns = wait_for_host_ns(forward_ns, forward_operators * launch_ns);
    work[PHASE_INPUT_GRAD].compute_ns =
        wait_for_host_ns(backward_ns, ops->backward_operators * launch_ns);
}

static void build_layer(Operators *ops, void (*feed_forward)(Operators *))
{
    sublayer_attention(ops);
    feed_forward(ops);
    if (ops->training->recipe.recompute != RECOMPUTE_NONE)
        add_recompute(ops);
    settle_activations(ops);
    add_launch_wait(ops);
}

void blocks_build(const Training *training, const Comm *comm, Blocks *blocks)
{
    memset(blocks, 0, sizeof *blocks);
    const Cluster *cluster = comm->cluster;
    int stack = training->recipe.stack;
    /* The slowest of n lies about this many deviations out. */
    double pace = 1 + cluster->gpu.speed_spread * sqrt(2 * log(training->layout.gpus));
    uint32_t expert_layers = shape_expert_layers(&training->shape);
    for (BlockKind kind = 0; kind < BLOCK_COUNT; kind++) {
        Operators ops = {training,
                         comm,
                         {&cluster->gpu, &cluster->stacks[stack], stack == STACK_MEGATRON_CORE},
                         &blocks->of[kind],
                         pace};
        if (kind == BLOCK_DENSE && expert_layers < training->shape.layers)
            build_layer(&ops, sublayer_dense_mlp);
        if (kind == BLOCK_EXPERT && expert_layers > 0)
            build_layer(&ops, sublayer_experts);
        if (kind == BLOCK_EMBEDDING)
            sublayer_embedding(&ops);
        if (kind == BLOCK_HEAD) {
            sublayer_head(&ops);
            ops.block->held_bytes = ops.saved_bytes;
        }
    }
}
