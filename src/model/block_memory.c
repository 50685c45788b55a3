#include "model/block_memory.h"

static void add_weights(Block *block, const Operator *op)
{
    double weights = operator_weights(op);
    block->weights[op->scope.set] += weights;
    if (op->kind == OPERATOR_TABLE ||
        (op->kind == OPERATOR_MATRIX && op->matrix.role == MATRIX_HEAD))
        block->table_weights = weights;
    if (op->scope.is_frozen)
        return;
    block->trainable[op->scope.set] += weights;
    if (op->kind == OPERATOR_MATRIX)
        block->matrix_weights += op->matrix.inputs * op->matrix.outputs;
}

static double kept_bytes(const Training *training, const Operator *op)
{
    bool is_fp8 = recipe_is_fp8(&training->recipe);
    if (op->scope.is_forward_only)
        return 0;
    if (op->kept.kind == KEPT_CAST_INPUT)
        return is_fp8 ? op->kept.values : 0;
    return op->kept.values * (op->kept.kind == KEPT_PRODUCT_INPUT && is_fp8 ? 1 : VALUE_BYTES);
}

/* The first tensor that a layer keeps is its input. */
static double input_bytes(const Operators *ops)
{
    for (const Operator *op = ops->list; op < ops->list + ops->count; op++)
        if (op->kind == OPERATOR_KEPT)
            return op->scope.is_forward_only ? 0 : VALUE_BYTES * op->kept.values;
    return 0;
}

void block_add_memory(Block *block, const Operators *ops, Replay replay)
{
    const Training *training = ops->training;
    double needed_bytes = 0;
    for (const Operator *op = ops->list; op < ops->list + ops->count; op++) {
        add_weights(block, op);
        if (op->kind == OPERATOR_LOSS)
            block->logit_bytes +=
                op->logits * ops->cluster->stacks[training->recipe.stack].logit_peak_bytes;
        if (op->kind != OPERATOR_KEPT)
            continue;
        needed_bytes += op->kept.kind == KEPT_BY_POLICY ? 0 : kept_bytes(training, op);
        block->held_bytes += replay_holds(replay, op) ? kept_bytes(training, op) : 0;
    }
    if (replay.is_full)
        block->held_bytes = input_bytes(ops);
    block->working_bytes = MAX(needed_bytes - block->held_bytes, 0);
}
