#include "model/hf/config.h"

#include <string.h>

#include "model/hf/layer_rules.h"
#include "model/hf/model_type.h"
#include "model/hf/numerics.h"
#include "model/layer_pattern.h"
#include "model/shape_keys.h"

#define TIED "tie_word_embeddings"
#define OWN_FILE "a model file such as `stepsim show llama3-8b` prints"

/* A config.json, or the language model that it nests. */
typedef struct {
    json_object *type; /* NULL for a wrapper that is unknown, or absent */
    Source source;
} Level;

static void level_clear(Level *level)
{
    json_object_put(level->type);
    source_clear(&level->source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Level, level_clear)

static json_object *member(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(member(object, key));
}

static bool check_type(const JsonText *config, const JsonText *types, const char *name,
                       json_object *type, GError **error)
{
    Place place = json_text_place(config, "model_type");
    if (type && member(type, "has"))
        return fail_at(
            error, place,
            "the architecture '%s' has %s, which stepsim cannot model; expected another, "
            "or " OWN_FILE,
            name, text_of(type, "has"));
    if (type)
        return true;
    g_autofree char *known = model_types_join(types);
    g_autofree char *problem = name ? g_strdup_printf("the architecture '%.60s' is unknown", name)
                                    : g_strdup("there is no model_type");
    return fail_at(error, place,
                   "%s, so the kinds of attention and MLP are missing; expected %s, or " OWN_FILE,
                   problem, known);
}

static bool find_levels(const JsonText *config, const JsonText *types, Level *outer, Level *inner,
                        GError **error)
{
    json_object *nested = member(config->root, "text_config");
    nested = json_object_is_type(nested, json_type_object) ? nested : NULL;
    const char *name = text_of(config->root, "model_type");
    g_autoptr(json_object) type = name ? model_type_find(types, name) : NULL;
    if ((type || !text_of(nested, "model_type")) && !check_type(config, types, name, type, error))
        return false;
    const char *inner_name = text_of(nested, "model_type");
    if (!inner_name || g_strcmp0(inner_name, name) == 0)
        inner_name = member(type, "text") ? text_of(type, "text") : name;
    inner->type = model_type_find(types, inner_name);
    if (member(inner->type, "text"))
        g_clear_pointer(&inner->type, json_object_put);
    outer->type = member(type, "text") ? g_steal_pointer(&type) : NULL;
    source_init(&outer->source, config, config->root, member(outer->type, "defaults"));
    source_init(&inner->source, config, nested ? nested : config->root,
                member(inner->type, "defaults"));
    return check_type(config, types, inner_name, inner->type, error);
}

static void set_key(Source *source, const char *key, const char *expression, ModelShape *shape)
{
    const Field *field = fields_find(shape_fields(), key);
    g_autoptr(json_object) value = source_evaluate(source, expression);
    if (!value || source->error)
        return;
    /* A rate of dropout, or a cap, is only on or off to the cost. */
    bool is_number =
        json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int);
    const char *text = json_object_get_string(value);
    if (is_number && field->type != FIELD_COUNT)
        text = json_value_is_set(value) ? "yes" : "no";
    g_autofree char *shown = source_key_of(source, expression);
    field_parse(field, shape, text, shown, json_text_place(source->file, shown), &source->error);
}

static void set_keys(Level *level, ModelShape *shape)
{
    json_object_object_foreach(member(level->type, "keys"), key, expression)
        set_key(&level->source, key, json_object_get_string(expression), shape);
}

/* The outer value, else the inner, else the outer default, else the inner. */
static void set_tied(Level *outer, Level *inner, ModelShape *shape)
{
    bool is_outer = member(outer->source.object, TIED) ||
                    (!member(inner->source.object, TIED) && member(outer->source.defaults, TIED));
    set_key(is_outer ? &outer->source : &inner->source, "tied_embeddings", TIED, shape);
    g_hash_table_add(outer->source.read, g_strdup(TIED));
    g_hash_table_add(inner->source.read, g_strdup(TIED));
}

static bool matches_any(json_object *patterns, const char *key)
{
    for (size_t i = 0; patterns && i < json_object_array_length(patterns); i++)
        if (g_pattern_match_simple(json_object_get_string(json_object_array_get_idx(patterns, i)),
                                   key))
            return true;
    return false;
}

static void refuse(Source *source, const char *key, json_object *value)
{
    if (!source->error)
        error_set_at(&source->error, json_text_place(source->file, key),
                     "%s is %.40s, which stepsim cannot model for this model_type; expected %s",
                     key, json_object_get_string(value),
                     member(source->defaults, key) ? "0" : "no such key");
}

static void check_refused_keys(Level *level)
{
    json_object *keys = member(level->type, "refuses");
    for (size_t i = 0; keys && i < json_object_array_length(keys); i++) {
        const char *key = json_object_get_string(json_object_array_get_idx(keys, i));
        g_autoptr(json_object) value = source_evaluate(&level->source, key);
        if (json_value_is_set(value))
            refuse(&level->source, key, value);
    }
}

static bool is_as_expected(Level *level, const char *expression, json_object *value)
{
    g_autoptr(json_object) expected = source_evaluate(&level->source, expression);
    if (json_object_is_type(value, json_type_boolean))
        return json_value_is_set(value) == json_value_is_set(expected);
    const char *text = json_object_is_type(value, json_type_array)
                           ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN)
                           : json_object_get_string(value);
    g_auto(GStrv) spellings = g_strsplit(expected ? json_object_get_string(expected) : "", "|", -1);
    return !value || g_strv_contains((const char *const *)spellings, text);
}

