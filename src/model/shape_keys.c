#include "model/shape_keys.h"

#include <string.h>

#include "model/layer_pattern.h"
#include "model/layers/kind.h"

#define AT(member) offsetof(ModelShape, member)

static const char *const dropout_names[] = {"no", "yes", NULL};

static const Field model_fields[] = {
    {"name", FIELD_LABEL, AT(name), .help = "what results call this model"},
    {"description", FIELD_LABEL, AT(description), .help = "a line for people"},
    {"layers", FIELD_COUNT, AT(layers), 1, LIMIT_LAYERS, .help = "how many layers"},
    {"hidden", FIELD_COUNT, AT(hidden), 1, LIMIT_WIDTH, .help = "width of the residual stream"},
    {"ffn_hidden", FIELD_COUNT, AT(ffn_hidden), 1, LIMIT_WIDTH,
     .help = "inner width of a dense MLP"},
    {"heads", FIELD_COUNT, AT(heads), 1, LIMIT_HEADS, .help = "attention heads"},
    {"kv_heads", FIELD_COUNT, AT(kv_heads), 1, LIMIT_HEADS,
     .help = "key and value heads; by default, heads"},
    {"head_dim", FIELD_COUNT, AT(head_dim), 1, LIMIT_HEADS,
     .help = "width of a head; by default, hidden / heads"},
    {"vocab", FIELD_COUNT, AT(vocab), 1, 16777216, .help = "tokens of the vocabulary"},
    {"gated_mlp", FIELD_SWITCH, AT(gated_mlp), .help = "an MLP has three matrices, as with SwiGLU"},
    {"tied_embeddings", FIELD_SWITCH, AT(tied_embeddings), .help = "the head is the embedding"},
    {"experts", FIELD_COUNT, AT(experts), 0, LIMIT_HEADS,
     .help = "routed experts of a layer; 0 for dense"},
    {"top_k", FIELD_COUNT, AT(top_k), 0, 1024, .help = "experts that a token goes to"},
    {"expert_ffn_hidden", FIELD_COUNT, AT(expert_ffn_hidden), 0, LIMIT_WIDTH,
     .help = "inner width of one"},
    {"shared_ffn_hidden", FIELD_COUNT, AT(shared_ffn_hidden), 0, LIMIT_WIDTH,
     .help = "inner width of all shared experts together"},
    {"dense_layers", FIELD_COUNT, AT(dense_layers), 0, LIMIT_LAYERS,
     .help = "leading layers without experts"},
    {"q_lora_rank", FIELD_COUNT, AT(q_lora_rank), 0, LIMIT_WIDTH,
     .help = "MLA: rank of the queries; 0 for full"},
    {"kv_lora_rank", FIELD_COUNT, AT(kv_lora_rank), 0, LIMIT_WIDTH,
     .help = "MLA: rank of keys and values; 0 without MLA"},
    {"rope_head_dim", FIELD_COUNT, AT(rope_head_dim), 0, LIMIT_HEADS,
     .help = "MLA: rotary part of a head"},
    {"v_head_dim", FIELD_COUNT, AT(v_head_dim), 1, LIMIT_HEADS,
     .help = "width of a value head; by default, head_dim"},
    {"positions", FIELD_COUNT, AT(positions), 0, 16777216,
     .help = "rows of a learned position table"},
    {"biases", FIELD_SWITCH, AT(biases), .help = "linear layers and norms have biases"},
    {"qk_norm", FIELD_SWITCH, AT(qk_norm), .help = "queries and keys are normalised"},
    {"layer_pattern", FIELD_LABEL, AT(layer_pattern), .max = LONG_LABEL_BYTES,
     .help = "each layer's mixer, a slash, and each layer's MLP: (WWWA)*/D3S*"},
    {"qkv_bias", FIELD_SWITCH, AT(qkv_bias), .help = "queries, keys and values have biases"},
    {"output_bias", FIELD_SWITCH, AT(output_bias), .help = "attention's output has one"},
    {"mlp_bias", FIELD_SWITCH, AT(mlp_bias), .help = "dense MLPs and shared experts have them"},
    {"post_norms", FIELD_SWITCH, AT(post_norms), .help = "a norm follows each mixer and MLP too"},
    {"parallel_block", FIELD_SWITCH, AT(parallel_block), .help = "mixer and MLP share one norm"},
    {"capped_logits", FIELD_SWITCH, AT(capped_logits), .help = "the logits go through a tanh"},
    {"dropout", FIELD_CHOICE, AT(dropout), .choices = dropout_names,
     .help = "on the residual stream; by default, as the stack's recipes have it"},
    {"declared_mtp_layers", FIELD_COUNT, AT(declared_mtp_layers), 0, 64,
     .help = "multi-token layers of the checkpoint; --mtp-layers trains them"},
    {"not_modelled", FIELD_LABEL, AT(not_modelled), .max = LONG_LABEL_BYTES,
     .help = "keys of its config.json that may change the cost, and are left out"},
    {0},
};

