/* The MLP that every token goes through. */
#include "model/layers/kind.h"
#include "model/layers/parts.h"

static void add_rules(const Training *training, Rules *rules)
{
    rules_add(rules, (Rule){SIZE_TP, "the MLP's width", training->shape.ffn_hidden});
}

static void list(Operators *ops)
{
    operators_enter(ops, MODULE_MLP);
    part_mlp(ops, ops->training->shape.ffn_hidden, "mlp_row");
    operators_leave(ops, MODULE_MLP);
}

const LayerKind dense_mlp_kind = {
    'D',
    false,
    "a dense MLP",
    "mlp_column",
    "recompute_mlp",
    .required = {"ffn_hidden"},
    .add_rules = add_rules,
    .list = list,
};
