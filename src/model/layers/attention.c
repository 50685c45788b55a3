/* Attention with grouped heads: over all earlier tokens, a sliding window, or chunks. */
#include "model/layers/attention_core.h"
#include "model/layers/kind.h"
#include "model/layers/parts.h"

typedef enum { NORM_OF_HEAD, NORM_OF_ALL_HEADS, NORM_WEIGHTLESS } QkNormKind;

typedef struct {
    int qk_norm_kind; /* QkNormKind */
    bool has_gate;
    bool has_sinks;
    bool keys_are_values;
} AttentionKeys;

typedef struct {
    uint32_t window;
    uint32_t kv_heads;
    uint32_t head_dim;
    bool has_sinks;
} WindowKeys;

static const char *const qk_norm_kinds[] = {"head", "all-heads", "weightless", NULL};

#define AT(member) KIND_KEY_AT(KIND_ATTENTION, AttentionKeys, member)

static const Field attention_keys[] = {
    {"qk_norm_kind", FIELD_CHOICE, AT(qk_norm_kind), .fallback = "head",
     .help = "what qk_norm spans", .choices = qk_norm_kinds},
    {"attention_gate", FIELD_SWITCH, AT(has_gate),
     .help = "a matrix more gates attention's output"},
    {"attention_sinks", FIELD_SWITCH, AT(has_sinks), .help = "each head has a learned extra logit"},
    {"keys_are_values", FIELD_SWITCH, AT(keys_are_values),
     .help = "full attention has no matrix for its values"},
    {0},
};

#undef AT
#define AT(member) KIND_KEY_AT(KIND_WINDOW, WindowKeys, member)

static const Field window_keys[] = {
    {"window", FIELD_COUNT, AT(window), 1, 1e9, .help = "tokens that a W layer looks back over"},
    {"window_kv_heads", FIELD_COUNT, AT(kv_heads), 1, LIMIT_HEADS,
     .help = "its key heads; by default, kv_heads"},
    {"window_head_dim", FIELD_COUNT, AT(head_dim), 1, LIMIT_HEADS,
     .help = "width of its heads; by default, head_dim and v_head_dim"},
    {"window_sinks", FIELD_SWITCH, AT(has_sinks), .help = "it has sinks, even if others have none"},
    {0},
};

typedef struct {
    uint32_t chunk;
} ChunkKeys;

static const Field chunk_keys[] = {
    {"attention_chunk", FIELD_COUNT, KIND_KEY_AT(KIND_CHUNKED, ChunkKeys, chunk), 1, 1e9,
     .help = "tokens of a C layer's chunk"},
    {0},
};

/* One of the three kinds, for the whole model. */
typedef struct {
    uint32_t kv_heads;
    uint32_t qk_dim;
    uint32_t v_dim;
    uint32_t window;
    uint32_t chunk;
    bool has_sinks;
    bool has_value_matrix;
} Form;

static Form form_of(const ModelShape *shape, KindId kind)
{
    const AttentionKeys *keys = kind_keys(shape, KIND_ATTENTION);
    const WindowKeys *own = kind_keys(shape, KIND_WINDOW);
    Form form = {shape->kv_heads, shape->head_dim, shape->v_head_dim, .has_sinks = keys->has_sinks,
                 .has_value_matrix = kind != KIND_ATTENTION || !keys->keys_are_values};
    if (kind == KIND_CHUNKED)
        form.chunk = ((const ChunkKeys *)kind_keys(shape, KIND_CHUNKED))->chunk;
    if (kind != KIND_WINDOW)
        return form;
    form.window = own->window;
    form.has_sinks |= own->has_sinks;
    form.kv_heads = own->kv_heads ? own->kv_heads : form.kv_heads;
    if (own->head_dim > 0)
        form.qk_dim = form.v_dim = own->head_dim;
    return form;
}

static bool check_groups(const ModelShape *shape, KindId kind, const char *key, GError **error)
{
    uint32_t kv_heads = form_of(shape, kind).kv_heads;
    return shape->heads % kv_heads == 0 ||
           fail(error, ERROR_INPUT, "%s is %u; expected a divisor of the %u heads", key, kv_heads,
                shape->heads);
}

static bool settle_attention(ModelShape *shape, GError **error)
{
    if (shape->head_dim == 0 && shape->hidden % shape->heads != 0)
        return fail(error, ERROR_INPUT, "%u heads do not divide hidden %u; expected a head_dim",
                    shape->heads, shape->hidden);
    shape->head_dim = shape->head_dim ? shape->head_dim : shape->hidden / shape->heads;
    shape->v_head_dim = shape->v_head_dim ? shape->v_head_dim : shape->head_dim;
    shape->kv_heads = shape->kv_heads ? shape->kv_heads : shape->heads;
    return check_groups(shape, KIND_ATTENTION, "kv_heads", error);
}

static bool settle_window(ModelShape *shape, GError **error)
{
    return check_groups(shape, KIND_WINDOW, "window_kv_heads", error);
}

/* Sinks need all of a head's keys on one rank, and the ring knows no mask but the causal one. */
static CpComm cp_comm_of(const Training *training, Form form)
{
    CpComm asked = (CpComm)training->recipe.cp_comm;
    uint32_t span = MAX(form.window, form.chunk);
    if (form.has_sinks)
        return CP_ALLTOALL;
    return span > 0 && span < training->recipe.seq && asked != CP_ALLTOALL ? CP_ALLGATHER : asked;
}

