/* Mamba-2, by itself or beside attention on the same input. */
#include "model/layers/kind.h"
#include "model/layers/recurrent.h"

typedef struct {
    uint32_t heads;
    uint32_t width;
    uint32_t state;
    uint32_t groups;
    uint32_t chunk;
    uint32_t taps;
    bool has_norm;
    bool has_convolution_bias;
    bool has_biases;
} MambaKeys;

#define AT(member) KIND_KEY_AT(KIND_MAMBA, MambaKeys, member)

static const Field mamba_keys[] = {
    {"mamba_heads", FIELD_COUNT, AT(heads), 1, LIMIT_HEADS, .help = "heads of an M or P layer"},
    {"mamba_width", FIELD_COUNT, AT(width), 1, LIMIT_WIDTH, .help = "width of all of them"},
    {"mamba_state", FIELD_COUNT, AT(state), 1, LIMIT_HEADS, "128", "size of a channel's state"},
    {"mamba_groups", FIELD_COUNT, AT(groups), 1, LIMIT_HEADS, "8",
     "groups of heads that share B and C"},
    {"mamba_chunk", FIELD_COUNT, AT(chunk), 1, LIMIT_HEADS, "128", "tokens of a chunk of the scan"},
    {"mamba_taps", FIELD_COUNT, AT(taps), 1, 1024, "4", "length of its convolution"},
    {"mamba_norm", FIELD_SWITCH, AT(has_norm), .fallback = "yes", .help = "its output has a norm"},
    {"mamba_conv_bias", FIELD_SWITCH, AT(has_convolution_bias), .fallback = "yes",
     .help = "its convolution has a bias"},
    {"mamba_bias", FIELD_SWITCH, AT(has_biases), .help = "its two matrices have biases"},
    {0},
};

static void add_rules(const Training *training, Rules *rules)
{
    const MambaKeys *keys = kind_keys(&training->shape, KIND_MAMBA);
    rules_add(rules, (Rule){SIZE_TP, "Mamba's heads", keys->heads});
    rules_add(rules, (Rule){SIZE_TP, "Mamba's groups", keys->groups});
    rules_add(rules,
              (Rule){SIZE_CP, "Mamba's heads on a TP rank", keys->heads / training->layout.tp});
}

static void list(Operators *ops)
{
    const Training *training = ops->training;
    const MambaKeys *keys = kind_keys(&training->shape, KIND_MAMBA);
    double heads = (double)keys->heads / training->layout.tp;
    double width = (double)keys->width / training->layout.tp;
    double groups = (double)keys->groups / training->layout.tp;
    double convolved = width + 2 * groups * keys->state;
    operators_matrix(ops, (Matrix){MATRIX_QKV, training_tokens(training), training->shape.hidden,
                                   width + convolved + heads, .has_bias = keys->has_biases});
    operators_weights(ops, convolved * (keys->taps + keys->has_convolution_bias) + 3 * heads +
                               (keys->has_norm ? width : 0));
    /* Where CP has more ranks than there are groups, each group is repeated. */
    double states = MAX(groups, training->layout.cp) * keys->state;
    double projected = 2 * width + 2 * states + heads;
    recurrent_list(ops, &(Recurrence){SCAN_STATE_SPACE,
                                      2 * keys->chunk * (states + width) + 4 * width * keys->state,
                                      projected, width + 2 * states, width, projected + 3 * width,
                                      keys->has_biases});
}

static void add_rules_of_both(const Training *training, Rules *rules)
{
    add_rules(training, rules);
    attention_kind.add_rules(training, rules);
}

static void list_both(Operators *ops)
{
    list(ops);
    ops->replay_row = attention_kind.replay_row;
    operators_row(ops, attention_kind.first_row);
    attention_kind.list(ops);
}

const LayerKind mamba_kind = {
    'M',
    true,
    "Mamba-2",
    "recurrent_column",
    "recompute_recurrent",
    .keys = mamba_keys,
    .required = {"mamba_heads", "mamba_width"},
    .add_rules = add_rules,
    .list = list,
};

const LayerKind mamba_beside_attention_kind = {
    'P',
    true,
    "Mamba-2 beside attention",
    "recurrent_column",
    "recompute_recurrent",
    .borrows_keys_of = 1U << KIND_MAMBA | 1U << KIND_ATTENTION,
    .full_form = 'A',
    .add_rules = add_rules_of_both,
    .list = list_both,
};
