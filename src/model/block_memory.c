#include "model/block_memory.h"

#include "model/piece.h"

static void add_weights(Block *block, const Operator *op)
{
    bool is_matrix = op->kind == OPERATOR_MATRIX;
    double own = operator_weights(op);
    double trainable = operator_trainable_weights(op);
    bool is_in_layer =
        is_matrix && matrix_is_of_layer(&op->matrix) && !piece_is_vision(block->piece);
    double in_layers = is_in_layer ? matrix_weights(&op->matrix) : 0;
    const Weights weights = {own + (op->scope.is_frozen ? trainable : 0), trainable, in_layers,
                             op->scope.is_frozen ? 0 : in_layers};
    weights_add(&block->weights[op->scope.set], &weights, 1);
    if (op->kind == OPERATOR_TABLE || (is_matrix && op->matrix.role == MATRIX_HEAD))
        block->table = weights;
    if (is_matrix && !op->scope.is_frozen)
        block->matrix_weights += op->matrix.inputs * op->matrix.outputs;
}

static double kept_bytes(const Recipe *recipe, const Operator *op)
{
    bool is_input = op->kept.kind == KEPT_PRODUCT_INPUT || op->kept.kind == KEPT_CAST_INPUT;
    if (op->scope.is_forward_only)
        return 0;
    if (is_input && recipe_is_narrow(recipe))
        return op->kept.values * narrow_value_bytes(recipe);
    return op->kept.kind == KEPT_CAST_INPUT ? 0 : op->kept.values * VALUE_BYTES;
}

/* The gradient of a product's output, and that of one projection's weights before it is summed. */
static double passing_bytes(const Recipe *recipe, const Operator *op)
{
    const Matrix *matrix = &op->matrix;
    double tokens = matrix->tokens / (matrix->role == MATRIX_HEAD ? recipe->loss_chunks : 1);
    bool has_gradient = !op->scope.is_frozen && recipe_has(recipe, TRAIT_LAZY_GRADIENTS);
    bool is_unpacked = recipe->base_weights == BASE_NF4 && matrix_is_of_layer(matrix);
    return VALUE_BYTES * matrix->outputs *
           (matrix->count * tokens +
            (has_gradient || is_unpacked ? matrix->inputs / matrix->parts : 0));
}

static void add_loss(Block *block, const Operators *ops, double logits)
{
    const Training *training = ops->training;
    const Recipe *recipe = &training->recipe;
    const Stack *stack = &ops->cluster->stacks[recipe->stack];
    double peak_bytes =
        recipe->in_place_loss
            ? VALUE_BYTES
            : stack->logit_peak_bytes + (training->layout.tp > 1 ? stack->split_logit_bytes : 0);
    if (recipe->loss_chunks == 1)
        block->logit_bytes = logits * MIN(peak_bytes, FP32_BYTES);
    block->loss_bytes = logits * peak_bytes / recipe->loss_chunks - block->logit_bytes;
    /* The chunks before this one have left the head's gradient. */
    if (recipe->loss_chunks > 1 && recipe_has(recipe, TRAIT_LAZY_GRADIENTS))
        block->loss_bytes +=
            block->table.trainable *
            (training_autocasts(training) ? FP32_BYTES + VALUE_BYTES : VALUE_BYTES);
}

void block_add_memory(Block *block, const Operators *ops, Replay replay, int offload)
{
    const Training *training = ops->training;
    const Recipe *recipe = &training->recipe;
    double needed_bytes = 0;

    for (const Operator *op = ops->list; op < ops->list + ops->count; op++) {
        add_weights(block, op);
        if (op->kind == OPERATOR_LOSS)
            add_loss(block, ops, op->logits);
        if (op->kind == OPERATOR_MATRIX && !op->scope.is_forward_only) {
            block->passing_bytes = MAX(block->passing_bytes, passing_bytes(recipe, op));
            double cast_bytes =
                training_autocasts(training) ? VALUE_BYTES * operator_trainable_weights(op) : 0;
            bool is_cast_again =
                replay.is_full || (op->matrix.role == MATRIX_HEAD && recipe->loss_chunks > 1);
            needed_bytes += cast_bytes;
            block->held_bytes += is_cast_again ? 0 : cast_bytes;
        }
        if (op->kind != OPERATOR_KEPT)
            continue;
        double bytes = kept_bytes(recipe, op);
        bool is_offloaded = offload & 1 << OFFLOAD_ACTIVATIONS ||
                            (offload & 1 << OFFLOAD_EXPERT_ACTIVATIONS && op->scope.is_routed);
        if (op->kept.kind != KEPT_BY_POLICY && op->kept.kind != KEPT_CHECKPOINT)
            needed_bytes += bytes;
        if (replay_holds(replay, op))
            *(is_offloaded ? &block->offloaded_bytes : &block->held_bytes) += bytes;
        /* A graph of one layer has buffers of its own for its input and its output. */
        if (op->kept.kind == KEPT_CHECKPOINT && recipe->cuda_graphs == GRAPHS_PARTIAL)
            block->held_bytes += bytes;
    }
    /* The next layer's activations are on their way back from the host. */
    block->working_bytes = MAX(needed_bytes - block->held_bytes, 0) + block->offloaded_bytes;
}
