/* Routed experts, with or without a shared MLP beside them. */
#include "model/layers/dispatch.h"
#include "model/layers/kind.h"
#include "model/layers/parts.h"

typedef struct {
    uint32_t latent;
    GroupLimit limit;
    bool has_router_bias;
    bool has_biases;
} ExpertKeys;

typedef struct {
    uint32_t norms;
    bool has_gate;
} SharedKeys;

#define AT(member) KIND_KEY_AT(KIND_EXPERTS, ExpertKeys, member)

static const Field expert_keys[] = {
    {"expert_latent", FIELD_COUNT, AT(latent), 0, LIMIT_WIDTH,
     .help = "width at which tokens go to the experts; 0 for hidden"},
    {"expert_groups", FIELD_COUNT, AT(limit.groups), 0, LIMIT_HEADS,
     .help = "blocks of experts, where routing is limited to some"},
    {"top_groups", FIELD_COUNT, AT(limit.chosen), 0, LIMIT_HEADS,
     .help = "the most of those that a token reaches; 0 for all"},
    {"router_bias", FIELD_SWITCH, AT(has_router_bias), .help = "the router has a bias"},
    {"expert_bias", FIELD_SWITCH, AT(has_biases), .help = "the experts have biases"},
    {0},
};

#undef AT
#define AT(member) KIND_KEY_AT(KIND_SHARED_EXPERTS, SharedKeys, member)

static const Field shared_keys[] = {
    {"shared_gate", FIELD_SWITCH, AT(has_gate), .help = "a learned gate scales the shared experts"},
    {"expert_norms", FIELD_COUNT, AT(norms), 0, 8,
     .help = "further norms round the router and the two branches"},
    {0},
};

static bool settle(ModelShape *shape, GError **error)
{
    GroupLimit limit = ((const ExpertKeys *)kind_keys(shape, KIND_EXPERTS))->limit;
    if (shape->top_k > shape->experts)
        return fail(error, ERROR_INPUT, "top_k is %u; expected at most the %u experts",
                    shape->top_k, shape->experts);
    if (limit.chosen > 0 && limit.groups == 0)
        return fail(error, ERROR_INPUT, "top_groups is %u; expected expert_groups too",
                    limit.chosen);
    return true;
}

static void add_rules(const Training *training, Rules *rules)
{
    const ModelShape *shape = &training->shape;
    rules_add(rules, (Rule){SIZE_TP, "the shared experts' width", shape->shared_ffn_hidden});
    rules_add(rules, (Rule){SIZE_EP, "the experts", shape->experts});
    rules_add(rules, (Rule){SIZE_ETP, "an expert's width", shape->expert_ffn_hidden});
}

static void route(Operators *ops, const ExpertKeys *keys)
{
    /* Scores, top-k, the map of tokens, counts and the balancing loss. Each is about four kernels,
     * which read and write an fp32 value for every token and expert. */
    enum { ROUTING_OPERATORS = 5, PASSES = 4 * 4 };
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_own_tokens(ops->training);
    operators_matrix(ops, (Matrix){MATRIX_ROUTER, tokens, shape->hidden, shape->experts,
                                   .has_bias = keys->has_router_bias});
    for (int i = 0; i < ROUTING_OPERATORS; i++)
        operators_pointwise(ops, PASSES * tokens * shape->experts,
                            PASSES * tokens * shape->experts);
}

static void run_experts(Operators *ops, const ExpertKeys *keys, double routed_tokens, double outer)
{
    const ModelShape *shape = &ops->training->shape;
    const Layout *layout = &ops->training->layout;
    double experts = (double)shape->experts / layout->ep;
    double tokens = routed_tokens * layout->etp;
    double width = (double)shape->expert_ffn_hidden / layout->etp;
    double inputs = shape_mlp_matrices(shape) - 1;
    double values = tokens * outer;
    bool has_bias = shape->biases || keys->has_biases;
    operators_row(ops, "moe_expert_up");
    /* Tokens arrive by sender, and are sorted by expert. */
    if (experts > 1 && layout->ep > 1 && ops->training->recipe.ep_comm == EP_ALLTOALL)
        operators_pointwise(ops, 4 * values, 4 * values);
    operators_keep(ops, KEPT_PRODUCT_INPUT, values);
    ops->scope.set = WEIGHTS_EXPERT;
    operators_matrix(ops, (Matrix){MATRIX_MLP, tokens / experts, outer, width * inputs, experts,
                                   inputs, has_bias, .replayed_share = 0.5});
    part_activation(ops, tokens * width, 1U << MODULE_MOE_ACT);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_ETP, values, START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_ETP, values,
                         START_AFTER);
    operators_row(ops, "moe_expert_down");
    operators_matrix(
        ops, (Matrix){MATRIX_MLP, tokens / experts, width, outer, experts, .has_bias = has_bias});
    /* The bias is weighted in fp32, added, and the experts' parts joined and cast back. */
    if (has_bias && training_has(ops->training, TRAIT_UNFUSED_EXPERT_BIAS) &&
        !ops->training->recipe.fused_experts)
        operators_pointwise(ops, 14 * values, 20 * values);
    ops->scope.set = WEIGHTS_DENSE;
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_REDUCE_SCATTER, GROUP_ETP, values,
                         START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_ETP, values,
                         START_AFTER);
}

