#include "model/operators.h"

#include <math.h>

#include "base/bounds.h"
#include "base/units.h"

int64_t operators_whole_ns(double time_ns)
{
    return llround(MIN(time_ns, (double)LIMIT_TIME_NS + 1));
}

uint64_t operators_whole_bytes(double bytes)
{
    return (uint64_t)llround(MIN(bytes, 0x1p62));
}

static Row *last_row(Operators *ops)
{
    return &ops->block->rows[ops->block->row_count - 1];
}

void operators_row(Operators *ops, const char *name)
{
    g_assert(ops->block->row_count < BLOCK_ROWS);
    ops->block->row_count++;
    last_row(ops)->name = name;
    last_row(ops)->delay_ns =
        operators_whole_ns(ops->kernels.stack->collective_wait_us * NS_PER_US);
}

RowDetail *operators_detail(Operators *ops)
{
    return &ops->details[ops->block->row_count - 1];
}

static void count_operator(Operators *ops, Phase phase)
{
    if (phase == PHASE_FORWARD)
        operators_detail(ops)->forward_operators++;
    else
        ops->backward_operators++;
}

/* For a kernel that the host launches as part of another operator. */
static void add_time(Operators *ops, Phase phase, double time_ns)
{
    int64_t *compute_ns = &last_row(ops)->work[phase].compute_ns;
    *compute_ns = operators_whole_ns((double)*compute_ns + time_ns * ops->pace);
}

void operators_time(Operators *ops, Phase phase, double time_ns)
{
    add_time(ops, phase, time_ns);
    if (time_ns > 0)
        count_operator(ops, phase);
}

/* Transformer Engine adds to the fp32 gradient inside the product. The others write the product,
 * and then add it in a pass of its own; FSDP does that while it reduces. */
static void add_weight_gradient(Operators *ops, Linear linear, bool is_fp8)
{
    const Recipe *recipe = &ops->training->recipe;
    double sum_bytes = 2 * training_gradient_bytes(ops->training);
    bool is_fused = recipe->stack == STACK_MEGATRON_CORE;
    operators_time(
        ops, PHASE_WEIGHT_GRAD,
        kernels_product_ns(&ops->kernels,
                           (Product){linear.outputs, linear.inputs, ceil(linear.tokens / 8) * 8,
                                     linear.count, is_fp8, is_fused ? sum_bytes : VALUE_BYTES}));
    if (!is_fused)
        operators_time(
            ops, PHASE_WEIGHT_GRAD,
            kernels_memory_ns(&ops->kernels, linear.count * linear.inputs * linear.outputs *
                                                 (VALUE_BYTES + sum_bytes)));
}

static void add_casts(Operators *ops, Linear linear)
{
    double bytes = ops->kernels.stack->fp8_cast_bytes * linear.count;
    /* Megatron keeps its fp8 weights for the whole step. */
    double weights =
        stack_is_megatron(ops->training->recipe.stack) ? 0 : linear.inputs * linear.outputs;
    add_time(ops, PHASE_FORWARD,
             kernels_memory_ns(&ops->kernels, bytes * (linear.tokens * linear.inputs + weights)));
    add_time(ops, PHASE_INPUT_GRAD,
             kernels_memory_ns(&ops->kernels, bytes * linear.tokens * linear.outputs));
}

void operators_linear(Operators *ops, Linear linear)
{
    bool is_fp8 = recipe_is_fp8(&ops->training->recipe) && !linear.stays_16_bit;
    /* An expert with few rows cannot keep the GPU busy. */
    double slowdown = linear.set == WEIGHTS_EXPERT && linear.count > 1
                          ? 1 + ops->kernels.gpu->expert_rows / linear.tokens
                          : 1;
    Product forward = {linear.tokens, linear.outputs, linear.inputs,
                       linear.count,  is_fp8,         VALUE_BYTES};
    Product backward = {linear.tokens, linear.inputs, linear.outputs,
                        linear.count,  is_fp8,        VALUE_BYTES};
    double forward_ns = slowdown * kernels_product_ns(&ops->kernels, forward);
    operators_time(ops, PHASE_FORWARD, forward_ns);
    operators_detail(ops)->product_ns += forward_ns * ops->pace;
    operators_time(ops, PHASE_INPUT_GRAD, slowdown * kernels_product_ns(&ops->kernels, backward));
    add_weight_gradient(ops, linear, is_fp8);
    if (is_fp8)
        add_casts(ops, linear);
    ops->block->weights[linear.set] += linear.count * linear.inputs * linear.outputs;
    ops->block->matrix_weights += linear.inputs * linear.outputs;
}

void operators_pointwise(Operators *ops, double forward_values, double backward_values)
{
    double bytes = VALUE_BYTES * ops->kernels.stack->memory_passes;
    operators_time(ops, PHASE_FORWARD, kernels_memory_ns(&ops->kernels, bytes * forward_values));
    operators_time(ops, PHASE_INPUT_GRAD,
                   kernels_memory_ns(&ops->kernels, bytes * backward_values));
}

void operators_collective(Operators *ops, Phase phase, CollectiveKind kind, Group group,
                          double values, Start start)
{
    if (layout_group_ranks(&ops->training->layout, group) == 1)
        return;
    Work *work = &last_row(ops)->work[phase];
    work->comm = (Collective){kind, group, operators_whole_bytes(values * VALUE_BYTES)};
    work->start = start;
    count_operator(ops, phase);
}

void operators_column_parallel(Operators *ops, double width)
{
    const Recipe *recipe = &ops->training->recipe;
    double values = training_tokens(ops->training) * width;
    if (!recipe->sequence_parallel) {
        operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_REDUCE, GROUP_TP, values,
                             START_AFTER);
        return;
    }
    /* Transformer Engine casts first, and gathers a byte a value. */
    bool gathers_fp8 = recipe_is_fp8(recipe) && recipe->stack == STACK_MEGATRON_CORE;
    double gathered = gathers_fp8 ? values / 2 : values;
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_TP, gathered,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_TP, values,
                         START_AFTER);
    /* Megatron keeps only its own part of the input, and so gathers it again. */
    if (stack_is_megatron(recipe->stack))
        operators_collective(ops, PHASE_WEIGHT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_TP, gathered,
                             START_EARLY);
}

void operators_row_parallel(Operators *ops, double width)
{
    const Recipe *recipe = &ops->training->recipe;
    double values = training_tokens(ops->training) * width;
    if (!recipe->sequence_parallel) {
        operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_REDUCE, GROUP_TP, values,
                             START_AFTER);
        return;
    }
    bool gathers_fp8 = recipe_is_fp8(recipe) && recipe->stack == STACK_MEGATRON_CORE;
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_REDUCE_SCATTER, GROUP_TP, values,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_TP,
                         gathers_fp8 ? values / 2 : values, START_AFTER);
}
