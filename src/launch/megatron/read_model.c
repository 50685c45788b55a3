/* From Megatron's arguments to the keys of a model file. */
#include <string.h>

#include "base/number.h"
#include "launch/megatron/vocabulary.h"
#include "model/layer_pattern.h"
#include "model/shape_keys.h"

enum { GATED_MULTIPLE = 64, MAMBA_EXPANSION = 2, MAMBA_HEAD_DIM = 64 };

/* An argument that is a key of the model as it stands, if the model has layers of those kinds. */
static const struct {
    const char *kinds;
    const char *argument;
    const char *key;
    const char *fallback;
} copied[] = {
    {"AW", "kv_channels", "head_dim"},
    {"LI", "q_lora_rank", "q_lora_rank"},
    {"LI", "kv_lora_rank", "kv_lora_rank", "32"},
    {"LI", "qk_head_dim", "head_dim", "128"},
    {"LI", "qk_pos_emb_head_dim", "rope_head_dim", "64"},
    {"LI", "v_head_dim", "v_head_dim", "128"},
    {"I", "dsa_indexer_n_heads", "index_heads"},
    {"I", "dsa_indexer_head_dim", "index_head_dim"},
    {"I", "dsa_indexer_topk", "index_top_k"},
    {"G", "linear_num_key_heads", "delta_key_heads", "16"},
    {"G", "linear_num_value_heads", "delta_value_heads", "32"},
    {"G", "linear_key_head_dim", "delta_key_dim"},
    {"G", "linear_value_head_dim", "delta_value_dim"},
    {"G", "linear_conv_kernel_dim", "delta_taps"},
    {"M", "mamba_state_dim", "mamba_state"},
    {"M", "mamba_num_groups", "mamba_groups"},
    {"ES", "moe_ffn_hidden_size", "expert_ffn_hidden"},
    {"ES", "moe_latent_size", "expert_latent"},
    {"S", "moe_shared_expert_intermediate_size", "shared_ffn_hidden"},
};

static bool has_kind(const MegatronLayers *layers, const char *kinds)
{
    return strpbrk(layers->mixers->str, kinds) || strpbrk(layers->mlps->str, kinds);
}

static void state_if(Translation *from, const char *name, bool is_on)
{
    if (is_on)
        state_switch(from, name, true);
}

static void describe_mlp(Translation *from)
{
    bool is_swiglu = megatron_is_on(from, "swiglu", false);
    bool is_gated = megatron_is_on(from, "quick_geglu", false);
    is_gated |= megatron_is_on(from, "gated_linear_unit", false);
    is_gated |= megatron_text(from, "glu_activation") != NULL;
    state_switch(from, "gated_mlp", is_swiglu || is_gated);
    uint64_t plain = UINT64_C(4) * stated_job_count(from->job, "hidden", 0);
    if (plain > 0 && !ini_find(from->job->values, "ffn_hidden"))
        state_count(from, "ffn_hidden",
                    is_swiglu ? plain * 2 / 3 / GATED_MULTIPLE * GATED_MULTIPLE : plain);
}

static void describe_biases(Translation *from, const MegatronLayers *layers)
{
    bool has_all = megatron_is_on(from, "add_bias_linear", true);
    bool norms_have_them = !megatron_is(from, "normalization", "RMSNorm");
    bool is_by_matrix = has_all && !norms_have_them;
    state_switch(from, "biases", has_all && norms_have_them);
    state_if(from, "qkv_bias", megatron_is_on(from, "add_qkv_bias", false) || is_by_matrix);
    state_if(from, "output_bias", is_by_matrix);
    state_if(from, "mlp_bias", is_by_matrix && has_kind(layers, "DS"));
    if (!has_kind(layers, "ES"))
        return;
    state_if(from, "expert_bias", is_by_matrix);
    state_if(from, "router_bias",
             megatron_is_on(from, "moe_router_enable_expert_bias", false) || is_by_matrix);
}

static void describe_window(Translation *from)
{
    /* The tokens to the left and to the right, without the query's own. */
    const char *text = megatron_text(from, "window_size");
    g_autofree char *left = g_strndup(text, strcspn(text, ", "));
    uint64_t tokens = 0;
    if (number_parse_whole(left, UINT32_MAX, &tokens) != NUMBER_OK)
        translation_fail(from, "cannot use '%.40s'; expected two counts, such as 127,0", text);
    state_count(from, "window", tokens + 1);
}

static void describe_attention(Translation *from)
{
    if (megatron_is_on(from, "group_query_attention", false))
        state_copy(from, "num_query_groups", "kv_heads", "1");
    state_copy(from, "num_key_value_heads", "kv_heads", NULL);
    bool has_weights = megatron_is_on(from, "qk_layernorm", false);
    bool is_weightless = megatron_is_on(from, "qk_l2_norm", false);
    state_switch(from, "qk_norm", has_weights || is_weightless);
    if (is_weightless)
        state_text(from, "qk_norm_kind", "weightless");
    state_if(from, "attention_gate", megatron_is_on(from, "attention_output_gate", false));
    state_if(from, "attention_sinks", megatron_is(from, "softmax_type", "learnable"));
}