static void list_routed(Operators *ops)
{
    const ModelShape *shape = &ops->training->shape;
    const ExpertKeys *keys = kind_keys(shape, KIND_EXPERTS);
    double tokens = training_own_tokens(ops->training);
    double outer = keys->latent ? keys->latent : shape->hidden;
    double copies = dispatch_unsorted_copies(ops->training, keys->limit) + shape->top_k;
    /* Permuting reaches half the HBM rate (SimuMax, on a B200), except inside HybridEP. */
    double permuted_values =
        copies * tokens * outer *
        (ops->training->layout.ep > 1 && ops->training->recipe.ep_comm == EP_HYBRIDEP ? 1 : 2);
    /* All ranks wait for the busiest. */
    double load = ops->training->expert_load;
    operators_enter(ops, MODULE_MOE);
    route(ops, keys);
    if (keys->latent > 0)
        operators_matrix(ops, (Matrix){MATRIX_MLP, tokens, shape->hidden, outer});
    ops->scope.is_routed = true;
    operators_pointwise(ops, permuted_values, permuted_values);
    dispatch_exchange(ops, tokens * outer, PHASE_FORWARD, keys->limit);
    run_experts(ops, keys, tokens * shape->top_k * load, outer);
    operators_row(ops, "moe_combine");
    operators_pointwise(ops, permuted_values, permuted_values);
    dispatch_exchange(ops, tokens * outer, PHASE_INPUT_GRAD, keys->limit);
    ops->scope.is_routed = false;
    if (keys->latent > 0) {
        operators_row(ops, "moe_latent_up");
        operators_keep(ops, KEPT_PRODUCT_INPUT, tokens * outer);
        operators_matrix(ops, (Matrix){MATRIX_MLP, tokens, outer, shape->hidden});
    }
    operators_leave(ops, MODULE_MOE);
}

static void list_with_shared(Operators *ops)
{
    const ModelShape *shape = &ops->training->shape;
    const SharedKeys *keys = kind_keys(shape, KIND_SHARED_EXPERTS);
    list_routed(ops);
    ops->replay_row = dense_mlp_kind.replay_row;
    Scope outer = ops->scope;
    operators_enter(ops, MODULE_MOE);
    operators_enter(ops, MODULE_SHARED_EXPERTS);
    operators_row(ops, "shared_column");
    part_mlp(ops, shape->shared_ffn_hidden, "shared_row");
    if (keys->has_gate) {
        operators_weights(ops, shape->hidden);
        operators_pointwise(ops, 3 * part_stream_values(ops), 5 * part_stream_values(ops));
        operators_keep(ops, KEPT_ALWAYS, part_stream_values(ops));
    }
    ops->scope = outer;
    for (uint32_t i = 0; i < keys->norms; i++)
        part_norm(ops);
}

const LayerKind experts_kind = {
    'E',
    false,
    "experts",
    "moe_dispatch",
    "recompute_moe",
    .keys = expert_keys,
    .required = {"experts", "top_k", "expert_ffn_hidden"},
    .settle = settle,
    .add_rules = add_rules,
    .list = list_routed,
};

const LayerKind shared_experts_kind = {
    'S',
    false,
    "experts and a shared MLP",
    "moe_dispatch",
    "recompute_moe",
    .keys = shared_keys,
    .borrows_keys_of = 1U << KIND_EXPERTS,
    .required = {"shared_ffn_hidden"},
    .add_rules = add_rules,
    .list = list_with_shared,
};
