/* Gated DeltaNet, the linear attention of Qwen3-Next and Qwen3.5. */
#include "base/whole.h"
#include "model/layers/kind.h"
#include "model/layers/recurrent.h"

typedef struct {
    uint32_t key_heads;
    uint32_t value_heads;
    uint32_t key_dim;
    uint32_t value_dim;
    uint32_t taps;
} DeltaKeys;

#define AT(member) KIND_KEY_AT(KIND_DELTA_NET, DeltaKeys, member)

static const Field delta_keys[] = {
    {"delta_key_heads", FIELD_COUNT, AT(key_heads), 1, LIMIT_HEADS,
     .help = "key heads of a G layer"},
    {"delta_value_heads", FIELD_COUNT, AT(value_heads), 1, LIMIT_HEADS, .help = "its value heads"},
    {"delta_key_dim", FIELD_COUNT, AT(key_dim), 1, LIMIT_HEADS, "128", "width of a key head"},
    {"delta_value_dim", FIELD_COUNT, AT(value_dim), 1, LIMIT_HEADS, "128", "width of a value head"},
    {"delta_taps", FIELD_COUNT, AT(taps), 1, 1024, "4", "length of its convolution"},
    {0},
};

static void add_rules(const Training *training, Rules *rules)
{
    const DeltaKeys *keys = kind_keys(&training->shape, KIND_DELTA_NET);
    uint32_t heads = common_divisor(keys->key_heads, keys->value_heads);
    rules_add(rules, (Rule){SIZE_TP, "DeltaNet's key heads", keys->key_heads});
    rules_add(rules, (Rule){SIZE_TP, "DeltaNet's value heads", keys->value_heads});
    rules_add(rules, (Rule){SIZE_CP, "DeltaNet's heads on a TP rank", heads / training->layout.tp});
}

static void list(Operators *ops)
{
    const Training *training = ops->training;
    const DeltaKeys *keys = kind_keys(&training->shape, KIND_DELTA_NET);
    double heads = (double)keys->value_heads / training->layout.tp;
    double key_width = (double)keys->key_heads * keys->key_dim / training->layout.tp;
    double values = heads * keys->value_dim;
    double projected = 2 * (key_width + values + heads);
    double convolved = 2 * key_width + values;
    operators_matrix(ops, (Matrix){MATRIX_QKV, training_tokens(training), training->shape.hidden,
                                   projected, .parts = 2});
    operators_weights(ops, convolved * keys->taps + 2 * heads + keys->value_dim);
    double kept =
        projected + 2 * key_width + heads * (2.0 * keys->key_dim + DELTA_CHUNK) + 3 * values;
    recurrent_list(ops, &(Recurrence){SCAN_DELTA_RULE,
                                      heads * delta_rule_flops(keys->key_dim, keys->value_dim),
                                      projected, convolved, values, kept});
}

const LayerKind delta_net_kind = {
    'G',
    true,
    "gated DeltaNet",
    "recurrent_column",
    "recompute_recurrent",
    .keys = delta_keys,
    .required = {"delta_key_heads", "delta_value_heads"},
    .add_rules = add_rules,
    .list = list,
};
