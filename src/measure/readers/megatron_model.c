#include <math.h>
#include <string.h>

#include "measure/readers/megatron_job.h"
#include "model/census.h"
#include "model/shape_keys.h"

enum { VOCAB_MULTIPLE = 128, GATED_MULTIPLE = 64 };

void megatron_copy(const Arguments *arguments, const char *const (*pairs)[2], Ini *job)
{
    for (; (*pairs)[0]; pairs++) {
        const Argument *argument = arguments_find(arguments, (*pairs)[0]);
        if (argument)
            ini_set(job, (*pairs)[1], argument->text, argument->line);
    }
}

static void set_count(Ini *job, const char *key, uint64_t count)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    if (count > 0)
        ini_set(job, key, text, 1);
}

static void set_switch(Ini *job, const char *key, bool is_on)
{
    ini_set(job, key, is_on ? "yes" : "no", 1);
}

static uint64_t ffn_hidden(const Arguments *arguments)
{
    uint64_t stated = arguments_count(arguments, "ffn_hidden_size");
    uint64_t plain = UINT64_C(4) * arguments_count(arguments, "hidden_size");
    if (stated > 0 || !arguments_is_on(arguments, "swiglu"))
        return stated ? stated : plain;
    return plain * 2 / 3 / GATED_MULTIPLE * GATED_MULTIPLE;
}

static void describe_attention(const Arguments *arguments, Ini *job)
{
    static const char *const plain[][2] = {{"kv_channels", "head_dim"}, {NULL}};
    static const char *const grouped[][2] = {{"num_query_groups", "kv_heads"}, {NULL}};
    static const char *const latent[][2] = {{"q_lora_rank", "q_lora_rank"},
                                            {"kv_lora_rank", "kv_lora_rank"},
                                            {"qk_head_dim", "head_dim"},
                                            {"v_head_dim", "v_head_dim"},
                                            {"qk_pos_emb_head_dim", "rope_head_dim"},
                                            {NULL}};
    bool is_latent = arguments_is_on(arguments, "multi_latent_attention");
    megatron_copy(arguments, is_latent ? latent : plain, job);
    if (!is_latent && arguments_is_on(arguments, "group_query_attention"))
        megatron_copy(arguments, grouped, job);
    set_switch(job, "qk_norm", !is_latent && arguments_is_on(arguments, "qk_layernorm"));
}

static uint32_t count_dense_layers(const Arguments *arguments, const Ini *job, Notes *notes)
{
    uint32_t layers = arguments_count(arguments, "num_layers");
    uint32_t period = arguments_count(arguments, "moe_layer_freq");
    const Argument *list = arguments_find(arguments, "moe_layer_freq");
    g_autofree char *kinds = list && period == 0 ? arguments_expand(list->text) : NULL;
    uint32_t dense = period > 1 && layers > 0 ? layers - ((layers - 1) / period + 1) : 0;
    for (const char *kind = kinds; kind && *kind; kind++)
        dense += *kind == '0';
    if (dense > (kinds ? strspn(kinds, "0") : 0))
        notes_add(notes, "%s: the dense layers lie between the experts', but are simulated first",
                  job->source);
    return dense;
}

static void describe_experts(const Arguments *arguments, Ini *job, Notes *notes)
{
    static const char *const keys[][2] = {
        {"num_experts", "experts"},
        {"moe_router_topk", "top_k"},
        {"moe_ffn_hidden_size", "expert_ffn_hidden"},
        {"moe_shared_expert_intermediate_size", "shared_ffn_hidden"},
        {NULL}};
    set_count(job, "top_k", 2);
    set_count(job, "expert_ffn_hidden", ffn_hidden(arguments));
    megatron_copy(arguments, keys, job);
    set_count(job, "dense_layers", count_dense_layers(arguments, job, notes));
}

/* Without TP and PP, the first rank holds all but the other ranks' experts. 0 where the count does
 * not come out as a padded vocabulary. */
static uint64_t vocab_from_parameters(const Arguments *arguments, const Ini *job, uint64_t multiple)
{
    const Argument *count = arguments_find(arguments, FIRST_RANK_PARAMETERS);
    if (!count || arguments_count(arguments, "tensor_model_parallel_size") > 1 ||
        arguments_count(arguments, "pipeline_model_parallel_size") > 1)
        return 0;
    ModelShape shape;
    shape_init(&shape, "");
    shape.vocab = 1;
    for (const Field *field = shape_fields(); field->name; field++) {
        const IniEntry *entry = ini_find(job, field->name);
        if (entry && !field_parse(field, &shape, entry->value, field->name, PLACE_CALL, NULL))
            return 0;
    }
    if (!shape_settle(&shape, NULL))
        return 0;
    double ep = MAX(arguments_count(arguments, "expert_model_parallel_size"), 1);
    Census census = census_of(&shape, NULL);
    double elsewhere = census.routed_parameters * (1 - 1 / ep);
    double rest = g_ascii_strtod(count->text, NULL) - (census.parameters - elsewhere);
    double vocab = 1 + rest / shape.hidden / (shape.tied_embeddings ? 1 : 2);
    double nearest = round(vocab / (double)multiple) * (double)multiple;
    return nearest > 0 && nearest <= UINT32_MAX && fabs(vocab - nearest) < 1 ? (uint64_t)nearest
                                                                             : 0;
}

static void describe_vocab(const Arguments *arguments, Ini *job, Notes *notes)
{
    uint64_t multiple = arguments_count(arguments, "make_vocab_size_divisible_by");
    multiple = (multiple ? multiple : VOCAB_MULTIPLE) *
               MAX(arguments_count(arguments, "tensor_model_parallel_size"), 1);
    uint64_t vocab = arguments_count(arguments, "padded_vocab_size");
    if (vocab == 0)
        vocab = (arguments_count(arguments, "vocab_size") + multiple - 1) / multiple * multiple;
    if (vocab == 0 && (vocab = vocab_from_parameters(arguments, job, multiple)) > 0)
        notes_add(notes,
                  "%s gives no vocabulary; its count of parameters implies %" G_GUINT64_FORMAT,
                  job->source, vocab);
    set_count(job, "vocab", vocab);
}

/* A learned position table is left out, as it is in the runs that the constants were fitted to. */
void megatron_describe_model(const Arguments *arguments, Ini *job, Notes *notes)
{
    static const char *const keys[][2] = {{"num_layers", "layers"},
                                          {"hidden_size", "hidden"},
                                          {"num_attention_heads", "heads"},
                                          {NULL}};
    if (!arguments_are_complete(arguments))
        return;
    megatron_copy(arguments, keys, job);
    set_count(job, "ffn_hidden", ffn_hidden(arguments));
    set_switch(job, "gated_mlp", arguments_is_on(arguments, "swiglu"));
    set_switch(job, "tied_embeddings",
               !arguments_is_on(arguments, "untie_embeddings_and_output_weights"));
    set_switch(job, "biases", !arguments_has(arguments, "add_bias_linear", "False"));
    describe_attention(arguments, job);
    if (arguments_count(arguments, "num_experts") > 1)
        describe_experts(arguments, job, notes);
    describe_vocab(arguments, job, notes);
    if (arguments_count(arguments, "mtp_num_layers") > 0)
        notes_add(notes, "%s: the multi-token layers are not simulated", job->source);
}