static const Field tower_fields[] = {
    {"vision_layers", FIELD_COUNT, AT(tower.layers), 1, LIMIT_LAYERS,
     .help = "layers of the vision tower"},
    {"vision_hidden", FIELD_COUNT, AT(tower.hidden), 1, LIMIT_WIDTH, .help = "its width"},
    {"vision_ffn_hidden", FIELD_COUNT, AT(tower.ffn_hidden), 1, LIMIT_WIDTH,
     .help = "inner width of its MLPs"},
    {"vision_heads", FIELD_COUNT, AT(tower.heads), 1, LIMIT_HEADS, .help = "its attention heads"},
    {"vision_gated_mlp", FIELD_SWITCH, AT(tower.gated_mlp), .help = "its MLPs are gated"},
    {"vision_patch_values", FIELD_COUNT, AT(tower.patch_values), 1, LIMIT_WIDTH, "768",
     "colours x pixels x frames of a patch"},
    {"vision_positions", FIELD_COUNT, AT(tower.positions), 0, LIMIT_WIDTH,
     .help = "rows of its learned position table"},
    {"vision_token_patches", FIELD_COUNT, AT(tower.token_patches), 1, 4096, "1",
     "patches that merge into one token"},
    {"vision_image_tokens", FIELD_COUNT, AT(tower.image_tokens), 0, LIMIT_WIDTH,
     .help = "tokens of an image; 0 where a sequence has one image of any size"},
    {"vision_window_patches", FIELD_COUNT, AT(tower.window_patches), 0, LIMIT_WIDTH,
     .help = "patches that its attention spans; 0 for the whole image"},
    {"vision_full_layers", FIELD_COUNT, AT(tower.full_layers), 0, LIMIT_LAYERS,
     .help = "layers that span the whole image even so"},
    {"vision_mergers", FIELD_COUNT, AT(tower.mergers), 1, 64, "1",
     "MLPs from its patches to the model's tokens"},
    {"vision_merger_input", FIELD_COUNT, AT(tower.merger_input), 1, LIMIT_WIDTH,
     .help = "width that one takes; by default, vision_hidden"},
    {"vision_merger_hidden", FIELD_COUNT, AT(tower.merger_hidden[0]), 0, LIMIT_WIDTH,
     .help = "its first inner width; 0 for none"},
    {"vision_merger_hidden_2", FIELD_COUNT, AT(tower.merger_hidden[1]), 0, LIMIT_WIDTH,
     .help = "its second; 0 for none"},
    {0},
};

static void append_table(GArray *all, const Field *fields)
{
    for (const Field *field = fields; field && field->name; field++)
        g_array_append_vals(all, field, 1);
}

/* The kinds whose keys the given kinds read. */
static uint32_t key_owners(uint32_t kinds)
{
    uint32_t owners = kinds;
    for (KindId id = 0; id < KIND_COUNT; id++)
        if (kinds & 1U << id)
            owners |= layer_kinds[id]->borrows_keys_of;
    return owners;
}

static Field *table_of(uint32_t kinds, bool has_tower)
{
    GArray *all = g_array_new(TRUE, FALSE, sizeof(Field));
    append_table(all, model_fields);
    for (KindId id = 0; id < KIND_COUNT; id++)
        if (key_owners(kinds) & 1U << id)
            append_table(all, layer_kinds[id]->keys);
    append_table(all, has_tower ? tower_fields : NULL);
    return (void *)g_array_free(all, FALSE);
}

static void *make_whole_table(G_GNUC_UNUSED void *unused)
{
    return table_of(UINT32_MAX, true);
}

const Field *shape_fields(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_whole_table, NULL);
}

Field *shape_fields_in_use(const ModelShape *shape)
{
    return table_of(shape->list.used_kinds, shape->tower.layers > 0);
}

void shape_init(ModelShape *shape, const char *name)
{
    memset(shape, 0, sizeof *shape);
    fields_init(shape_fields(), shape);
    g_strlcpy(shape->name, name, sizeof shape->name);
}

