#include "model/update.h"

#include "base/units.h"

double update_own_weights(const Training *training, const Load *stage)
{
    double weights = 0;
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        weights += stage->weights[set].trainable / weights_shards(training, set);
    return weights;
}

/* A fused update reads the gradient, and reads and writes the rest. This is over fp32 Adam's 28
 * bytes. */
static double traffic_share(Optimizer optimizer)
{
    static const double bytes[] = {[OPTIMIZER_ADAM] = 28,
                                   [OPTIMIZER_ADAM_BF16] = 20,
                                   [OPTIMIZER_PURE_BF16] = 14,
                                   [OPTIMIZER_ADAM_8_BIT] = 10,
                                   [OPTIMIZER_MUON] = 20};
    return bytes[optimizer] / bytes[OPTIMIZER_ADAM];
}

static Row transfer_row(const char *name, CollectiveKind kind, Group group, double bytes)
{
    return (Row){name, .work[PHASE_FORWARD].comm = {kind, group, operators_whole_bytes(bytes)}};
}

/* The ranks that share an optimizer deal whole matrices out among them. */
static uint32_t add_muon(const Training *training, const Load *stage, Row *rows)
{
    Weights all = weights_of_both(stage->weights);
    double own = 0;
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        own += stage->weights[set].orthogonal / weights_shards(training, set);
    double own_dense =
        stage->weights[WEIGHTS_DENSE].orthogonal / weights_shards(training, WEIGHTS_DENSE);
    double split = training->layout.etp > 1 ? own : own_dense;
    uint32_t count = 0;
    if (training->layout.tp > 1)
        rows[count++] = transfer_row("optimizer_muon_gather", COLLECTIVE_ALL_GATHER, GROUP_TP,
                                     FP32_BYTES * split * training->layout.tp);
    /* FSDP's shards cut through the matrices, so updates travel to their owner, and back. */
    if (training->recipe.zero >= 2)
        rows[count++] = transfer_row("optimizer_muon_exchange", COLLECTIVE_ALLTOALL, GROUP_DP,
                                     2 * VALUE_BYTES * own);
    rows[count++] = (Row){"optimizer_muon", .work[PHASE_FORWARD].compute_ns = operators_whole_ns(
                                                stage->orthogonalise_ns * own / all.orthogonal)};
    return count;
}

/* Offloaded weights, and their gradients, are with the host already. */
static uint32_t add_host_update(const Training *training, const Cluster *cluster, double own,
                                Row *rows)
{
    bool is_there = recipe_offloads(&training->recipe, OFFLOAD_WEIGHTS);
    uint32_t sharers = MIN(training->layout.ranks_per_node, training->layout.gpus);
    uint32_t count = 0;
    if (!is_there)
        rows[count++] = transfer_row("optimizer_gradients", COLLECTIVE_SENDRECV, GROUP_TO_HOST,
                                     own * training_gradient_bytes(training));
    rows[count] = transfer_row("optimizer_on_host", COLLECTIVE_SENDRECV, GROUP_FROM_HOST,
                               is_there ? 1 : own * VALUE_BYTES);
    rows[count++].delay_ns = operators_whole_ns(own * sharers / cluster->host_adam_Gweights);
    return count;
}

UpdateTimes update_times(const Training *training, const Cluster *cluster, const Load *stage)
{
    const Recipe *recipe = &training->recipe;
    const Stack *stack = &cluster->stacks[recipe->stack];
    double own_bytes = recipe_offloads(recipe, OFFLOAD_OPTIMIZER)
                           ? 0
                           : update_own_weights(training, stage) * stack->optimizer_bytes *
                                 traffic_share((Optimizer)recipe->optimizer);
    /* The whole gradient buffer is also cleared and scaled, wherever its optimizer state is. */
    double buffer_bytes = recipe->zero < 2 ? 3 * weights_of_both(stage->weights).trainable *
                                                 training_gradient_bytes(training)
                                           : 0;
    double bytes = own_bytes + buffer_bytes;
    double byte_ns = kernels_memory_ns(&(Kernels){&cluster->gpu, stack}, bytes) / MAX(bytes, 1);
    return (UpdateTimes){own_bytes * byte_ns, buffer_bytes * byte_ns,
                         stack->step_overhead_ms * 1e3 * NS_PER_US};
}

uint32_t update_rows(const Training *training, const Cluster *cluster, const Load *stage,
                     Row rows[MOST_UPDATE_ROWS])
{
    const Recipe *recipe = &training->recipe;
    Weights all = weights_of_both(stage->weights);
    double own = update_own_weights(training, stage);
    bool is_on_host = recipe_offloads(recipe, OFFLOAD_OPTIMIZER);
    uint32_t count = is_on_host ? add_host_update(training, cluster, own, rows)
                     : recipe->optimizer == OPTIMIZER_MUON && all.orthogonal > 0
                         ? add_muon(training, stage, rows)
                         : 0;
    UpdateTimes times = update_times(training, cluster, stage);
    double time_ns = times.optimizer_ns + times.buffer_ns + times.host_ns;
    rows[count++] =
        (Row){"optimizer", .work[PHASE_FORWARD].compute_ns = operators_whole_ns(time_ns)};
    return count;
}
