/* Kimi's linear attention: the delta rule with a decay for each channel. */
#include "model/layers/kind.h"
#include "model/layers/recurrent.h"

typedef struct {
    uint32_t heads;
    uint32_t head_dim;
    uint32_t taps;
} KimiKeys;

#define AT(member) KIND_KEY_AT(KIND_KIMI_DELTA, KimiKeys, member)

static const Field kimi_keys[] = {
    {"kda_heads", FIELD_COUNT, AT(heads), 1, LIMIT_HEADS, .help = "heads of a K layer"},
    {"kda_head_dim", FIELD_COUNT, AT(head_dim), 1, LIMIT_HEADS, "128", "width of one"},
    {"kda_taps", FIELD_COUNT, AT(taps), 1, 1024, "4", "length of its convolution"},
    {0},
};

static void add_rules(const Training *training, Rules *rules)
{
    const KimiKeys *keys = kind_keys(&training->shape, KIND_KIMI_DELTA);
    rules_add(rules, (Rule){SIZE_TP, "the linear attention's heads", keys->heads});
    rules_add(rules, (Rule){SIZE_CP, "the linear attention's heads on a TP rank",
                            keys->heads / training->layout.tp});
}

static void list(Operators *ops)
{
    const Training *training = ops->training;
    const KimiKeys *keys = kind_keys(&training->shape, KIND_KIMI_DELTA);
    double tokens = training_tokens(training);
    double hidden = training->shape.hidden;
    double heads = (double)keys->heads / training->layout.tp;
    double width = heads * keys->head_dim;
    operators_matrix(ops, (Matrix){MATRIX_QKV, tokens, hidden, 3 * width, .parts = 3});
    /* The decay and the gate each go through a narrow pair; a head's step size has a column. */
    operators_matrix(ops, (Matrix){MATRIX_OTHER, tokens, hidden, 2.0 * keys->head_dim + heads});
    operators_matrix(ops, (Matrix){MATRIX_OTHER, tokens, keys->head_dim, width, .count = 2});
    operators_weights(ops, 3 * width * keys->taps + width + heads + keys->head_dim);
    recurrent_list(ops, &(Recurrence){SCAN_CHANNEL_DECAY,
                                      heads * delta_rule_flops(keys->head_dim, keys->head_dim),
                                      5 * width + heads, 3 * width, width,
                                      10 * width + 2 * DELTA_CHUNK * heads});
}

const LayerKind kimi_delta_kind = {
    'K',
    true,
    "Kimi's linear attention",
    "recurrent_column",
    "recompute_recurrent",
    .keys = kimi_keys,
    .required = {"kda_heads"},
    .add_rules = add_rules,
    .list = list,
};
