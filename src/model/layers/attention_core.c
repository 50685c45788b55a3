#include "model/layers/attention_core.h"

#include <math.h>

#include "model/layers/parts.h"

/* Ranks draw different documents, and wait for the one with the most work: at each layer if they
 * gather weights or trade tokens there, else once a step. */
static double waiting_factor(const Training *training)
{
    const Layout *layout = &training->layout;
    bool meets_often = training_shards_weights(training) || layout->ep > 1;
    double sequences =
        (double)training->recipe.micro_batch * (meets_often ? 1 : MAX(training->micro_batches, 1));
    return 1 + training->recipe.documents.spread * sqrt(2 * log(layout_dp(layout)) / sequences);
}

double attention_mean_keys(const Training *training, double window, double chunk)
{
    const Documents *documents = &training->recipe.documents;
    double length =
        documents->tokens > 0 ? documents->tokens * waiting_factor(training) : training->recipe.seq;
    length = MIN(length, training->recipe.seq);
    if (chunk > 0)
        length = MIN(length, chunk);
    return window > 0 && window < length ? window - window * window / (2 * length) : length / 2;
}

/* How CP's ranks share the work: some trade heads, and those that are left pass keys round a ring.
 */
typedef struct {
    Group heads_group;
    Group ring_group;
    double head_ranks;
    double ring_ranks;
} CpSplit;

static CpSplit split_of(const Layout *layout, CpComm cp_comm)
{
    if (cp_comm == CP_ALLTOALL_RING)
        return (CpSplit){GROUP_CP_HEADS, GROUP_CP_RING, layout_group_ranks(layout, GROUP_CP_HEADS),
                         layout_group_ranks(layout, GROUP_CP_RING)};
    return (CpSplit){GROUP_CP, GROUP_CP, cp_comm == CP_ALLTOALL ? layout->cp : 1,
                     cp_comm == CP_RING ? layout->cp : 1};
}

/* Beside the kernel, in steps that each merge their output with the earlier ones', in fp32. */
static void pass_round_ring(Operators *ops, const AttentionCore *core, CpSplit split,
                            double key_values)
{
    double all = split.ring_ranks * key_values;
    double heads = split.ring_ranks * training_tokens(ops->training) * core->heads;
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, split.ring_group, all,
                         START_EARLY);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, split.ring_group, all,
                         START_EARLY);
    operators_collective(ops, PHASE_WEIGHT_GRAD, COLLECTIVE_REDUCE_SCATTER, split.ring_group, all,
                         START_EARLY);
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

static void add_kernel(Operators *ops, const AttentionCore *core, CpSplit split)
{
    const Training *training = ops->training;
    const Recipe *recipe = &training->recipe;
    double piece = recipe->seq / split.ring_ranks;
    double span = ops->encoder_span;
    AttentionShape shape = {
        .heads = recipe->micro_batch * core->heads / split.head_ranks,
        .queries = recipe->seq * split.head_ranks / training->layout.cp,
        .context = span > 0 ? span : recipe->seq,
        .piece = span > 0 ? span : piece,
        .is_fp8 = recipe->fp8_attention && span <= 0,
        .has_sinks = core->has_sinks,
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
    CpSplit split = split_of(&training->layout, core->cp_comm);
    /* Beyond the key heads, each is repeated so that every rank gets one. */
    double kv_heads = MAX(core->kv_heads, split.head_ranks);
    double values = core->values_are_keys ? 0 : kv_heads * core->v_dim;
    double key_width = kv_heads * core->qk_dim + values;
    double output = core->heads * core->v_dim;
    bool is_exchanged = split.head_ranks > 1;
    if (is_exchanged)
        part_exchange_heads(ops, "attention_to_heads", split.heads_group, queries + key_width);
    operators_enter(ops, MODULE_CORE_ATTN);
    if (core->cp_comm == CP_ALLGATHER)
        gather_keys(ops, "attention_keys", COLLECTIVE_ALL_GATHER, COLLECTIVE_REDUCE_SCATTER,
                    tokens * key_width);
    operators_row(ops, "attention_core");
    add_kernel(ops, core, split);
    if (split.ring_ranks > 1)
        pass_round_ring(ops, core, split, tokens * key_width);
    if (core->cp_comm == CP_ALLGATHER)
        gather_keys(ops, "attention_keys_again", COLLECTIVE_NONE, COLLECTIVE_ALL_GATHER,
                    tokens * key_width);
    operators_leave(ops, MODULE_CORE_ATTN);
    if (is_exchanged)
        part_exchange_heads(ops, "attention_to_tokens", split.heads_group, output);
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
    uint32_t tp = training->layout.tp;
    if (cp_comm == CP_ALLTOALL) {
        rules_add(rules, (Rule){SIZE_CP, "the heads on a TP rank, which --cp-comm alltoall splits",
                                MAX(heads / tp, 1)});
        rules_add(rules,
                  (Rule){SIZE_CP, "the key heads on a TP rank, which --cp-comm alltoall splits",
                         MAX(kv_heads / tp, 1), .may_be_copied = true});
    }
}
