#include "launch/megatron/write_model.h"

#include <string.h>

#include "launch/launcher.h"
#include "launch/megatron/arguments.h"
#include "launch/megatron/names.h"
#include "model/layer_pattern.h"
#include "model/layers/kind.h"
#include "model/layers/layer.h"
#include "model/shape_keys.h"
#include "model/split.h"

/* A kind that is not named here gets an objection, and so does any new one. */
#define KNOWN_MIXERS "AWLIRGM-"
#define KNOWN_MLPS "DES-"
#define KEY(name) shape_count(shape, name)

enum { MAMBA_TAPS = 4 };

/* A letter for each layer. */
typedef struct {
    char *mixers;
    const char *mlps;
} Letters;

static Letters letters_of(const ModelShape *shape)
{
    char *text = layer_pattern_spell_out(shape);
    text[shape->layers] = '\0';
    return (Letters){text, text + shape->layers + 1};
}

static void letters_clear(Letters *letters)
{
    g_free(letters->mixers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Letters, letters_clear)

static bool has_any(const char *letters, const char *kinds)
{
    return strpbrk(letters, kinds) != NULL;
}

static bool has_only(const char *letters, const char *kinds)
{
    return letters[strspn(letters, kinds)] == '\0';
}

/* Megatron's other model, in which each mixer and each MLP is a layer. */
static bool is_hybrid(Letters letters)
{
    return has_any(letters.mixers, "M-") || has_any(letters.mlps, "-");
}

/* One switch gives every matrix a bias, and another only those of queries, keys and values. */
static bool has_all_biases(const ModelShape *shape, Letters letters)
{
    return shape->biases || (shape->qkv_bias && shape->output_bias &&
                             (shape->mlp_bias || !has_any(letters.mlps, "DS")) &&
                             (shape->experts == 0 || (KEY("expert_bias") && KEY("router_bias"))));
}

static bool has_qk_norm(const ModelShape *shape, const char *kind)
{
    g_autofree char *own = field_format(fields_find(shape_fields(), "qk_norm_kind"), shape);
    return shape->qk_norm && g_str_equal(own, kind);
}

/* An offset and a period from which the layers with an indexer follow. */
typedef struct {
    uint32_t offset;
    uint32_t period;
} IndexRule;

/* Its period is 0 where no rule gives them. */
static IndexRule index_rule_of(const char *mixers)
{
    uint32_t offset = (uint32_t)strspn(mixers, "I");
    IndexRule rule = {offset, (uint32_t)strspn(mixers + offset, "R") + 1};
    for (uint32_t i = offset; mixers[i]; i++)
        if (offset == 0 || (mixers[i] == 'I') != ((i + 1 - offset) % rule.period == 0))
            return (IndexRule){0};
    return rule;
}

static const char *object_to_mixers(const ModelShape *shape, Letters letters)
{
    const char *mixers = letters.mixers;
    bool is_sparse = has_any(mixers, "IR");
    return first_objection((const Objection[]){
        {has_any(mixers, "CKP"),
         "Megatron has no chunked attention, Kimi's linear attention, or Mamba beside attention"},
        {!has_only(mixers, KNOWN_MIXERS), "Megatron has no such mixer"},
        {(has_any(mixers, "L") && !has_only(mixers, "L")) || (is_sparse && !has_only(mixers, "IR")),
         "Megatron does not mix latent or sparse attention with other mixers"},
        {is_sparse && index_rule_of(mixers).period == 0,
         "Megatron's indexers come at a fixed period"},
        {is_hybrid(letters) && !has_only(mixers, "MA-"),
         "Megatron's hybrid model takes only Mamba and full attention as mixers"},
        {has_any(mixers, "M") &&
             (KEY("mamba_taps") != MAMBA_TAPS || !KEY("mamba_norm") || !KEY("mamba_conv_bias") ||
              KEY("mamba_bias") || KEY("mamba_width") % KEY("mamba_heads") != 0),
         "Megatron's Mamba has whole heads, a norm, four taps with a bias, and no other bias"},
        {(KEY("window_kv_heads") && KEY("window_kv_heads") != shape->kv_heads) ||
             (KEY("window_head_dim") && KEY("window_head_dim") != shape->head_dim) ||
             (KEY("window_sinks") && !KEY("attention_sinks")),
         "Megatron's window layers have the heads and sinks of the others"},
        {KEY("keys_are_values") || (has_any(mixers, "AW") && shape->v_head_dim != shape->head_dim),
         "Megatron's values have a matrix of their own, as wide as that of the keys"},
        {has_qk_norm(shape, "all-heads"), "Megatron normalises each head by itself"},
        {0},
    });
}

const char *megatron_model_objection(const Training *training)
{
    const ModelShape *shape = &training->shape;
    const LayerList *list = &shape->list;
    g_auto(Letters) letters = letters_of(shape);
    const char *objection = object_to_mixers(shape, letters);
    bool has_all = has_all_biases(shape, letters);
    return objection ? objection
                     : first_objection((const Objection[]){
                           {!has_only(letters.mlps, KNOWN_MLPS), "Megatron has no such MLP"},
                           {has_any(letters.mlps, "E") && has_any(letters.mlps, "S"),
                            "Megatron's layers with experts all have a shared MLP, or none has"},
                           {shape->post_norms || shape->parallel_block || KEY("expert_norms") > 0,
                            "Megatron's arguments give one norm before each mixer and each MLP, "
                            "and no other"},
                           {shape->capped_logits, "Megatron's arguments cannot cap the logits"},
                           {has_all ? has_any(letters.mixers, "MG")
                                    : shape->output_bias || shape->mlp_bias || KEY("expert_bias"),
                            "Megatron's biases are on all matrices, on none, or on queries, keys "
                            "and values"},
                           {training->recipe.mtp_layers > 0 && !is_hybrid(letters) &&
                                list->predicting != list->runs[list->run_count - 1].layer,
                            "Megatron's multi-token layer is like the model's last, which is not "
                            "full attention"},
                           {training->recipe.image_tokens > 0,
                            "Megatron's arguments cannot state a vision tower"},
                           {0},
                       });
}

/* A 1 for each layer of those kinds, as a list in Python: [0]*3+[1]*58, or ([1]*3+[0]*1)*12. */
static void add_flags(GString *out, const char *flag, const char *letters, const char *kinds)
{
    if (has_only(letters, kinds))
        return;
    g_autofree char *bits = g_strdup(letters);
    for (char *bit = bits; *bit; bit++)
        *bit = strchr(kinds, *bit) ? '1' : '0';
    size_t layers = strlen(bits);
    size_t period = 1;
    while (period < layers && (layers % period != 0 || !g_str_has_prefix(bits, bits + period)))
        period++;
    bits[period] = '\0';
    g_string_append_printf(out, " --%s '%s", flag, period < layers ? "(" : "");
    for (size_t i = 0, run = 0; i < period; i += run) {
        run = strspn(bits + i, bits[i] == '1' ? "1" : "0");
        g_string_append_printf(out, "%s[%c]*%zu", i > 0 ? "+" : "", bits[i], run);
    }
    if (period < layers)
        g_string_append_printf(out, ")*%zu", layers / period);
    g_string_append_c(out, '\'');
}

static void add_latent_attention(GString *out, const ModelShape *shape, const char *mixers)
{
    add_if(out, true, "qk-layernorm --multi-latent-attention");
    add_count(out, "q-lora-rank", shape->q_lora_rank, 0);
    add_count(out, "kv-lora-rank", shape->kv_lora_rank, 0);
    add_count(out, "qk-head-dim", shape->head_dim, 0);
    add_count(out, "qk-pos-emb-head-dim", shape->rope_head_dim, UINT32_MAX);
    add_count(out, "v-head-dim", shape->v_head_dim, 0);
    if (!has_any(mixers, "I"))
        return;
    add_if(out, true, "experimental-attention-variant dsa");
    add_count(out, "dsa-indexer-n-heads", KEY("index_heads"), 0);
    add_count(out, "dsa-indexer-head-dim", KEY("index_head_dim"), 0);
    add_count(out, "dsa-indexer-topk", KEY("index_top_k"), 0);
    IndexRule rule = index_rule_of(mixers);
    add_count(out, "dsa-indexer-topk-freq", rule.period, 1);
    add_count(out, "dsa-indexer-skip-topk-offset", rule.period > 1 ? rule.offset : 0, 0);
}

static void add_attention(GString *out, const ModelShape *shape, const char *mixers)
{
    add_if(out, has_qk_norm(shape, "head"), "qk-layernorm");
    add_if(out, has_qk_norm(shape, "weightless"), "qk-l2-norm");
    add_count(out, "kv-channels", shape->head_dim, shape->hidden / MAX(shape->heads, 1));
    add_if(out, shape->kv_heads != shape->heads, "group-query-attention");
    add_count(out, "num-query-groups", shape->kv_heads, shape->heads);
    add_if(out, KEY("attention_gate"), "attention-output-gate");
    add_if(out, KEY("attention_sinks"), "softmax-type learnable");
    if (!has_any(mixers, "W"))
        return;
    /* The tokens to the left and to the right, without the query's own. */
    g_string_append_printf(out, " --window-size %u,0", KEY("window") - 1);
    add_flags(out, "window-attn-skip-freq", mixers, "W");
}

static void add_delta_net(GString *out, const ModelShape *shape, const char *mixers)
{
    add_if(out, true, "experimental-attention-variant gated_delta_net");
    add_flags(out, "linear-attention-freq", mixers, "G");
    if (has_only(mixers, "G"))
        g_string_append_printf(out, " --linear-attention-freq '[1]*%u'", shape->layers);
    add_count(out, "linear-num-key-heads", KEY("delta_key_heads"), 0);
    add_count(out, "linear-num-value-heads", KEY("delta_value_heads"), 0);
    add_count(out, "linear-key-head-dim", KEY("delta_key_dim"), 0);
    add_count(out, "linear-value-head-dim", KEY("delta_value_dim"), 0);
    add_count(out, "linear-conv-kernel-dim", KEY("delta_taps"), 0);
}

static void add_mamba(GString *out, const ModelShape *shape)
{
    add_count(out, "mamba-num-heads", KEY("mamba_heads"), 0);
    add_count(out, "mamba-head-dim", KEY("mamba_width") / KEY("mamba_heads"), 0);
    add_count(out, "mamba-state-dim", KEY("mamba_state"), 0);
    add_count(out, "mamba-num-groups", KEY("mamba_groups"), 0);
}

static void add_experts(GString *out, const ModelShape *shape, Letters letters)
{
    add_count(out, "num-experts", shape->experts, 0);
    add_count(out, "moe-router-topk", shape->top_k, 0);
    add_count(out, "moe-ffn-hidden-size", shape->expert_ffn_hidden, shape->ffn_hidden);
    add_count(out, "moe-shared-expert-intermediate-size", shape->shared_ffn_hidden, 0);
    add_real(out, "moe-aux-loss-coeff", shape->numerics.balance_loss, "%g");
    add_if(out, KEY("shared_gate"), "moe-shared-expert-gate");
    add_count(out, "moe-latent-size", KEY("expert_latent"), 0);
    if (!is_hybrid(letters))
        add_flags(out, "moe-layer-freq", letters.mlps, "ES");
    if (KEY("top_groups") > 0 && KEY("top_groups") < KEY("expert_groups")) {
        add_count(out, "moe-router-num-groups", KEY("expert_groups"), 0);
        add_count(out, "moe-router-group-topk", KEY("top_groups"), 0);
    }
    add_if(out, KEY("router_bias") && !has_all_biases(shape, letters),
           "moe-router-enable-expert-bias --moe-router-score-function sigmoid");
}

static uint32_t count_sublayers(Letters letters)
{
    uint32_t count = 0;
    for (size_t i = 0; letters.mixers[i]; i++)
        count += letters.mixers[i] != '-' && letters.mlps[i] != '-' ? 2 : 1;
    return count;
}

static void add_mixers(GString *out, const ModelShape *shape, const char *mixers)
{
    /* It wants heads even of a model that has no attention. */
    add_count(out, "num-attention-heads",
              shape->heads ? shape->heads : MAX(KEY("mamba_heads"), MAX(KEY("delta_key_heads"), 1)),
              0);
    if (has_any(mixers, "LIR"))
        add_latent_attention(out, shape, mixers);
    if (has_any(mixers, "AW"))
        add_attention(out, shape, mixers);
    if (has_any(mixers, "G"))
        add_delta_net(out, shape, mixers);
    if (has_any(mixers, "M"))
        add_mamba(out, shape);
}

static void add_activation(GString *out, const ModelShape *shape, Letters letters)
{
    const Numerics *numerics = &shape->numerics;
    Activation activation = numerics->activation;
    if (activation == ACTIVATION_UNKNOWN && !shape->gated_mlp && is_hybrid(letters))
        activation = ACTIVATION_SQUARED_RELU;
    bool is_geglu = activation == ACTIVATION_GELU || activation == ACTIVATION_OFFSET_GELU;
    add_if(out, shape->gated_mlp, is_geglu ? "quick-geglu" : "swiglu");
    add_if(out, !shape->gated_mlp && activation == ACTIVATION_SQUARED_RELU, "squared-relu");
    add_if(out, activation == ACTIVATION_OFFSET_GELU, "glu-linear-offset 1");
    add_real(out, "activation-func-clamp-value", numerics->activation_limit, "%g");
}

void megatron_add_model(GString *out, const Training *training)
{
    const ModelShape *shape = &training->shape;
    g_auto(Letters) letters = letters_of(shape);
    bool has_all = has_all_biases(shape, letters);
    bool has_dropout =
        shape->dropout == CHOICE_UNSET ? !shape->gated_mlp : shape->dropout == DROPOUT_YES;
    add_count(out, "num-layers", is_hybrid(letters) ? count_sublayers(letters) : shape->layers, 0);
    add_count(out, "hidden-size", shape->hidden, 0);
    add_count(out, "ffn-hidden-size", shape->ffn_hidden, 0);
    add_mixers(out, shape, letters.mixers);
    add_count(out, "vocab-size", shape->vocab, 0);
    add_activation(out, shape, letters);
    add_if(out, !has_dropout, "attention-dropout 0 --hidden-dropout 0");
    add_if(out, !shape->tied_embeddings, "untie-embeddings-and-output-weights");
    add_if(out, !has_all, "disable-bias-linear");
    add_if(out, !has_all && shape->qkv_bias, "add-qkv-bias");
    add_if(out, !shape->biases, "normalization RMSNorm");
    add_if(out, shape->positions == 0,
           has_any(letters.mixers, "M") ? "position-embedding-type none"
                                        : "position-embedding-type rope");
    add_real(out, "rotary-base",
             shape->positions == 0 && !has_any(letters.mixers, "M") ? shape->numerics.rotary_base
                                                                    : 0,
             "%.0f");
    add_real(out, "norm-epsilon", shape->numerics.norm_epsilon, "%g");
    add_count(out, "seq-length", training->recipe.seq, 0);
    add_count(out, "max-position-embeddings", MAX(shape->positions, training->recipe.seq), 0);
    add_count(out, "mtp-num-layers", training->recipe.mtp_layers, 0);
    if (shape->experts > 0)
        add_experts(out, shape, letters);
}

static void append_sublayers(GString *out, Layer layer)
{
    if (layer.mixer != NO_KIND)
        g_string_append_c(out, layer.mixer == KIND_MAMBA ? 'M' : '*');
    if (layer.mlp != NO_KIND)
        g_string_append_c(out, layer.mlp == KIND_DENSE_MLP ? '-' : 'E');
}

static Layer layer_at(const LayerList *list, uint32_t index)
{
    const LayerRun *run = list->runs;
    for (; index >= run->count; run++)
        index -= run->count;
    return list->distinct[run->layer];
}

/* Its pattern holds the split too, and each multi-token layer after a slash. */
static void add_hybrid_pattern(GString *out, const Training *training)
{
    const LayerList *list = &training->shape.list;
    add_if(out, true, "spec megatron.core.models.hybrid.hybrid_layer_specs hybrid_stack_spec");
    /* A value that starts with a dash would be taken for a flag. */
    bool starts_with_dash = training->split[0] > 0 && layer_at(list, 0).mixer == NO_KIND;
    g_string_append_printf(out, " --hybrid-layer-pattern%c'", starts_with_dash ? '=' : ' ');
    for (uint32_t position = 0, layer = 0; position < training_positions(training); position++) {
        g_string_append(out, position > 0 ? "|" : "");
        for (uint32_t i = 0; i < training->split[position]; i++)
            append_sublayers(out, layer_at(list, layer++));
    }
    for (uint32_t i = 0; i < training->recipe.mtp_layers; i++)
        append_sublayers(g_string_append_c(out, '/'), list->distinct[list->predicting]);
    g_string_append_c(out, '\'');
}

static void append_repeated(GString *out, char letter, uint32_t count)
{
    if (count > 0)
        g_string_append_c(out, letter);
    if (count > 1)
        g_string_append_printf(out, "*%u", count);
}

void megatron_add_split(GString *out, const Training *training)
{
    g_auto(Letters) letters = letters_of(&training->shape);
    if (is_hybrid(letters)) {
        add_hybrid_pattern(out, training);
    } else if (split_is_even(training)) {
        add_count(out, "num-virtual-stages-per-pipeline-rank", training->chunks, 1);
    } else {
        g_string_append(out, " --pipeline-model-parallel-layout 'E");
        for (uint32_t i = 0; i < training_positions(training); i++)
            append_repeated(g_string_append(out, i > 0 ? "|" : ""), 't', training->split[i]);
        append_repeated(out, 'm', training->recipe.mtp_layers);
        g_string_append(out, "L'");
    }
}

/* From what the mixer sends, since its kind may overrule --cp-comm. NULL where it does not attend.
 */
static const char *cp_type_of(const Training *training, const Cluster *cluster, uint8_t mixer)
{
    if (mixer == NO_KIND || !layer_kinds[mixer]->full_form)
        return NULL;
    Operators ops;
    operators_start(&ops, training, cluster);
    layer_list(&ops, (Layer){mixer, NO_KIND});
    bool has_ring = false;
    bool has_exchange = false;
    for (const Operator *op = ops.list; op < ops.list + ops.count; op++) {
        const Work *work = &op->collective.work;
        if (op->kind != OPERATOR_COLLECTIVE || work->comm.group == GROUP_TP)
            continue;
        has_ring |= work->start == START_EARLY;
        has_exchange |= work->comm.kind == COLLECTIVE_ALLTOALL;
    }
    return megatron_cp_comm_types[has_ring       ? (has_exchange ? CP_ALLTOALL_RING : CP_RING)
                                  : has_exchange ? CP_ALLTOALL
                                                 : CP_ALLGATHER];
}

void megatron_add_cp_types(GString *out, const Training *training, const Cluster *cluster)
{
    const LayerList *list = &training->shape.list;
    const char *by_kind[KIND_COUNT] = {0};
    const char *first = NULL;
    bool are_alike = true;
    for (uint8_t kind = 0; kind < KIND_COUNT && training->layout.cp > 1; kind++) {
        by_kind[kind] = list->used_kinds & 1U << kind ? cp_type_of(training, cluster, kind) : NULL;
        first = first ? first : by_kind[kind];
        are_alike &= !by_kind[kind] || g_str_equal(by_kind[kind], first);
    }
    if (!first || (are_alike && g_str_equal(first, "p2p")))
        return;
    add_if(out, true, "cp-comm-type");
    for (uint32_t i = 0; i < (are_alike ? 1 : training->shape.layers); i++) {
        const char *own = are_alike ? NULL : by_kind[layer_at(list, i).mixer];
        g_string_append_printf(out, " %s", own ? own : first);
    }
}
