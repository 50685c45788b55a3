#include "model/tuning.h"

static bool is_target(MatrixRole role, LoraTargets targets)
{
    return role == MATRIX_QKV || (role == MATRIX_OUTPUT && targets != LORA_QKV) ||
           (role == MATRIX_MLP && targets == LORA_ALL);
}

static void freeze(Operators *ops, bool takes_adapters, bool is_first)
{
    const Recipe *recipe = &ops->training->recipe;
    for (Operator *op = ops->list; op < ops->list + ops->count; op++) {
        op->scope.is_frozen = true;
        op->scope.is_forward_only |= is_first;
        if (op->kind != OPERATOR_MATRIX || !takes_adapters ||
            !is_target(op->matrix.role, (LoraTargets)recipe->lora_targets))
            continue;
        op->matrix.rank = recipe->lora_rank;
        op->matrix.adapters = recipe_has(recipe, TRAIT_FUSED_PROJECTIONS) ? 1 : op->matrix.parts;
    }
}

/* A matrix needs its input only for a weight gradient. Under autocast, each projection or adapter
 * that reads it casts a copy of its own. */
static void settle_input(const Training *training, Operator *kept, const Operator *reader)
{
    const Matrix *matrix = &reader->matrix;
    double readers = reader->scope.is_frozen ? matrix->adapters : matrix->parts;
    bool casts = training_autocasts(training);
    if (kept->kept.kind == KEPT_CAST_INPUT && casts && matrix->adapters > 0)
        kept->kept.kind = KEPT_PRODUCT_INPUT;
    kept->kept.values *= casts ? readers : MIN(readers, 1);
}

void tuning_apply(Operators *ops, bool takes_adapters, bool is_first)
{
    if (ops->training->recipe.lora_rank > 0)
        freeze(ops, takes_adapters, is_first);
    const Operator *reader = NULL;
    for (Operator *op = ops->list + ops->count; op-- > ops->list;) {
        if (op->kind == OPERATOR_MATRIX)
            reader = op;
        if (op->kind != OPERATOR_KEPT)
            continue;
        if (op->kept.kind == KEPT_IF_TRAINED && op->scope.is_frozen)
            op->kept.values = 0;
        if (reader && (op->kept.kind == KEPT_PRODUCT_INPUT || op->kept.kind == KEPT_CAST_INPUT))
            settle_input(ops->training, op, reader);
    }
}
