#include "model/hf/layer_rules.h"

#include <string.h>

#define OPEN '?'

typedef struct {
    Source *source;
    json_object *rule;
    uint32_t layers;
    bool *holds; /* by layer: all conditions so far */
    bool answers;
} Judge;

static const char *text_in(json_object *rule, const char *name)
{
    return json_object_get_string(json_object_object_get(rule, name));
}

/* A list, or a text of letters, with an item for each layer; NULL where it is absent or empty. */
static json_object *list_by_layer(Source *source, const char *expression, uint32_t layers)
{
    g_autoptr(json_object) list = source_evaluate(source, expression);
    if (!json_value_is_set(list))
        return NULL;
    size_t length = json_object_is_type(list, json_type_array)
                        ? json_object_array_length(list)
                        : (size_t)json_object_get_string_len(list);
    if (length >= layers)
        return g_steal_pointer(&list);
    source_fail(source, expression, "it has %zu items; expected one for each of the %u layers",
                length, layers);
    return NULL;
}

static char *item_of(json_object *list, uint32_t index)
{
    if (!json_object_is_type(list, json_type_array))
        return g_strndup(json_object_get_string(list) + index, 1);
    const char *text = json_object_get_string(json_object_array_get_idx(list, index));
    return g_strdup(text ? text : "null");
}

static void apply_names(Source *source, const char *expression, json_object *names, char *letters)
{
    g_autoptr(json_object) list = list_by_layer(source, expression, (uint32_t)strlen(letters));
    for (uint32_t i = 0; list && letters[i]; i++) {
        g_autofree char *name = item_of(list, i);
        const char *letter = text_in(names, name);
        if (!letter)
            source_fail(source, expression,
                        "layer %u is '%.40s', which stepsim cannot model for this model_type; "
                        "expected a kind that its class has",
                        i, name);
        else if (letters[i] == OPEN && *letter)
            letters[i] = *letter;
    }
}

/* False where the rule has no such condition, or its key is absent. */
static bool bound_of(Judge *judge, const char *condition, int64_t *bound)
{
    const char *expression = text_in(judge->rule, condition);
    bool has_value = expression && source_whole(judge->source, expression, bound);
    judge->answers &= !expression || has_value;
    return has_value;
}

static void judge_numbers(Judge *judge)
{
    int64_t from = 0;
    int64_t before = judge->layers;
    int64_t until = -1;
    int64_t every = 1;
    int64_t offset = 0;
    bound_of(judge, "from", &from);
    bound_of(judge, "before", &before);
    bound_of(judge, "until", &until);
    bound_of(judge, "every", &every);
    bound_of(judge, "offset", &offset);
    if (text_in(judge->rule, "last"))
        from = judge->layers - 1;
    for (int64_t i = 0; i < judge->layers; i++)
        judge->holds[i] = i >= from && i < before && (until < 0 || i <= until) && every > 0 &&
                          MAX(i + 1 - offset, 0) % every == 0;
}

static void judge_members(Judge *judge, const char *expression)
{
    g_autoptr(json_object) list = source_evaluate(judge->source, expression);
    if (list && !json_object_is_type(list, json_type_array))
        source_fail(judge->source, expression, "it is no list; expected the numbers of layers");
    judge->answers &= json_object_is_type(list, json_type_array);
    if (!judge->answers)
        return;
    int64_t first = json_object_get_int(json_object_object_get(judge->rule, "counted_from"));
    g_autofree bool *is_listed = g_new0(bool, judge->layers);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        if (!json_object_is_type(item, json_type_int) &&
            !json_object_is_type(item, json_type_double))
            source_fail(judge->source, expression, "'%.40s' is no number; expected those of layers",
                        item ? json_object_get_string(item) : "null");
        int64_t layer = json_object_get_int(item) - first;
        if (layer >= 0 && layer < judge->layers)
            is_listed[layer] = true;
    }
    for (uint32_t i = 0; i < judge->layers; i++)
        judge->holds[i] &= is_listed[i];
}

static void judge_flags(Judge *judge, const char *expression)
{
    g_autoptr(json_object) list = list_by_layer(judge->source, expression, judge->layers);
    judge->answers &= json_object_is_type(list, json_type_array);
    for (uint32_t i = 0; judge->answers && i < judge->layers; i++)
        judge->holds[i] &= json_value_is_set(json_object_array_get_idx(list, i));
}

static void apply_conditions(Source *source, json_object *rule, char *letters)
{
    uint32_t layers = (uint32_t)strlen(letters);
    g_autofree bool *holds = g_new(bool, layers);
    Judge judge = {source, rule, layers, holds, true};
    judge_numbers(&judge);
    if (text_in(rule, "if")) {
        g_autoptr(json_object) value = source_evaluate(source, text_in(rule, "if"));
        judge.answers &= json_value_is_set(value);
    }
    if (text_in(rule, "in"))
        judge_members(&judge, text_in(rule, "in"));
    if (text_in(rule, "flagged"))
        judge_flags(&judge, text_in(rule, "flagged"));
    for (uint32_t i = 0; judge.answers && i < layers; i++) {
        const char *letter = text_in(rule, holds[i] ? "then" : "else");
        if (letter && letters[i] == OPEN)
            letters[i] = *letter;
    }
}

char *layer_rules_apply(Source *source, json_object *rules, json_object *names, uint32_t layers,
                        char usual)
{
    char *letters = g_strnfill(layers, OPEN);
    for (size_t i = 0; i < json_object_array_length(rules); i++) {
        json_object *rule = json_object_array_get_idx(rules, i);
        if (json_object_is_type(rule, json_type_string))
            usual = *json_object_get_string(rule);
        else if (text_in(rule, "names"))
            apply_names(source, text_in(rule, "names"), names, letters);
        else
            apply_conditions(source, rule, letters);
    }
    return g_strdelimit(letters, (const char[]){OPEN, '\0'}, usual);
}