static void describe_mamba(Translation *from)
{
    uint64_t head_dim = MAX(megatron_count(from, "mamba_head_dim", MAMBA_HEAD_DIM), 1);
    uint64_t width = (uint64_t)MAMBA_EXPANSION * stated_job_count(from->job, "hidden", 0);
    uint64_t heads = megatron_count(from, "mamba_num_heads", width / head_dim);
    if (heads == 0)
        return;
    state_count(from, "mamba_heads", heads);
    state_count(from, "mamba_width", heads * head_dim);
}

static void describe_experts(Translation *from, const MegatronLayers *layers)
{
    state_count(from, "experts", megatron_experts(from));
    state_copy(from, megatron_key(from, "moe_router_topk"), "top_k",
               megatron_is_on(from, "deepspeed", false) ? "1" : "2");
    const char *dense_width = stated_job_text(from->job, "ffn_hidden");
    if (dense_width && !ini_find(from->job->values, "expert_ffn_hidden"))
        state_text(from, "expert_ffn_hidden", dense_width);
    state_if(from, "shared_gate",
             has_kind(layers, "S") && megatron_is_on(from, "moe_shared_expert_gate", false));
    if (megatron_count(from, "moe_router_group_topk", 0) > 0) {
        state_copy(from, "moe_router_num_groups", "expert_groups", NULL);
        state_copy(from, "moe_router_group_topk", "top_groups", NULL);
    }
}

static void describe_pattern(Translation *from, const MegatronLayers *layers)
{
    ModelShape shape;
    shape_init(&shape, "");
    shape.layers = (uint32_t)layers->mixers->len;
    shape.experts = has_kind(layers, "ES");
    shape.shared_ffn_hidden = has_kind(layers, "S");
    shape.kv_lora_rank = has_kind(layers, "LI");
    g_autoptr(GError) error = NULL;
    if (!layer_pattern_set(&shape, layers->mixers->str, layers->mlps->str, &error))
        translation_fail(from, "%s", error->message);
    if (*shape.layer_pattern)
        state_text(from, "layer_pattern", shape.layer_pattern);
    else if (shape.dense_layers > 0)
        state_count(from, "dense_layers", shape.dense_layers);
}

/* Some values move the cost too little to refuse a script that leaves them to its caller. */
static bool is_unknown(const Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, key);
    return setting && setting->is_unknown;
}

static void describe_embeddings(Translation *from)
{
    state_switch(from, "tied_embeddings",
                 !megatron_is_on(from, "untie_embeddings_and_output_weights", false));
    const char *kind = "position_embedding_type";
    bool is_learned =
        !megatron_text(from, kind) || megatron_is(from, kind, "learned_absolute|absolute");
    is_learned &= !megatron_is_on(from, "use_rotary_position_embeddings", false);
    if (megatron_is_on(from, "add_position_embedding", true) && is_learned &&
        !is_unknown(from, "max_position_embeddings"))
        state_copy(from, "max_position_embeddings", "positions", NULL);
}

static void describe_vocab(Translation *from)
{
    state_copy(from, "vocab_size", "vocab", NULL);
    if (is_unknown(from, "padded_vocab_size") || megatron_text(from, "padded_vocab_size"))
        state_copy(from, "padded_vocab_size", "vocab", NULL);
    else if (megatron_is_on(from, "should_pad_vocab", true))
        state_copy(from, "make_vocab_size_divisible_by", STATED_VOCAB_MULTIPLE, "128");
}

void megatron_state_model(Translation *from, const MegatronLayers *layers)
{
    state_copy(from, "hidden_size", "hidden", NULL);
    if (!ini_find(from->job->values, "layers") || !ini_find(from->job->values, "hidden"))
        return;
    state_copy(from, "num_attention_heads", "heads", NULL);
    state_copy(from, "ffn_hidden_size", "ffn_hidden", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        if (has_kind(layers, copied[i].kinds))
            state_copy(from, copied[i].argument, copied[i].key, copied[i].fallback);
    describe_mlp(from);
    describe_biases(from, layers);
    if (has_kind(layers, "AW"))
        describe_attention(from);
    if (has_kind(layers, "W"))
        describe_window(from);
    if (has_kind(layers, "M"))
        describe_mamba(from);
    if (has_kind(layers, "ES"))
        describe_experts(from, layers);
    if (layers->mixers->len > 0 && !from->error)
        describe_pattern(from, layers);
    describe_embeddings(from);
    describe_vocab(from);
    if (is_unknown(from, "hidden_dropout")) {
        state_not_modelled(from, "hidden_dropout");
        return;
    }
    const char *dropout = megatron_text(from, "hidden_dropout");
    state_switch(from, "dropout", !dropout || g_ascii_strtod(dropout, NULL) > 0);
}
