#include "model/hf_config.h"

#include <string.h>

#include "base/json_text.h"
#include "base/names.h"
#include "model/shape_keys.h"

/* What an architecture fixes and its config.json does not say. */
typedef enum {
    GATED = 1,
    TIED = 2, /* unless the file says otherwise */
    BIASES = 4,
    QK_NORM = 8,
    POSITIONS = 16,
    EXPERTS = 32,
    LATENT = 64,
} Trait;

static const struct {
    const char *model_type;
    unsigned traits;
} architectures[] = {
    {"llama", GATED},
    {"mistral", GATED},
    {"qwen2", GATED},
    {"qwen3", GATED | QK_NORM},
    {"phi3", GATED},
    {"olmo2", GATED | QK_NORM},
    {"gemma", GATED | TIED},
    {"gemma2", GATED | TIED},
    {"mixtral", GATED | EXPERTS},
    {"qwen2_moe", GATED | EXPERTS},
    {"qwen3_moe", GATED | EXPERTS | QK_NORM},
    {"olmoe", GATED | EXPERTS | QK_NORM},
    {"deepseek_v2", GATED | EXPERTS | LATENT},
    {"deepseek_v3", GATED | EXPERTS | LATENT},
    {"kimi_k2", GATED | EXPERTS | LATENT},
    {"gpt2", TIED | BIASES | POSITIONS},
    {"gpt_neox", BIASES},
    {"bloom", TIED | BIASES},
};

/* A key of the shape, the keys that may hold it, and the traits that it belongs to. */
static const struct {
    const char *key;
    const char *sources[3];
    unsigned traits;
    bool is_required;
} mappings[] = {
    {"layers", {"num_hidden_layers", "n_layer"}, 0, true},
    {"hidden", {"hidden_size", "n_embd", "n_embed"}, 0, true},
    {"heads", {"num_attention_heads", "n_head"}, 0, true},
    {"vocab", {"vocab_size"}, 0, true},
    {"ffn_hidden", {"intermediate_size"}, GATED, true},
    {"ffn_hidden", {"intermediate_size", "n_inner"}, BIASES, false},
    {"kv_heads", {"num_key_value_heads"}, 0, false},
    {"head_dim", {"head_dim"}, 0, false},
    {"tied_embeddings", {"tie_word_embeddings"}, 0, false},
    {"positions", {"n_positions"}, POSITIONS, true},
    {"experts", {"n_routed_experts", "num_local_experts", "num_experts"}, EXPERTS, true},
    {"top_k", {"num_experts_per_tok"}, EXPERTS, true},
    {"expert_ffn_hidden", {"moe_intermediate_size", "intermediate_size"}, EXPERTS, true},
    {"shared_ffn_hidden", {"shared_expert_intermediate_size"}, EXPERTS, false},
    {"dense_layers", {"first_k_dense_replace"}, EXPERTS, false},
    {"kv_lora_rank", {"kv_lora_rank"}, LATENT, true},
    {"q_lora_rank", {"q_lora_rank"}, LATENT, false},
    {"head_dim", {"qk_nope_head_dim"}, LATENT, true},
    {"rope_head_dim", {"qk_rope_head_dim"}, LATENT, true},
    {"v_head_dim", {"v_head_dim"}, LATENT, true},
};

/* NULL where it is absent or null. */
static json_object *member(const JsonText *config, const char *key)
{
    return key ? json_object_object_get(config->root, key) : NULL;
}

static bool find_traits(const JsonText *config, unsigned *traits, GError **error)
{
    const char *names[G_N_ELEMENTS(architectures) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        names[i] = architectures[i].model_type;
    const char *type = json_object_get_string(member(config, "model_type"));
    int found = type ? names_find(names, type) : -1;
    if (found >= 0) {
        *traits = architectures[found].traits;
        return true;
    }
    g_autofree char *known = names_join(names);
    g_autofree char *problem = type ? g_strdup_printf("the architecture '%.60s' is unknown", type)
                                    : g_strdup("there is no model_type");
    return fail_at(error, json_text_place(config, "model_type"),
                   "%s, so the kinds of attention and MLP are missing; expected %s, or a model "
                   "file such as `stepsim show llama3-8b` prints",
                   problem, known);
}

static bool apply_mappings(const JsonText *config, unsigned traits, ModelShape *shape,
                           GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++) {
        if ((mappings[i].traits & traits) != mappings[i].traits)
            continue;
        const char *source = NULL;
        for (size_t s = G_N_ELEMENTS(mappings[i].sources); s > 0; s--)
            if (member(config, mappings[i].sources[s - 1]))
                source = mappings[i].sources[s - 1];
        if (!source && mappings[i].is_required)
            return fail_at(error, ((Place){config->source, 1}),
                           "%s is missing; expected that key (%s)", mappings[i].sources[0],
                           fields_find(shape_fields(), mappings[i].key)->help);
        if (source && !field_parse(fields_find(shape_fields(), mappings[i].key), shape,
                                   json_object_get_string(member(config, source)), source,
                                   json_text_place(config, source), error))
            return false;
    }
    return true;
}

