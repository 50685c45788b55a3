#include "model/operators.h"

#include <math.h>

#include "base/bounds.h"

int64_t operators_whole_ns(double time_ns)
{
    return llround(MIN(time_ns, (double)LIMIT_TIME_NS + 1));
}

uint64_t operators_whole_bytes(double bytes)
{
    return (uint64_t)llround(MIN(bytes, 0x1p62));
}

void operators_start(Operators *ops, const Training *training, const Cluster *cluster)
{
    ops->training = training;
    ops->cluster = cluster;
    ops->scope = (Scope){0};
    ops->replay_row = NULL;
    ops->encoder_span = 0;
    ops->count = 0;
}

void operators_add(Operators *ops, Operator op)
{
    g_assert(ops->count < MOST_OPERATORS);
    op.scope = ops->scope;
    ops->list[ops->count++] = op;
}

void operators_row(Operators *ops, const char *name)
{
    operators_add(ops, (Operator){OPERATOR_ROW, .row = {name, ops->replay_row}});
}

void operators_matrix(Operators *ops, Matrix matrix)
{
    matrix.count = MAX(matrix.count, 1);
    matrix.parts = MAX(matrix.parts, 1);
    operators_add(ops, (Operator){OPERATOR_MATRIX, .matrix = matrix});
}

void operators_weights(Operators *ops, double weights)
{
    operators_add(ops, (Operator){OPERATOR_WEIGHTS, .weights = weights});
}

void operators_pointwise(Operators *ops, double forward_values, double backward_values)
{
    operators_add(ops,
                  (Operator){OPERATOR_POINTWISE, .pointwise = {forward_values, backward_values}});
}

void operators_keep(Operators *ops, KeptKind kind, double values)
{
    operators_add(ops, (Operator){OPERATOR_KEPT, .kept = {kind, values}});
}

Work *operators_collective(Operators *ops, Phase phase, CollectiveKind kind, Group group,
                           double values, Start start)
{
    if (layout_group_ranks(&ops->training->layout, group) == 1)
        return NULL;
    Work work = {.comm = {kind, group, operators_whole_bytes(values * VALUE_BYTES)},
                 .start = start};
    operators_add(ops, (Operator){OPERATOR_COLLECTIVE, .collective = {phase, work}});
    return &ops->list[ops->count - 1].collective.work;
}

double operator_weights(const Operator *op)
{
    if (op->kind == OPERATOR_MATRIX)
        return matrix_weights(&op->matrix) +
               (op->matrix.has_bias ? op->matrix.count * op->matrix.outputs : 0);
    return op->kind == OPERATOR_WEIGHTS || op->kind == OPERATOR_TABLE ? op->weights : 0;
}

double operator_trainable_weights(const Operator *op)
{
    if (!op->scope.is_frozen)
        return operator_weights(op);
    return op->kind == OPERATOR_MATRIX ? matrix_adapter_weights(&op->matrix) : 0;
}

double operator_flops(const Operator *op)
{
    const AttentionShape *attention = &op->attention;
    if (op->kind == OPERATOR_ATTENTION)
        return 2 * attention->heads * attention->queries * attention->keys *
               (attention->qk_dim + attention->v_dim);
    if (op->kind == OPERATOR_MATRIX)
        return 2 * op->matrix.tokens * matrix_weights(&op->matrix);
    return op->kind == OPERATOR_SCAN ? op->scan.flops : 0;
}
