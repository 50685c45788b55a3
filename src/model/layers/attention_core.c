#include "model/layers/attention_core.h"

#include "model/layers/parts.h"

double attention_mean_keys(const Training *training, double window, double chunk)
{
    double length = training->recipe.seq;
    if (chunk > 0)
        length = MIN(length, chunk);
    return window > 0 && window < length ? window - window * window / (2 * length) : length / 2;
}

/* Beside the kernel, in steps that each merge their output with the earlier ones', in fp32. */
static void pass_round_ring(Operators *ops, const AttentionCore *core, double key_values)
{
    double cp = ops->training->layout.cp;
    double heads = cp * training_tokens(ops->training) * core->heads;
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_CP, cp * key_values,
                         START_EARLY);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_CP, cp * key_values,
                         START_EARLY);
    operators_collective(ops, PHASE_WEIGHT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_CP,
                         cp * key_values, START_EARLY);
    if (cp > 1)
        operators_pointwise(ops, 3 * heads * core->v_dim, 3 * heads * core->qk_dim);
}

/* They block, and are not kept: the backward pass gathers them again. */
static void gather_keys(Operators *ops, const char *row, CollectiveKind forward,
                        CollectiveKind backward, double key_values)
{
    double all = ops->training->layout.cp * key_values;
    if (ops->training->layout.cp == 1)
        return;
    operators_row(ops, row);
    if (forward != COLLECTIVE_NONE)
        operators_collective(ops, PHASE_FORWARD, forward, GROUP_CP, all, START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, backward, GROUP_CP, all, START_AFTER);
}

static void add_kernel(Operators *ops, const AttentionCore *core)
{
    const Training *training = ops->training;
    const Recipe *recipe = &training->recipe;
    double cp = training->layout.cp;
    bool splits_heads = core->cp_comm == CP_ALLTOALL;
    double own_seq = splits_heads ? recipe->seq : recipe->seq / cp;
    double span = ops->encoder_span;
    AttentionShape shape = {
        .heads = recipe->micro_batch * core->heads / (splits_heads ? cp : 1),
        .queries = own_seq,
        .context = span > 0 ? span : recipe->seq,
        .piece = span > 0                   ? span
                 : core->cp_comm == CP_RING ? own_seq
                                            : recipe->seq,
        .qk_dim = core->qk_dim,
        .v_dim = core->v_dim,
        .keys = span > 0 ? span : attention_mean_keys(training, core->window, core->chunk),
    };
    operators_add(ops, (Operator){OPERATOR_ATTENTION, .attention = shape});
    /* The softmax's output, the dropout's mask, and its output. */
    if (recipe->attention == ATTENTION_UNFUSED)
        operators_keep(ops, KEPT_ALWAYS, 2.5 * shape.heads * shape.queries * shape.context);
}

void attention_core_list(Operators *ops, const AttentionCore *core)
{
    const Training *training = ops->training;
    double tokens = training_tokens(training);
    double queries = core->heads * core->qk_dim;
    double values = core->values_are_keys ? 0 : core->kv_heads * core->v_dim;
    double key_width = core->kv_heads * core->qk_dim + values;
    double output = core->heads * core->v_dim;
    bool is_exchanged = core->cp_comm == CP_ALLTOALL && training->layout.cp > 1;
    if (is_exchanged)
        part_exchange_heads(ops, "attention_to_heads", GROUP_CP, queries + key_width);
    operators_enter(ops, MODULE_CORE_ATTN);
    if (core->cp_comm == CP_ALLGATHER)
        gather_keys(ops, "attention_keys", COLLECTIVE_ALL_GATHER, COLLECTIVE_REDUCE_SCATTER,
                    tokens * key_width);
    operators_row(ops, "attention_core");
    add_kernel(ops, core);
    if (core->cp_comm == CP_RING)
        pass_round_ring(ops, core, tokens * key_width);
    if (core->cp_comm == CP_ALLGATHER)
        gather_keys(ops, "attention_keys_again", COLLECTIVE_NONE, COLLECTIVE_ALL_GATHER,
                    tokens * key_width);
    operators_leave(ops, MODULE_CORE_ATTN);
    if (is_exchanged)
        part_exchange_heads(ops, "attention_to_tokens", GROUP_CP, output);
    Scope outer = ops->scope;
    ops->scope.modules |= core->input_modules;
    operators_keep(ops, KEPT_ALWAYS, tokens * (queries + key_width));
    ops->scope = outer;
    operators_keep(ops, KEPT_ALWAYS, tokens * output);
    operators_keep(ops, KEPT_BY_POLICY, tokens * (queries + values + output));
    /* The next matrix keeps a copy of its own where it gets the output in another order. */
    operators_keep(ops, is_exchanged ? KEPT_PRODUCT_INPUT : KEPT_CAST_INPUT, tokens * output);
}

void attention_core_add_rules(const Training *training, uint32_t heads, uint32_t kv_heads,
                              CpComm cp_comm, Rules *rules)
{
    rules_add(rules, (Rule){SIZE_TP, "the heads", heads});
    rules_add(rules, (Rule){SIZE_TP, "the key heads", kv_heads, .may_be_copied = true});
    if (cp_comm == CP_ALLTOALL)
        rules_add(rules,
                  (Rule){SIZE_CP, "the key heads on a TP rank, which --cp-comm alltoall splits",
                         MAX(kv_heads / training->layout.tp, 1)});
}
