#include "model/sublayers.h"

#include <math.h>

/* Megatron pads the vocabulary to a multiple of this on each TP rank. */
#define VOCAB_UNIT 128.0
/* A byte a value and an fp32 scale for every 128, beside two bytes a value. */
#define FP8_WITH_SCALES ((1 + 4.0 / 128) / 2)

double sublayer_input_bytes(const Operators *ops)
{
    return recipe_is_fp8(&ops->training->recipe) ? 1 : VALUE_BYTES;
}

static double stream_values(const Operators *ops)
{
    return training_own_tokens(ops->training) * ops->training->shape.hidden;
}

void sublayer_norm(Operators *ops)
{
    const Training *training = ops->training;
    double values = stream_values(ops);
    operators_pointwise(ops, 2 * values, 5 * values);
    ops->block->weights[WEIGHTS_DENSE] += training->shape.hidden;
    /* Its input, and its output for the next product; PyTorch keeps that as it was gathered. */
    double output_tokens = stack_is_megatron(training->recipe.stack) ? training_own_tokens(training)
                                                                     : training_tokens(training);
    ops->saved_bytes +=
        VALUE_BYTES * values + sublayer_input_bytes(ops) * output_tokens * training->shape.hidden;
}

void sublayer_residual(Operators *ops)
{
    /* Megatron has dropout on by default, and recipes for gated models turn it off. */
    bool has_dropout =
        !ops->training->shape.gated_mlp && stack_is_megatron(ops->training->recipe.stack);
    double values = stream_values(ops);
    operators_pointwise(ops, (has_dropout ? 3.5 : 3) * values, (has_dropout ? 5.5 : 3) * values);
    ops->saved_bytes += has_dropout ? values : 0;
}

static void activation(Operators *ops, double values)
{
    const Training *training = ops->training;
    double inputs = shape_mlp_matrices(&training->shape) - 1;
    operators_pointwise(ops, (inputs + 1) * values, (2 * inputs + 1) * values);
    ops->saved_bytes += (inputs * VALUE_BYTES + sublayer_input_bytes(ops)) * values;
    ops->product_output_bytes += VALUE_BYTES * values;
    /* Unfused, the gate's activation is a tensor of its own. */
    if (training->shape.gated_mlp && training->recipe.stack == STACK_TORCH_EAGER)
        ops->saved_bytes += VALUE_BYTES * values;
}

/* Continues the last row. */
static void mlp(Operators *ops, double full_width, const char *second_row)
{
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_tokens(ops->training);
    double width = full_width / ops->training->layout.tp;
    operators_linear(ops,
                     (Linear){tokens, shape->hidden, width * (shape_mlp_matrices(shape) - 1), 1});
    operators_detail(ops)->alternate_share = shape->gated_mlp ? 0.5 : 0;
    operators_column_parallel(ops, shape->hidden);
    activation(ops, tokens * width);
    operators_row(ops, second_row);
    operators_linear(ops, (Linear){tokens, width, shape->hidden, 1});
    operators_row_parallel(ops, shape->hidden);
}

void sublayer_dense_mlp(Operators *ops)
{
    operators_row(ops, "mlp_column");
    sublayer_norm(ops);
    mlp(ops, ops->training->shape.ffn_hidden, "mlp_row");
    sublayer_residual(ops);
}

/* Inside one node, a plain all-to-all does as well. */
static bool uses_deepep(const Operators *ops)
{
    return ops->training->recipe.ep_comm == EP_DEEPEP &&
           layout_group_shape(&ops->training->layout, ops->comm->cluster, GROUP_EP, 0).nodes > 1;
}

/* DeepEP sends a token to each NVLink domain once, however many of its experts are there. */
static double share_saved_by_dispatch(const Operators *ops)
{
    const Training *training = ops->training;
    const Cluster *cluster = ops->comm->cluster;
    GroupShape shape = layout_group_shape(&training->layout, cluster, GROUP_EP, 0);
    if (!uses_deepep(ops) || shape.domains == 1 || shape.domains == shape.ranks)
        return 0;
    double domains = shape.domains;
    double top_k = training->shape.top_k;
    double sent_share = domains * (1 - pow(1 - 1 / domains, top_k)) / top_k;
    /* Every copy still crosses NVLink. */
    double nvlink_share = cluster_nic_share_GBps(cluster) / (1 - 1 / domains) /
                          (cluster->gpu.nvlink_GBps * cluster->gpu.nvlink_efficiency);
    return MAX(1 - sent_share - nvlink_share, 0);
}

/* What goes towards the experts in phase `to_experts` is cast first, if they compute in fp8. */
static void exchange_tokens(Operators *ops, double values, Phase to_experts)
{
    float saved_share = (float)share_saved_by_dispatch(ops);
    for (Phase phase = PHASE_FORWARD; phase <= PHASE_INPUT_GRAD; phase++) {
        bool is_cast =
            phase == to_experts && recipe_is_fp8(&ops->training->recipe) && uses_deepep(ops);
        operators_collective(ops, phase, COLLECTIVE_ALLTOALL, GROUP_EP,
                             values * (is_cast ? FP8_WITH_SCALES : 1), START_AFTER);
        ops->block->rows[ops->block->row_count - 1].work[phase].saved_share = saved_share;
    }
}

