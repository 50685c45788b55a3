#include "model/census.h"

#include "model/piece.h"

/* The table of a tied head is the embedding's, and multi-token prediction borrows both. */
static bool is_borrowed(const Operator *op, uint32_t piece, const ModelShape *shape)
{
    bool is_head = op->kind == OPERATOR_MATRIX && op->matrix.role == MATRIX_HEAD;
    return piece == PIECE_MTP_TABLE ||
           (is_head && (piece == PIECE_MTP_HEAD || shape->tied_embeddings));
}

/* Each gradient, of the input and of the weights, costs what the forward pass does. */
static double passes_of(const Operator *op)
{
    return op->scope.is_forward_only                            ? 1
           : op->scope.is_frozen && op->kind == OPERATOR_MATRIX ? 2
                                                                : 3;
}

static Census census_of_piece(const Training *training, uint32_t piece)
{
    const ModelShape *shape = &training->shape;
    Operators ops;
    operators_start(&ops, training, NULL);
    piece_list(&ops, piece);
    Census census = {0};
    for (const Operator *op = ops.list; op < ops.list + ops.count; op++) {
        double weights = is_borrowed(op, piece, shape) ? 0 : operator_weights(op);
        bool is_routed = op->scope.set == WEIGHTS_EXPERT;
        census.parameters += weights;
        census.active_parameters += is_routed ? weights / shape->experts * shape->top_k : weights;
        census.routed_parameters += is_routed ? weights : 0;
        double trainable = weights > 0 ? operator_trainable_weights(op) : 0;
        census.trainable_parameters += trainable;
        census.flops_per_token += passes_of(op) * operator_flops(op) / training->recipe.seq;
        if (op->kind == OPERATOR_MATRIX)
            census.flops_per_token +=
                6 * op->matrix.tokens * matrix_adapter_weights(&op->matrix) / training->recipe.seq;
    }
    return census;
}

Census census_of(const ModelShape *shape, const Recipe *recipe)
{
    g_autofree Training *alone = g_new(Training, 1);
    *alone = (Training){*shape, recipe ? *recipe : (Recipe){.seq = 1}, .layout = LAYOUT_OF_ONE_RANK,
                        .expert_load = 1};
    bool has_images = alone->recipe.image_tokens > 0;
    alone->recipe.micro_batch = 1;
    alone->recipe.traits &= ~(INT64_C(1) << TRAIT_PADS_VOCAB);
    alone->recipe.documents.spread = 0;
    alone->recipe.image_tokens = MAX(alone->recipe.image_tokens, shape->tower.layers > 0);
    uint32_t copies[MOST_PIECES];
    pieces_count_copies(alone, copies);
    Census sum = {0};
    for (uint32_t piece = 0; piece < piece_count(shape); piece++) {
        if (copies[piece] == 0)
            continue;
        Census one = census_of_piece(alone, piece);
        if (piece_is_vision(piece)) {
            sum.vision_parameters += copies[piece] * one.parameters;
        } else {
            sum.parameters += copies[piece] * one.parameters;
            sum.active_parameters += copies[piece] * one.active_parameters;
            sum.routed_parameters += copies[piece] * one.routed_parameters;
        }
        if (has_images || !piece_is_vision(piece)) {
            sum.trainable_parameters += copies[piece] * one.trainable_parameters;
            sum.flops_per_token += copies[piece] * one.flops_per_token;
        }
    }
    return sum;
}