static bool count_shared_experts(const JsonText *config, ModelShape *shape, GError **error)
{
    static const Field count_field = {"n_shared_experts", FIELD_COUNT, 0, 0, 256};
    uint32_t count = 0;
    json_object *value = member(config, count_field.name);
    if (value && !field_parse(&count_field, &count, json_object_get_string(value), count_field.name,
                              json_text_place(config, count_field.name), error))
        return false;
    shape->shared_ffn_hidden += count * shape->expert_ffn_hidden;
    return true;
}

/* Keys that would change the layers in a way that a shape cannot hold. */
static bool check_expressible(const JsonText *config, unsigned traits, GError **error)
{
    static const struct {
        const char *key;
        const char *usual; /* NULL: it must be absent, unless the architecture has `trait` */
        unsigned trait;
    } keys[] = {
        {"decoder_sparse_step", "1"},   {"moe_layer_freq", "1"},
        {"mlp_only_layers", "[ ]"},     {"num_local_experts", NULL, EXPERTS},
        {"num_experts", NULL, EXPERTS}, {"n_routed_experts", NULL, EXPERTS},
        {"kv_lora_rank", NULL, LATENT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = json_object_get_string(member(config, keys[i].key));
        if (value && !(traits & keys[i].trait) && g_strcmp0(value, keys[i].usual) != 0)
            return fail_at(
                error, json_text_place(config, keys[i].key),
                "%s is %.40s, which stepsim cannot model for this model_type; expected %s",
                keys[i].key, value, keys[i].usual ? keys[i].usual : "no such key");
    }
    return true;
}

static void note_left_out(const JsonText *config, Notes *notes)
{
    if (json_object_get_int(member(config, "num_nextn_predict_layers")) > 0)
        notes_add(notes, "the multi-token prediction layer is left out");
    json_object *is_used = member(config, "use_sliding_window");
    if (member(config, "sliding_window") && (!is_used || json_object_get_boolean(is_used)))
        notes_add(notes, "the sliding window is taken as full causal attention, which overstates "
                         "the time of longer sequences");
}

/* A config.json is named after its folder. */
static void name_after_file(const char *path, ModelShape *shape)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *folder_name = g_path_get_basename(folder);
    bool takes_folder = g_str_equal(name, "config.json") && folder_name[0] != '.';
    if (g_str_has_suffix(name, ".json"))
        name[strlen(name) - strlen(".json")] = '\0';
    g_strlcpy(shape->name, takes_folder ? folder_name : name, sizeof shape->name);
}

bool hf_config_read(TextReader *reader, Notes *notes, ModelShape *shape, GError **error)
{
    g_autoptr(JsonText) config = json_text_read(reader, error);
    unsigned traits = 0;
    if (!config || !find_traits(config, &traits, error))
        return false;
    shape_init(shape, "");
    shape->gated_mlp = traits & GATED;
    shape->tied_embeddings = traits & TIED;
    shape->biases = traits & BIASES;
    shape->qk_norm = traits & QK_NORM;
    name_after_file(config->source, shape);
    if (!check_expressible(config, traits, error) ||
        !apply_mappings(config, traits, shape, error) ||
        !count_shared_experts(config, shape, error))
        return false;
    /* Architectures with a plain MLP define it as four times as wide where they do not say. */
    if (shape->ffn_hidden == 0)
        shape->ffn_hidden = 4 * shape->hidden;
    note_left_out(config, notes);
    if (shape_settle(shape, error))
        return true;
    error_locate(error, (Place){config->source, 1});
    return false;
}
