#include "launch/megatron/vocabulary.h"

#include <string.h>

#include "base/names.h"

enum { MOST_EXPANDED = 100000, DEEPEST = 8 };

/* An argument, and its name as a flag, in an older release or in a fork. */
static const char *const other_names[][2] = {
    {"num_layers", "encoder_num_layers"},
    {"seq_length", "encoder_seq_length"},
    {"micro_batch_size", "batch_size"},
    {"tensor_model_parallel_size", "model_parallel_size"},
    {"virtual_pipeline_model_parallel_size", "num_virtual_stages_per_pipeline_rank"},
    {"decoder_first_pipeline_num_layers", "num_layers_in_first_pipeline_stage"},
    {"decoder_last_pipeline_num_layers", "num_layers_in_last_pipeline_stage"},
    {"expert_model_parallel_size", "moe_expert_parallel_size"},
    {"num_experts", "num_moe_experts"},
    {"moe_router_topk", "topk"},
    {"hybrid_layer_pattern", "hybrid_override_pattern"},
    {"experimental_attention_variant", "linear_attention_type"},
    {"fp8", "fp8_format"},
    {"fp4", "fp4_format"},
    {"use_megatron_fsdp", "use_custom_fsdp"},
    {"recompute_method", "activations_checkpoint_method"},
    {"recompute_num_layers", "activations_checkpoint_num_layers"},
    {"recompute_num_layers", "checkpoint_num_layers"},
    {"cuda_graph_modules", "cuda_graph_scope"},
    {"microbatch_group_size_per_vp_stage", "microbatch_group_size_per_virtual_pipeline_stage"},
};

/* A switch, and the flag that turns it off, where that is not --no-NAME or --disable-NAME. */
static const char *const opposites[][2] = {
    {"add_bias_linear", "disable_bias_linear"},
    {"add_position_embedding", "no_position_embedding"},
    {"overlap_p2p_comm", "no_overlap_p2p_communication"},
    {"apply_rope_fusion", "no_rope_fusion"},
    {"use_mamba_mem_eff_path", "disable_mamba_mem_eff_path"},
    {"should_pad_vocab", "no_pad_vocab_size"},
    {"should_pad_vocab", "disable_pad_vocab_size"},
};

/* Marks it as read, but not as the latest. */
static bool has_value(Translation *from, const char *key)
{
    Setting *setting = settings_find(from->settings, key);
    if (!setting)
        return false;
    setting->was_read = true;
    return setting->is_unknown || (setting->text && !g_str_equal(setting->text, "None"));
}

const char *megatron_key(Translation *from, const char *name)
{
    const char *key = has_value(from, name) ? name : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
        if (g_str_equal(name, other_names[i][0]) && has_value(from, other_names[i][1]) && !key)
            key = other_names[i][1];
    return key ? key : name;
}

const char *megatron_text(Translation *from, const char *name)
{
    const char *text = given_text(from, megatron_key(from, name));
    return text && *text && !names_match(text, "false") ? text : NULL;
}

uint64_t megatron_count(Translation *from, const char *name, uint64_t fallback)
{
    return given_count(from, megatron_key(from, name), fallback);
}

/* The flag that is given and turns the switch off, or NULL. */
static const Setting *find_opposite(Translation *from, const char *name)
{
    g_autofree char *no = g_strconcat("no_", name, NULL);
    g_autofree char *disable = g_strconcat("disable_", name, NULL);
    const char *found = given_switch(from, no, false) ? no : NULL;
    found = given_switch(from, disable, false) ? disable : found;
    for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++)
        if (g_str_equal(name, opposites[i][0]) && given_switch(from, opposites[i][1], false))
            found = opposites[i][1];
    return found ? settings_find(from->settings, found) : NULL;
}

bool megatron_is_on(Translation *from, const char *name, bool fallback)
{
    bool is_on = given_switch(from, megatron_key(from, name), fallback);
    return !find_opposite(from, name) && is_on;
}

bool megatron_is(Translation *from, const char *name, const char *words)
{
    const char *text = megatron_text(from, name);
    if (!text)
        return false;
    const char *dot = g_ascii_isalpha(*text) ? strrchr(text, '.') : NULL;
    g_auto(GStrv) wanted = g_strsplit(words, "|", -1);
    return names_find((const char *const *)wanted, dot ? dot + 1 : text) >= 0;
}

void megatron_state_off(Translation *from, const char *name)
{
    const Setting *opposite = find_opposite(from, name);
    g_autofree char *flag = g_strdelimit(g_strconcat("--", name, NULL), "_", '-');
    if (opposite)
        state_not_modelled(from, opposite->key);
    else
        notes_add(from->job->not_modelled, "%s off",
                  from->settings->syntax == SYNTAX_FLAGS ? flag : name);
}

bool megatron_is_legacy(Translation *from)
{
    /* Megatron Core has never had these. */
    static const char *const signs[] = {"deepspeed", "deepspeed_config", "DDP_impl",
                                        "checkpoint_num_layers", "activations_checkpoint_method"};
    bool has_sign = megatron_is_on(from, "checkpoint_activations", false);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        has_sign |= has_value(from, signs[i]);
    return megatron_is_on(from, "use_legacy_models",
                          !megatron_is_on(from, "use_mcore_models", !has_sign));
}

/* Repeats the text from `item` on. Returns what follows the count at `at`, or NULL. */
static const char *repeat(GString *text, size_t item, const char *at)
{
    char *end = NULL;
    at += strspn(at, " ,");
    uint64_t times = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &end, 10) : UINT64_MAX;
    if (times > MOST_EXPANDED || item + (text->len - item) * times > MOST_EXPANDED)
        return NULL;
    if (times == 1)
        return end;
    g_autofree char *repeated = g_strdup(text->str + item);
    for (g_string_truncate(text, item); times > 0 && *repeated; times--)
        g_string_append(text, repeated);
    return end;
}

char *megatron_expand(const char *pattern)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t opened[DEEPEST];
    size_t depth = 0;
    size_t item = 0; /* where the last character or group starts */
    size_t written = 0;
    for (const char *at = pattern; *at;) {
        char character = *at++;
        if (character == '(' || character == '[') {
            if (depth == DEEPEST)
                return NULL;
            opened[depth++] = item = text->len;
        } else if (character == ')' || character == ']') {
            if (depth == 0)
                return NULL;
            item = opened[--depth];
        } else if (character == '*') {
            at = repeat(text, item, at);
            written += text->len - item;
            if (!at || written > (size_t)DEEPEST * MOST_EXPANDED)
                return NULL;
        } else if (g_ascii_isalnum(character) || character == '|') {
            item = text->len;
            g_string_append_c(text, character);
        }
    }
    return depth == 0 ? g_strdup(text->str) : NULL;
}