static uint32_t count_in(const Field *field, const ModelShape *shape)
{
    const void *value = field_value(field, shape);
    if (field->type == FIELD_SWITCH)
        return *(const bool *)value;
    return field->type == FIELD_CHOICE ? (uint32_t)MAX(*(const int *)value, 0)
                                       : *(const uint32_t *)value;
}

uint32_t shape_count(const ModelShape *shape, const char *key)
{
    return count_in(fields_find(shape_fields(), key), shape);
}

static bool require(const ModelShape *shape, const char *const *keys, GError **error)
{
    for (const char *const *key = keys; *key; key++)
        if (shape_count(shape, *key) == 0)
            return fail(error, ERROR_INPUT, "the model has no %s; expected a value above 0 (%s)",
                        *key, fields_find(shape_fields(), *key)->help);
    return true;
}

/* Gives `fields` their defaults. Unless it is lenient, it fails where that changes one. */
static bool drop_keys(ModelShape *shape, const Field *fields, bool is_lenient, GError **error)
{
    for (const Field *field = fields; field && field->name; field++) {
        uint32_t given = count_in(field, shape);
        fields_init((const Field[]){*field, {0}}, shape);
        if (!is_lenient && given != count_in(field, shape))
            return fail(error, ERROR_INPUT,
                        "no layer of the model reads %s; expected %s, or no such key", field->name,
                        fields == tower_fields ? "vision_layers too"
                                               : "a layer_pattern with such layers");
    }
    return true;
}

/* These keys choose the kinds where there is no pattern, so they must not gainsay one. */
static bool settle_choosing_keys(ModelShape *shape, bool is_lenient, GError **error)
{
    uint32_t used = shape->list.used_kinds;
    bool has_experts = used & (1U << KIND_EXPERTS | 1U << KIND_SHARED_EXPERTS);
    bool has_latent = key_owners(used) & 1U << KIND_LATENT;
    uint32_t leading = has_experts ? layer_pattern_leading_dense(shape) : 0;
    const char *idle =
        !has_experts && shape->experts > 0                                     ? "experts"
        : !has_latent && shape->kv_lora_rank > 0                               ? "kv_lora_rank"
        : has_experts && shape->dense_layers && shape->dense_layers != leading ? "dense_layers"
        : has_experts && shape->shared_ffn_hidden && !(used & 1U << KIND_SHARED_EXPERTS)
            ? "shared_ffn_hidden"
            : NULL;
    if (idle && !is_lenient)
        return fail(error, ERROR_INPUT,
                    "%s is %u, which layer_pattern gainsays; expected one of them", idle,
                    shape_count(shape, idle));
    if (has_experts)
        shape->dense_layers = leading;
    else if (is_lenient)
        shape->experts = shape->top_k = shape->expert_ffn_hidden = shape->shared_ffn_hidden = 0;
    if (!has_latent && is_lenient)
        shape->kv_lora_rank = shape->q_lora_rank = shape->rope_head_dim = 0;
    if (!has_latent && (shape->q_lora_rank > 0 || shape->rope_head_dim > 0))
        return fail(error, ERROR_INPUT,
                    "q_lora_rank and rope_head_dim belong to MLA; expected a kv_lora_rank too");
    return true;
}

static bool settle_tower(ModelShape *shape, bool is_lenient, GError **error)
{
    static const char *const required[] = {"vision_hidden", "vision_ffn_hidden", "vision_heads",
                                           NULL};
    Tower *tower = &shape->tower;
    if (tower->layers == 0)
        return drop_keys(shape, tower_fields, is_lenient, error);
    tower->merger_input = tower->merger_input ? tower->merger_input : tower->hidden;
    tower->full_layers = MIN(tower->full_layers, tower->layers);
    return require(shape, required, error);
}

static bool settle(ModelShape *shape, bool is_lenient, GError **error)
{
    if (!require(shape, (const char *const[]){"layers", "hidden", "vocab", NULL}, error) ||
        !layer_pattern_expand(shape, error) || !settle_choosing_keys(shape, is_lenient, error))
        return false;
    uint32_t owners = key_owners(shape->list.used_kinds);
    for (KindId id = 0; id < KIND_COUNT; id++) {
        const LayerKind *kind = layer_kinds[id];
        if (!(owners & 1U << id) ? !drop_keys(shape, kind->keys, is_lenient, error)
                                 : !require(shape, kind->required, error) ||
                                       (kind->settle && !kind->settle(shape, error)))
            return false;
    }
    return settle_tower(shape, is_lenient, error);
}

bool shape_settle(ModelShape *shape, GError **error)
{
    return settle(shape, false, error);
}

bool shape_settle_leniently(ModelShape *shape, GError **error)
{
    return settle(shape, true, error);
}