static void routed_experts(Operators *ops, double routed_tokens)
{
    const ModelShape *shape = &ops->training->shape;
    const Layout *layout = &ops->training->layout;
    double experts = (double)shape->experts / layout->ep;
    double tokens = routed_tokens * layout->etp;
    double width = (double)shape->expert_ffn_hidden / layout->etp;
    double values = tokens * shape->hidden;
    operators_row(ops, "moe_expert_up");
    /* Tokens arrive by sender, and are sorted by expert; DeepEP does that on the way. */
    if (experts > 1 && layout->ep > 1 && !uses_deepep(ops))
        operators_pointwise(ops, 4 * values, 4 * values);
    operators_linear(ops,
                     (Linear){tokens / experts, shape->hidden,
                              width * (shape_mlp_matrices(shape) - 1), experts, WEIGHTS_EXPERT});
    operators_detail(ops)->alternate_share = 0.5;
    activation(ops, tokens * width);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_ETP, values, START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_ETP, values,
                         START_AFTER);
    operators_row(ops, "moe_expert_down");
    operators_linear(ops,
                     (Linear){tokens / experts, width, shape->hidden, experts, WEIGHTS_EXPERT});
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_REDUCE_SCATTER, GROUP_ETP, values,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_ETP, values,
                         START_AFTER);
    ops->saved_bytes += sublayer_input_bytes(ops) * values;
}

void sublayer_experts(Operators *ops)
{
    /* Scores, top-k, counts and the balancing loss: small, but each is a few launches. */
    enum { ROUTING_OPERATORS = 4, PASSES = 3 };
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_own_tokens(ops->training);
    double routed_values = tokens * shape->top_k * shape->hidden;
    double permuted_values = stream_values(ops) + routed_values;
    operators_row(ops, "moe_dispatch");
    sublayer_norm(ops);
    operators_linear(ops, (Linear){tokens, shape->hidden, ceil(shape->experts / 8.0) * 8, 1,
                                   .stays_16_bit = true});
    for (int i = 0; i < ROUTING_OPERATORS; i++)
        operators_pointwise(ops, PASSES * tokens * shape->experts,
                            PASSES * tokens * shape->experts);
    operators_pointwise(ops, permuted_values, permuted_values);
    /* All ranks wait for the busiest, in its products and in the exchanges that feed it. */
    double load = ops->training->expert_load;
    exchange_tokens(ops, routed_values * load, PHASE_FORWARD);
    routed_experts(ops, tokens * shape->top_k * load);
    operators_row(ops, "moe_combine");
    operators_pointwise(ops, permuted_values, permuted_values);
    exchange_tokens(ops, routed_values * load, PHASE_INPUT_GRAD);
    if (shape->shared_ffn_hidden > 0) {
        operators_row(ops, "shared_column");
        mlp(ops, shape->shared_ffn_hidden, "shared_row");
    }
    sublayer_residual(ops);
}

static double own_vocab(const Training *training)
{
    double share = (double)training->shape.vocab / training->layout.tp;
    return stack_is_megatron(training->recipe.stack) ? ceil(share / VOCAB_UNIT) * VOCAB_UNIT
                                                     : ceil(share);
}

void sublayer_embedding(Operators *ops)
{
    const Training *training = ops->training;
    double hidden = training->shape.hidden;
    double weights = own_vocab(training) * hidden;
    operators_row(ops, "embedding_layer");
    operators_pointwise(ops, 2 * training_tokens(training) * hidden,
                        2 * training_tokens(training) * hidden);
    /* The gradient is a whole table: cleared, and then added to the sum. */
    operators_time(
        ops, PHASE_WEIGHT_GRAD,
        kernels_memory_ns(&ops->kernels,
                          weights * 2 * (VALUE_BYTES + training_gradient_bytes(training))));
    operators_row_parallel(ops, hidden);
    ops->block->weights[WEIGHTS_DENSE] += weights + training->shape.positions * hidden;
}

void sublayer_head(Operators *ops)
{
    /* The largest logit, the sum of the exponentials and the target's logit, each in fp32. */
    enum { LOSS_VALUES = 3 * 2 };
    const Training *training = ops->training;
    double tokens = training_tokens(training);
    double logits = tokens * own_vocab(training);
    operators_row(ops, "final_column");
    sublayer_norm(ops);
    operators_linear(ops, (Linear){tokens, training->shape.hidden, own_vocab(training), 1,
                                   .stays_16_bit = true});
    operators_column_parallel(ops, training->shape.hidden);
    operators_row(ops, "cross_entropy");
    double loss_ns = kernels_memory_ns(&ops->kernels, logits * ops->kernels.stack->logit_bytes / 2);
    operators_time(ops, PHASE_FORWARD, loss_ns);
    operators_time(ops, PHASE_INPUT_GRAD, loss_ns);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_REDUCE, GROUP_TP, LOSS_VALUES * tokens,
                         START_AFTER);
    /* A fused loss turns the logits into their gradient in place; the others go through fp32. */
    static const double bytes_per_logit[STACK_COUNT] = {[STACK_MEGATRON_CORE] = 2,
                                                        [STACK_MEGATRON_LEGACY] = 6,
                                                        [STACK_TORCH_EAGER] = 8,
                                                        [STACK_TORCH_COMPILE] = 6};
    ops->block->working_bytes = logits * bytes_per_logit[training->recipe.stack];
}
