/* Which mixer and which MLP each layer has. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "launch/megatron/vocabulary.h"
#include "model/shape.h"

/* Megatron-DeepSpeed lists a count for each layer that has experts, where 1 is dense. */
uint64_t megatron_experts(Translation *from)
{
    const char *text = megatron_text(from, "num_experts");
    g_auto(GStrv) items = g_strsplit_set(text ? text : "", ", ", -1);
    uint64_t most = 0;
    for (char **item = items; *item; item++) {
        uint64_t count = most;
        if (**item && number_parse_whole(*item, LIMIT_HEADS, &count) != NUMBER_OK)
            translation_fail(from, "cannot use '%.40s'; expected a count of experts", *item);
        if (most > 0 && count != most)
            state_not_modelled(from, megatron_key(from, "num_experts"));
        most = MAX(most, count);
    }
    return most > 1 ? most : 0;
}

/* How a number N, in place of a list, chooses layers. */
typedef enum { FIRST_OF_EACH_N, LAST_OF_EACH_N, ALL_BUT_LAST_OF_EACH_N } Period;

static void mark_periods(GString *letters, char letter, uint64_t layers, Period period)
{
    for (size_t i = 0; i < letters->len; i++)
        if (period == FIRST_OF_EACH_N ? i % layers == 0
                                      : ((i + 1) % layers == 0) == (period == LAST_OF_EACH_N))
            letters->str[i] = letter;
}

/* Gives `letter` to the layers that an argument chooses; to all, if it is absent. */
static void mark(Translation *from, const char *name, Period period, GString *letters, char letter)
{
    const char *text = megatron_text(from, name);
    uint64_t number = 1;
    if (!text || (number_parse_whole(text, UINT32_MAX, &number) == NUMBER_OK && number > 0)) {
        mark_periods(letters, letter, number, text ? period : FIRST_OF_EACH_N);
        return;
    }
    g_autofree char *bits = megatron_expand(text);
    if (!bits || strlen(bits) != letters->len || strspn(bits, "01") != letters->len) {
        translation_fail(from,
                         "cannot use '%.40s'; expected a number, or a 0 or 1 for each of the %zu "
                         "layers, as in [0]*3+[1]*58",
                         text, letters->len);
        return;
    }
    for (size_t i = 0; i < letters->len; i++)
        if (bits[i] == '1')
            letters->str[i] = letter;
}

static void mark_indexers(Translation *from, GString *mixers)
{
    uint64_t period = MAX(megatron_count(from, "dsa_indexer_topk_freq", 1), 1);
    uint64_t offset = MAX(megatron_count(from, "dsa_indexer_skip_topk_offset", 0), 1);
    for (size_t i = 0; i < mixers->len; i++)
        mixers->str[i] = i < offset || (i + 1 - offset) % period == 0 ? 'I' : 'R';
}

static char expert_letter(Translation *from)
{
    return megatron_count(from, "moe_shared_expert_intermediate_size", 0) > 0 ? 'S' : 'E';
}

static char attention_letter(Translation *from)
{
    return megatron_is_on(from, "multi_latent_attention", false) ? 'L' : 'A';
}

static void read_transformer(Translation *from, uint32_t count, MegatronLayers *layers)
{
    const char *variant = "experimental_attention_variant";
    char attention = attention_letter(from);
    for (uint32_t i = 0; i < count; i++) {
        g_string_append_c(layers->mixers, attention);
        g_string_append_c(layers->mlps, 'D');
    }
    const char *window = megatron_text(from, "window_size");
    if (window && attention == 'L')
        state_not_modelled(from, "window_size");
    else if (window && *window != '-')
        mark(from, "window_attn_skip_freq", ALL_BUT_LAST_OF_EACH_N, layers->mixers, 'W');
    if (megatron_is(from, variant, "gated_delta_net|gdn"))
        mark(from, "linear_attention_freq", ALL_BUT_LAST_OF_EACH_N, layers->mixers, 'G');
    else if (megatron_is(from, variant, "dsa") && attention == 'L')
        mark_indexers(from, layers->mixers);
    else if (megatron_text(from, variant))
        state_not_modelled(from, megatron_key(from, variant));
    if (megatron_experts(from) == 0)
        return;
    if (megatron_text(from, "expert_interval") || megatron_is_on(from, "deepspeed", false))
        mark_periods(layers->mlps, 'E', MAX(megatron_count(from, "expert_interval", 2), 1),
                     LAST_OF_EACH_N);
    else
        mark(from, "moe_layer_freq", FIRST_OF_EACH_N, layers->mlps, expert_letter(from));
}

