#include "model/layer_pattern.h"

#include <string.h>

#include "model/layers/kind.h"

#define ABSENT '-'
#define EXAMPLE "expected mixers, a slash and MLPs, such as (WWWA)*/D3S*"

static char *implied_pattern(const ModelShape *shape)
{
    return g_strdup_printf("%c*/D%u%c*", shape->kv_lora_rank > 0 ? 'L' : 'A',
                           shape->experts > 0 ? shape->dense_layers : 0,
                           shape->experts == 0            ? 'D'
                           : shape->shared_ffn_hidden > 0 ? 'S'
                                                          : 'E');
}

static bool expand_half(const char *text, uint32_t layers, const char *what, GString *letters,
                        GError **error)
{
    while (*text && letters->len <= LIMIT_LAYERS) {
        const char *unit = text + (*text == '(');
        size_t length = *text == '(' ? strcspn(unit, "()") : 1;
        if (*text == '(' && (unit[length] != ')' || length == 0))
            return fail(error, ERROR_INPUT, "layer_pattern: cannot read '%.20s'; " EXAMPLE, text);
        text = unit + length + (*text == '(');
        uint64_t count = 1;
        if (g_ascii_isdigit(*text)) {
            count = g_ascii_strtoull(text, NULL, 10);
            text += strspn(text, "0123456789");
        } else if (g_str_equal(text, "*")) {
            for (size_t i = 0; letters->len < layers; i++)
                g_string_append_c(letters, unit[i % length]);
            break;
        }
        for (uint64_t i = 0; i < count && letters->len <= LIMIT_LAYERS; i++)
            g_string_append_len(letters, unit, (gssize)length);
    }
    if (letters->len != layers)
        return fail(error, ERROR_INPUT,
                    "layer_pattern has %s%zu %s; expected one for each of the %u layers, or a * "
                    "that repeats the last letter or (group)",
                    letters->len > LIMIT_LAYERS ? "at least " : "", letters->len, what, layers);
    return true;
}

static bool find_kind(char letter, bool is_mixer, uint8_t *kind, GError **error)
{
    char known[KIND_COUNT + 1] = "";
    *kind = NO_KIND;
    for (KindId id = 0; id < KIND_COUNT; id++) {
        if (layer_kinds[id]->is_mixer != is_mixer)
            continue;
        known[strlen(known)] = layer_kinds[id]->letter;
        if (layer_kinds[id]->letter == g_ascii_toupper(letter))
            *kind = (uint8_t)id;
    }
    return *kind != NO_KIND || letter == ABSENT ||
           fail(error, ERROR_INPUT, "layer_pattern: '%c' is no kind of %s; expected one of %s%c",
                g_ascii_isprint(letter) ? letter : '?', is_mixer ? "mixer" : "MLP", known, ABSENT);
}

static bool intern_layer(LayerList *list, Layer layer, uint32_t *index, GError **error)
{
    for (*index = 0; *index < list->distinct_count; ++*index)
        if (list->distinct[*index].mixer == layer.mixer && list->distinct[*index].mlp == layer.mlp)
            return true;
    if (list->distinct_count == MOST_DISTINCT_LAYERS)
        return fail(error, ERROR_INPUT,
                    "the model has too many pairs of a mixer and an MLP; the "
                    "limit is %d",
                    MOST_DISTINCT_LAYERS);
    list->distinct[list->distinct_count++] = layer;
    return true;
}

static bool start_run(LayerList *list, char mixer, char mlp, GError **error)
{
    Layer layer;
    uint32_t index = 0;
    if (mixer == ABSENT && mlp == ABSENT)
        return fail(error, ERROR_INPUT,
                    "layer_pattern has an empty layer; expected a mixer or an MLP in each");
    if (list->run_count == MOST_LAYER_RUNS)
        return fail(error, ERROR_INPUT,
                    "the kind of layer changes too often; the limit is %d times",
                    MOST_LAYER_RUNS - 1);
    if (!find_kind(mixer, true, &layer.mixer, error) || !find_kind(mlp, false, &layer.mlp, error) ||
        !intern_layer(list, layer, &index, error))
        return false;
    list->used_kinds |= (layer.mixer == NO_KIND ? 0 : 1U << layer.mixer) |
                        (layer.mlp == NO_KIND ? 0 : 1U << layer.mlp);
    list->runs[list->run_count++] = (LayerRun){(uint16_t)index};
    return true;
}

/* Attention of the model's kind, and its last kind of MLP. */
static bool choose_predicting_layer(LayerList *list, GError **error)
{
    Layer layer = {NO_KIND, NO_KIND};
    bool attends = false;
    for (uint32_t i = 0; i < list->run_count; i++) {
        Layer own = list->distinct[list->runs[i].layer];
        if (own.mixer != NO_KIND && layer_kinds[own.mixer]->full_form)
            attends = find_kind(layer_kinds[own.mixer]->full_form, true, &layer.mixer, NULL);
        else if (!attends && own.mixer != NO_KIND)
            layer.mixer = own.mixer;
        layer.mlp = own.mlp == NO_KIND ? layer.mlp : own.mlp;
    }
    return intern_layer(list, layer, &list->predicting, error);
}

