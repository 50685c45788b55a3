#include "model/layers/ends.h"

#include <math.h>

#include "model/layers/parts.h"

/* Megatron pads the vocabulary to a multiple of this on each TP rank. */
#define VOCAB_UNIT 128.0

static double own_vocab(const Training *training)
{
    double share = (double)training->shape.vocab / training->layout.tp;
    return training_has(training, TRAIT_PADS_VOCAB) ? ceil(share / VOCAB_UNIT) * VOCAB_UNIT
                                                    : ceil(share);
}

static void add_table(Operators *ops)
{
    const Training *training = ops->training;
    operators_add(
        ops, (Operator){OPERATOR_TABLE, .weights = own_vocab(training) * training->shape.hidden});
}

static void look_up(Operators *ops, const char *row)
{
    double hidden = ops->training->shape.hidden;
    double values = training_tokens(ops->training) * hidden;
    operators_row(ops, row);
    operators_pointwise(ops, 2 * values, 2 * values);
    part_row_parallel(ops, hidden);
}

void ends_list_embedding(Operators *ops)
{
    const ModelShape *shape = &ops->training->shape;
    look_up(ops, "embedding_layer");
    add_table(ops);
    /* A longer sequence needs a longer table. */
    uint32_t rows = shape->positions > 0 ? MAX(shape->positions, ops->training->recipe.seq) : 0;
    operators_weights(ops, (double)rows * shape->hidden);
}

static void predict(Operators *ops, const char *head_row, const char *loss_row)
{
    /* The largest logit, the sum of the exponentials and the target's logit, each in fp32. */
    enum { LOSS_VALUES = 3 * 2 };
    const Training *training = ops->training;
    double tokens = training_tokens(training);
    double logits = tokens * own_vocab(training);
    operators_row(ops, head_row);
    part_norm_before_matrix(ops);
    operators_matrix(ops,
                     (Matrix){MATRIX_HEAD, tokens, training->shape.hidden, own_vocab(training)});
    part_column_parallel(ops, training->shape.hidden);
    operators_row(ops, loss_row);
    if (training->shape.capped_logits) {
        operators_pointwise(ops, 2 * logits, 3 * logits);
        operators_keep(ops, KEPT_ALWAYS, logits);
    }
    operators_add(ops, (Operator){OPERATOR_LOSS, .logits = logits});
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_REDUCE, GROUP_TP, LOSS_VALUES * tokens,
                         START_AFTER);
}

void ends_list_head(Operators *ops)
{
    predict(ops, "final_column", "cross_entropy");
}

void ends_list_mtp_table(Operators *ops)
{
    operators_row(ops, "mtp_embedding");
    add_table(ops);
}

void ends_list_mtp_join(Operators *ops)
{
    const Training *training = ops->training;
    double tokens = training_tokens(training);
    double hidden = training->shape.hidden;
    look_up(ops, "mtp_embedding");
    operators_row(ops, "mtp_join");
    part_norm_before_matrix(ops);
    part_norm_before_matrix(ops);
    operators_matrix(ops, (Matrix){MATRIX_OTHER, tokens, 2 * hidden, hidden / training->layout.tp});
    part_column_parallel(ops, 2 * hidden);
    operators_row(ops, "mtp_join_gather");
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_TP, tokens * hidden,
                         START_AFTER);
    if (training->recipe.sequence_parallel)
        operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_TP,
                             tokens * hidden, START_AFTER);
}

void ends_list_mtp_head(Operators *ops)
{
    predict(ops, "mtp_head", "mtp_loss");
}