/* Whether each mixer of a hybrid is followed by an MLP of the same chunk. */
static bool is_in_pairs(const char *pattern)
{
    while (*(pattern += strspn(pattern, "|")) && *pattern != '/') {
        if (strchr("-E", pattern[0]) || (pattern[1] != '-' && pattern[1] != 'E'))
            return false;
        pattern += 2;
    }
    return true;
}

/* In a hybrid, each mixer and each MLP is a layer. A bar ends a chunk, and a slash starts a
 * multi-token layer. */
static void read_hybrid(Translation *from, const char *pattern, MegatronLayers *layers)
{
    size_t length = strcspn(pattern, "/");
    if (strspn(pattern, "MG*-E|") != length || length > (size_t)2 * LIMIT_LAYERS) {
        translation_fail(from,
                         "cannot use '%.40s'; expected at most %d layers, each M, G, *, - or E",
                         pattern, LIMIT_LAYERS);
        return;
    }
    char attention = attention_letter(from);
    char experts = expert_letter(from);
    layers->sublayers = is_in_pairs(pattern) ? 2 : 1;
    for (const char *at = pattern; at < pattern + length; at++) {
        g_string_append_c(layers->chunks, *at == '|' ? '|' : 't');
        if (*at == '|')
            continue;
        g_string_append_c(layers->mixers, *at == '*' ? attention : *at == 'E' ? '-' : *at);
        at += layers->sublayers - 1;
        g_string_append_c(layers->mlps, *at == '-' ? 'D' : *at == 'E' ? experts : '-');
    }
    for (const char *at = pattern + length; *at; at++)
        layers->mtp_layers += *at == '/';
}

/* Spreads a share of the pattern's length evenly over its Mamba layers. */
static void spread(Translation *from, const char *name, char letter, char *pattern)
{
    const char *text = megatron_text(from, name);
    double share = text ? g_ascii_strtod(text, NULL) : 0;
    size_t places = 0;
    for (const char *at = pattern; *at; at++)
        places += *at == 'M';
    size_t wanted = share > 0 && share <= 1 ? (size_t)round(share * (double)strlen(pattern)) : 0;
    for (size_t owed = places / 2; *pattern; pattern++) {
        if (*pattern == 'M' && (owed += wanted) >= places) {
            owed -= places;
            *pattern = letter;
        }
    }
}

void megatron_read_layers(Translation *from, MegatronLayers *layers)
{
    *layers = (MegatronLayers){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL), 1};
    state_copy(from, megatron_key(from, "num_layers"), "layers", NULL);
    uint32_t count = stated_job_count(from->job, "layers", 0);
    const char *spec = megatron_text(from, "spec");
    bool has_hybrid_spec = spec && (g_str_has_suffix(spec, "mamba_stack_spec") ||
                                    g_str_has_suffix(spec, "hybrid_stack_spec"));
    if (spec && !has_hybrid_spec && !g_str_equal(spec, "local"))
        state_not_modelled(from, "spec");
    bool is_hybrid = megatron_is_on(from, "is_hybrid_model", false) || has_hybrid_spec;
    const char *pattern = megatron_text(from, "hybrid_layer_pattern");
    if (pattern) {
        read_hybrid(from, pattern, layers);
    } else if (is_hybrid) {
        g_autofree char *by_shares = g_strnfill(count, 'M');
        spread(from, "hybrid_attention_ratio", '*', by_shares);
        spread(from, "hybrid_mlp_ratio", '-', by_shares);
        read_hybrid(from, by_shares, layers);
    } else if (count > 0) {
        read_transformer(from, count, layers);
    }
    if (layers->mixers->len > 0 && layers->mixers->len != count)
        state_count(from, "layers", layers->mixers->len);
}

void megatron_layers_clear(MegatronLayers *layers)
{
    g_string_free(layers->mixers, TRUE);
    g_string_free(layers->mlps, TRUE);
    g_string_free(layers->chunks, TRUE);
}