static bool expand_halves(const char *pattern, uint32_t layers, GString *mixers, GString *mlps,
                          GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(pattern, " \t", -1);
    g_autofree char *joined = g_strjoinv("", words);
    g_auto(GStrv) halves = g_strsplit(joined, "/", -1);
    if (g_strv_length(halves) != 2)
        return fail(error, ERROR_INPUT, "layer_pattern is '%.40s'; " EXAMPLE, pattern);
    return expand_half(halves[0], layers, "mixers", mixers, error) &&
           expand_half(halves[1], layers, "MLPs", mlps, error);
}

bool layer_pattern_expand(ModelShape *shape, GError **error)
{
    bool is_implied = *shape->layer_pattern == '\0';
    if (is_implied && shape->experts > 0 && shape->dense_layers >= shape->layers)
        return fail(error, ERROR_INPUT, "dense_layers is %u; expected fewer than the %u layers",
                    shape->dense_layers, shape->layers);
    g_autofree char *pattern = is_implied ? implied_pattern(shape) : g_strdup(shape->layer_pattern);
    g_autoptr(GString) mixers = g_string_new(NULL);
    g_autoptr(GString) mlps = g_string_new(NULL);
    if (!expand_halves(pattern, shape->layers, mixers, mlps, error))
        return false;
    LayerList *list = memset(&shape->list, 0, sizeof shape->list);
    for (uint32_t i = 0; i < shape->layers; i++) {
        bool is_new =
            i == 0 || mixers->str[i] != mixers->str[i - 1] || mlps->str[i] != mlps->str[i - 1];
        if (is_new && !start_run(list, mixers->str[i], mlps->str[i], error))
            return false;
        list->runs[list->run_count - 1].count++;
    }
    return choose_predicting_layer(list, error);
}

char *layer_pattern_spell_out(const ModelShape *shape)
{
    char *text = g_strnfill(2 * (gsize)shape->layers + 1, '/');
    char *at = text;
    for (uint32_t i = 0; i < shape->list.run_count; i++) {
        LayerRun run = shape->list.runs[i];
        Layer layer = shape->list.distinct[run.layer];
        memset(at, layer.mixer == NO_KIND ? ABSENT : layer_kinds[layer.mixer]->letter, run.count);
        memset(at + shape->layers + 1,
               layer.mlp == NO_KIND ? ABSENT : layer_kinds[layer.mlp]->letter, run.count);
        at += run.count;
    }
    return text;
}

char *layer_pattern_describe(const ModelShape *shape)
{
    GString *text = g_string_new(NULL);
    for (KindId id = 0; id < KIND_COUNT; id++) {
        uint32_t count = 0;
        for (const LayerRun *run = shape->list.runs; run < shape->list.runs + shape->list.run_count;
             run++) {
            Layer layer = shape->list.distinct[run->layer];
            count += layer.mixer == id || layer.mlp == id ? run->count : 0;
        }
        if (count > 0)
            g_string_append_printf(text, "%s%u with %s", text->len > 0 ? ", " : "", count,
                                   layer_kinds[id]->name);
    }
    return g_string_free(text, FALSE);
}

static void append_runs(GString *out, const char *letters, size_t length)
{
    enum { SHORTEST_COUNTED = 4 };
    for (size_t i = 0, run = 0; i < length; i += run) {
        for (run = 1; i + run < length && letters[i + run] == letters[i];)
            run++;
        if (run < SHORTEST_COUNTED)
            g_string_append_len(out, letters + i, (gssize)run);
        else
            g_string_append_printf(out, "%c%zu", letters[i], run);
    }
}

/* As a head and then a period, where the end repeats at all. */
static void append_half(GString *out, const char *letters)
{
    enum { LONGEST_PERIOD = 64 };
    size_t length = strlen(letters);
    size_t head = length;
    size_t period = 0;
    for (size_t tried = 1; tried <= MIN(length / 2, LONGEST_PERIOD); tried++) {
        size_t start = length - tried;
        while (start > 0 && letters[start - 1] == letters[start - 1 + tried])
            start--;
        if (length - start >= 2 * tried && start + tried < head + period) {
            head = start;
            period = tried;
        }
    }
    append_runs(out, letters, head);
    if (period > 0)
        g_string_append_printf(out, period > 1 ? "(%.*s)*" : "%.*s*", (int)period, letters + head);
}

bool layer_pattern_set(ModelShape *shape, const char *mixers, const char *mlps, GError **error)
{
    shape->dense_layers = strpbrk(mlps, "ES") ? (uint32_t)strspn(mlps, "D") : 0;
    g_autofree char *implied = implied_pattern(shape);
    g_autoptr(GString) implied_mixers = g_string_new(NULL);
    g_autoptr(GString) implied_mlps = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!expand_halves(implied, shape->layers, implied_mixers, implied_mlps, NULL) ||
        !g_str_equal(implied_mixers->str, mixers) || !g_str_equal(implied_mlps->str, mlps)) {
        append_half(text, mixers);
        append_half(g_string_append_c(text, '/'), mlps);
    }
    return g_strlcpy(shape->layer_pattern, text->str, LONG_LABEL_BYTES) < LONG_LABEL_BYTES ||
           fail(error, ERROR_INPUT,
                "the order of the layers is too irregular; the limit is a pattern of %d letters",
                LONG_LABEL_BYTES - 1);
}

uint32_t layer_pattern_leading_dense(const ModelShape *shape)
{
    const LayerList *list = &shape->list;
    uint32_t count = 0;
    for (uint32_t i = 0;
         i < list->run_count && list->distinct[list->runs[i].layer].mlp == KIND_DENSE_MLP; i++)
        count += list->runs[i].count;
    return count;
}
