#include "model/layers/parts.h"

#include "model/weights.h"

double part_stream_values(const Operators *ops)
{
    return training_own_tokens(ops->training) * ops->training->shape.hidden;
}

double part_stream_widening(const Operators *ops)
{
    const Recipe *recipe = &ops->training->recipe;
    /* peft makes a QLoRA model's embedding and norms fp32. */
    bool has_wide_embedding = recipe->lora_rank == 0 || recipe->base_weights == BASE_NF4;
    return training_autocasts(ops->training) && has_wide_embedding ? 2 : 1;
}

void part_keep_for_norm(Operators *ops, double values, double widening)
{
    bool is_fp32 = training_has(ops->training, TRAIT_FP32_NORMS);
    operators_keep(ops, KEPT_ALWAYS, values * (is_fp32 ? 2 : widening));
    if (is_fp32)
        operators_keep(ops, KEPT_IF_TRAINED, values * widening);
}

void part_norm(Operators *ops)
{
    const ModelShape *shape = &ops->training->shape;
    double values = part_stream_values(ops);
    operators_weights(ops, shape->hidden * (shape->biases ? 2.0 : 1));
    part_keep_for_norm(ops, values, part_stream_widening(ops));
    operators_enter(ops, MODULE_LAYERNORM);
    /* Written out in fp32, it moves 36 bytes a value going forward, where PyTorch's own moves 8. */
    double passes = training_has(ops->training, TRAIT_FP32_NORMS) ? 4.5 : 1;
    operators_pointwise(ops, 2 * passes * values, 5 * passes * values);
    operators_leave(ops, MODULE_LAYERNORM);
}

void part_norm_before_matrix(Operators *ops)
{
    const Training *training = ops->training;
    part_norm(ops);
    operators_keep(ops, KEPT_BY_POLICY, part_stream_values(ops));
    double tokens = training_has(training, TRAIT_REGATHERS_INPUT) ? training_own_tokens(training)
                                                                  : training_tokens(training);
    operators_enter(ops, MODULE_LAYERNORM);
    operators_keep(ops, KEPT_PRODUCT_INPUT, tokens * training->shape.hidden);
    operators_leave(ops, MODULE_LAYERNORM);
}

void part_residual(Operators *ops)
{
    const Training *training = ops->training;
    /* Megatron has dropout on by default, and its recipes for gated models turn it off. */
    bool has_dropout =
        training->shape.dropout == CHOICE_UNSET
            ? training_has(training, TRAIT_DEFAULT_DROPOUT) && !training->shape.gated_mlp
            : training->shape.dropout == DROPOUT_YES;
    double values = part_stream_values(ops);
    operators_pointwise(ops, (has_dropout ? 3.5 : 3) * values, (has_dropout ? 5.5 : 3) * values);
    /* The mask has a byte a value. */
    if (has_dropout)
        operators_keep(ops, KEPT_ALWAYS, values / VALUE_BYTES);
}

static double gathered_values(const Training *training, double values)
{
    return recipe_is_narrow(&training->recipe) && training_has(training, TRAIT_FP8_GATHERS)
               ? values * narrow_value_bytes(&training->recipe) / VALUE_BYTES
               : values;
}

void part_column_parallel(Operators *ops, double width)
{
    const Training *training = ops->training;
    double values = training_tokens(training) * width;
    if (!training->recipe.sequence_parallel) {
        operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_REDUCE, GROUP_TP, values,
                             START_AFTER);
        return;
    }
    double gathered = gathered_values(training, values);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_TP, gathered,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_TP, values,
                         START_AFTER);
    if (training_has(training, TRAIT_REGATHERS_INPUT))
        operators_collective(ops, PHASE_WEIGHT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_TP, gathered,
                             START_EARLY);
}

void part_row_parallel(Operators *ops, double width)
{
    const Training *training = ops->training;
    double values = training_tokens(training) * width;
    if (!training->recipe.sequence_parallel) {
        operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_REDUCE, GROUP_TP, values,
                             START_AFTER);
        return;
    }
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_REDUCE_SCATTER, GROUP_TP, values,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_TP,
                         gathered_values(training, values), START_AFTER);
}

void part_mixer_output(Operators *ops, const char *row, double width, bool has_bias)
{
    double hidden = ops->training->shape.hidden;
    operators_row(ops, row);
    operators_matrix(ops, (Matrix){MATRIX_OUTPUT, training_tokens(ops->training), width, hidden,
                                   .has_bias = has_bias, .replayed_share = 1});
    part_row_parallel(ops, hidden);
}

void part_activation(Operators *ops, double values, unsigned output_modules)
{
    const Training *training = ops->training;
    double inputs = shape_mlp_matrices(&training->shape) - 1;
    operators_keep(ops, KEPT_ALWAYS, inputs * values);
    operators_keep(ops, KEPT_BY_POLICY, values);
    Scope outer = ops->scope;
    ops->scope.modules |= output_modules;
    /* A fused kernel works it out on the products' results, before they leave the chip. */
    if (!(ops->scope.is_routed && training->recipe.fused_experts))
        operators_pointwise(ops, (inputs + 1) * values, (2 * inputs + 1) * values);
    if (training->shape.gated_mlp && training_has(training, TRAIT_UNFUSED_GATE))
        operators_keep(ops, KEPT_ALWAYS, values);
    operators_keep(ops, KEPT_PRODUCT_INPUT, values);
    ops->scope = outer;
}

void part_mlp(Operators *ops, double full_width, const char *second_row)
{
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_tokens(ops->training);
    double width = full_width / ops->training->layout.tp;
    double inputs = shape_mlp_matrices(shape) - 1;
    bool has_bias = shape->biases || shape->mlp_bias;
    operators_matrix(ops,
                     (Matrix){MATRIX_MLP, tokens, shape->hidden, width * inputs, .parts = inputs,
                              .has_bias = has_bias, .replayed_share = shape->gated_mlp ? 0.5 : 0});
    part_column_parallel(ops, shape->hidden);
    part_activation(ops, tokens * width, 0);
    operators_row(ops, second_row);
    operators_matrix(ops, (Matrix){MATRIX_MLP, tokens, width, shape->hidden, .has_bias = has_bias});
    part_row_parallel(ops, shape->hidden);
}

void part_exchange_heads(Operators *ops, const char *row, Group group, double width)
{
    if (layout_group_ranks(&ops->training->layout, group) == 1)
        return;
    double values = training_tokens(ops->training) * width;
    operators_row(ops, row);
    /* The values are put in order before and after. */
    operators_pointwise(ops, 4 * values, 4 * values);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALLTOALL, group, values, START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALLTOALL, group, values, START_AFTER);
}