static void add_not_modelled(ModelShape *shape, const char *key)
{
    enum { LONGEST_NAME = 60 };
    static const char more[] = ",more";
    char *names = shape->not_modelled;
    g_autofree char *name = g_strcanon(g_strndup(key, LONGEST_NAME),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    if (strlen(names) + LONGEST_NAME + sizeof more < LONG_LABEL_BYTES) {
        g_strlcat(names, *names ? "," : "", LONG_LABEL_BYTES);
        g_strlcat(names, name, LONG_LABEL_BYTES);
    } else if (!g_str_has_suffix(names, more)) {
        g_strlcat(names, more, LONG_LABEL_BYTES);
    }
}

/* A key that is set, was not read, and is not known to be harmless, may change the cost. */
static void list_unread_keys(const JsonText *types, Level *level, const Level *other,
                             ModelShape *shape)
{
    Source *source = &level->source;
    bool is_flat = source->object == other->source.object;
    json_object_object_foreach(source->object, key, value)
    {
        const char *expected = text_of(member(level->type, "expects"), key);
        /* Some files repeat the language model's keys outside it. */
        bool is_repeated = !is_flat && source->object == source->file->root &&
                           json_object_equal(value, member(other->source.object, key));
        if (g_hash_table_contains(source->read, key) || is_repeated ||
            (is_flat && g_hash_table_contains(other->source.read, key)) ||
            (expected ? is_as_expected(level, expected, value) : !json_value_is_set(value)) ||
            g_str_equal(key, "text_config") || matches_any(member(types->root, "harmless"), key) ||
            matches_any(member(level->type, "ignores"), key))
            continue;
        if (matches_any(member(types->root, "structural"), key))
            refuse(source, key, value);
        add_not_modelled(shape, key);
    }
}

/* The model that is simulated always has a head over the vocabulary. */
static void check_head(const JsonText *config, ModelShape *shape)
{
    const char *classes = text_of(config->root, "architectures");
    if (classes && (strstr(classes, "Classification") || strstr(classes, "RewardModel") ||
                    strstr(classes, "QuestionAnswering")))
        add_not_modelled(shape, "architectures");
}

static bool set_layers(Level *level, ModelShape *shape, GError **error)
{
    json_object *type = level->type;
    g_autofree char *mixers = layer_rules_apply(&level->source, member(type, "mixers"),
                                                member(type, "mixer_names"), shape->layers, 'A');
    g_autofree char *mlps = layer_rules_apply(&level->source, member(type, "mlps"),
                                              member(type, "mlp_names"), shape->layers, 'D');
    /* The classes round a head's width down. */
    if (shape->head_dim == 0 && shape->heads > 0 && shape->hidden % shape->heads != 0)
        shape->head_dim = shape->hidden / shape->heads;
    if (shape->shared_ffn_hidden > 0)
        g_strdelimit(mlps, "E", 'S');
    return level->source.error ||
           (layer_pattern_set(shape, mixers, mlps, error) && shape_settle_leniently(shape, error));
}

/* Of the main sizes, which a file that was cut short or typed may lack by mistake. */
static void note_defaults(const JsonText *types, const Source *source, Notes *notes)
{
    g_autoptr(GString) taken = g_string_new(NULL);
    for (guint i = 0; i < source->defaulted->len; i++) {
        const char *setting = source->defaulted->pdata[i];
        if (matches_any(member(types->root, "noted_defaults"), setting))
            g_string_append_printf(taken, "%s%s", taken->len > 0 ? ", " : "", setting);
    }
    if (taken->len > 0)
        notes_add(notes, "%s leaves sizes to its class's defaults: %s", source->file->source,
                  taken->str);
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

static bool take_error(Source *source, GError **error)
{
    if (!source->error)
        return false;
    g_propagate_error(error, g_steal_pointer(&source->error));
    return true;
}

bool hf_config_read(TextReader *reader, Notes *notes, ModelShape *shape, GError **error)
{
    g_autoptr(JsonText) config = json_text_read(reader, error);
    g_autoptr(JsonText) types = config ? model_types_read() : NULL;
    g_auto(Level) outer = {0};
    g_auto(Level) inner = {0};
    if (!config || !find_levels(config, types, &outer, &inner, error))
        return false;
    shape_init(shape, "");
    name_after_file(config->source, shape);
    check_refused_keys(&inner);
    set_keys(&inner, shape);
    set_tied(&outer, &inner, shape);
    shape->numerics = hf_numerics_of(inner.source.object);
    if (outer.type && json_value_is_set(member(config->root, "vision_config")))
        set_keys(&outer, shape);
    if (!inner.source.error && !set_layers(&inner, shape, error)) {
        error_locate(error, (Place){config->source, 1});
        return false;
    }
    note_defaults(types, &inner.source, notes);
    check_head(config, shape);
    list_unread_keys(types, &inner, &outer, shape);
    if (outer.source.object != inner.source.object)
        list_unread_keys(types, &outer, &inner, shape);
    return !take_error(&inner.source, error) && !take_error(&outer.source, error);
}