static void add_rules(const Training *training, KindId kind, Rules *rules)
{
    Form form = form_of(&training->shape, kind);
    CpComm cp_comm = cp_comm_of(training, form);
    if (training->layout.cp > 1 && (int)cp_comm != training->recipe.cp_comm)
        notes_add(rules->notes, "%s cannot use --cp-comm %s, so those layers use %s",
                  form.has_sinks ? "attention with sinks" : layer_kinds[kind]->name,
                  cp_comm_names[training->recipe.cp_comm], cp_comm_names[cp_comm]);
    if (form.has_sinks)
        rules_add(rules, (Rule){SIZE_CP, "the key heads on a TP rank, which CP splits under sinks",
                                MAX(form.kv_heads / training->layout.tp, 1)});
    attention_core_add_rules(training, training->shape.heads, form.kv_heads, cp_comm, rules);
}

static void normalise_heads(Operators *ops, const AttentionCore *core)
{
    const AttentionKeys *keys = kind_keys(&ops->training->shape, KIND_ATTENTION);
    double tokens = training_tokens(ops->training);
    double width = (core->heads + core->kv_heads) * core->qk_dim;
    part_keep_for_norm(ops, tokens * width, 1);

    if (keys->qk_norm_kind != NORM_WEIGHTLESS)
        operators_weights(ops, keys->qk_norm_kind == NORM_OF_HEAD ? 2 * core->qk_dim : width);
    if (keys->qk_norm_kind != NORM_OF_ALL_HEADS || ops->training->layout.tp == 1)
        return;
    /* A sum of squares for the queries and one for the keys, in fp32. */
    operators_row(ops, "attention_norm_sums");
    for (Phase phase = PHASE_FORWARD; phase <= PHASE_INPUT_GRAD; phase++)
        operators_collective(ops, phase, COLLECTIVE_ALL_REDUCE, GROUP_TP, 4 * tokens, START_AFTER);
}

static void list(Operators *ops, KindId kind)
{
    const Training *training = ops->training;
    const ModelShape *shape = &training->shape;
    const AttentionKeys *keys = kind_keys(shape, KIND_ATTENTION);
    Form form = form_of(shape, kind);
    /* Beyond the key heads, each of those is copied to several ranks. */
    const AttentionCore core = {(double)shape->heads / training->layout.tp,
                                MAX((double)form.kv_heads / training->layout.tp, 1),
                                form.qk_dim,
                                form.v_dim,
                                form.window,
                                form.chunk,
                                .cp_comm = cp_comm_of(training, form),
                                .has_sinks = form.has_sinks};
    double tokens = training_tokens(training);
    double turned = (core.heads + core.kv_heads) * core.qk_dim;
    double values = core.kv_heads * core.v_dim;
    double output = core.heads * core.v_dim;
    double projected =
        turned + (form.has_value_matrix ? values : 0) + (keys->has_gate ? output : 0);
    operators_matrix(
        ops,
        (Matrix){MATRIX_QKV, tokens, shape->hidden, projected, .parts = 2 + form.has_value_matrix,
                 .has_bias = shape->biases || shape->qkv_bias,
                 .replayed_share = core.kv_heads * core.qk_dim / projected,
                 .first_part = core.heads * core.qk_dim + (keys->has_gate ? output : 0)});
    part_column_parallel(ops, shape->hidden);
    /* Rotary positions, or the copies that split the heads, touch queries and keys once. */
    double touched = tokens * turned * (shape->qk_norm ? 2 : 1);
    operators_pointwise(ops, 2 * touched, 2 * touched + 2 * tokens * (turned + values));
    if (shape->qk_norm)
        normalise_heads(ops, &core);
    if (form.has_sinks)
        operators_weights(ops, core.heads);
    attention_core_list(ops, &core);
    if (keys->has_gate) {
        operators_pointwise(ops, 3 * tokens * output, 5 * tokens * output);
        operators_keep(ops, KEPT_ALWAYS, 2 * tokens * output);
    }
    part_mixer_output(ops, "attention_row", output, shape->biases || shape->output_bias);
}

#define ATTENTION_KIND(variable, id, ...)                                                          \
    static void variable##_rules(const Training *training, Rules *rules)                           \
    {                                                                                              \
        add_rules(training, id, rules);                                                            \
    }                                                                                              \
    static void variable##_list(Operators *ops)                                                    \
    {                                                                                              \
        list(ops, id);                                                                             \
    }                                                                                              \
    const LayerKind variable = {.is_mixer = true,                                                  \
                                .first_row = "attention_column",                                   \
                                .replay_row = "recompute_attention",                               \
                                .full_form = 'A',                                                  \
                                .add_rules = variable##_rules,                                     \
                                .list = variable##_list,                                           \
                                __VA_ARGS__};

ATTENTION_KIND(attention_kind, KIND_ATTENTION, .letter = 'A', .name = "attention",
               .keys = attention_keys, .required = {"heads"}, .settle = settle_attention)
ATTENTION_KIND(window_attention_kind, KIND_WINDOW, .letter = 'W', .name = "window attention",
               .keys = window_keys, .borrows_keys_of = 1U << KIND_ATTENTION, .required = {"window"},
               .settle = settle_window)
ATTENTION_KIND(chunked_attention_kind, KIND_CHUNKED, .letter = 'C', .name = "chunked attention",
               .keys = chunk_keys, .borrows_keys_of = 1U << KIND_ATTENTION,
               .required = {"attention_chunk"})
