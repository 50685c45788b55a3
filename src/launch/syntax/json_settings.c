#include "launch/syntax/json_settings.h"

#include <json_visit.h>
#include <string.h>

#include "base/json_text.h"

typedef struct {
    Settings *settings;
    GPtrArray *path; /* of char * */
    const JsonText *document;
    uint64_t first_line;
    /* Members come in the order of the text, so one pass over its keys finds their lines. */
    guint next_key;
    uint64_t line;
    size_t key_bytes;
} Walk;

static void advance_to(Walk *walk, const char *key)
{
    const GArray *keys = walk->document->keys;
    walk->next_key = json_text_find_key(walk->document, walk->next_key, key);
    if (walk->next_key < keys->len)
        walk->line = walk->first_line - 1 + g_array_index(keys, JsonKey, walk->next_key++).line;
}

static bool is_container(const json_object *value)
{
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

static void put(Walk *walk, json_object *value)
{
    g_autoptr(GString) text =
        g_string_new(is_container(value) ? NULL : json_object_get_string(value));
    bool is_list = json_object_is_type(value, json_type_array);
    for (size_t i = 0; is_list && i < json_object_array_length(value); i++) {
        json_object *item = json_object_array_get_idx(value, i);
        if (item && !is_container(item))
            g_string_append_printf(text, "%s%s", text->len > 0 ? "," : "",
                                   json_object_get_string(item));
    }
    if (is_container(value) && text->len == 0)
        return;
    g_ptr_array_add(walk->path, NULL);
    g_autofree char *key = g_strjoinv(".", (char **)walk->path->pdata);
    g_ptr_array_set_size(walk->path, (gint)walk->path->len - 1);
    walk->key_bytes += strlen(key);
    settings_put(walk->settings, key, value ? text->str : NULL, walk->line);
}

// NOLINTNEXTLINE(readability-non-const-parameter): json-c sets the signature.
static int visit(json_object *value, int flags, json_object *parent, const char *key, size_t *index,
                 void *data)
{
    Walk *walk = data;
    if (!parent || (index && !is_container(value)))
        return JSON_C_VISIT_RETURN_CONTINUE;
    if (!(flags & JSON_C_VISIT_SECOND)) {
        g_ptr_array_add(walk->path,
                        key ? g_strdup(key) : g_strdup_printf("%zu", index ? *index : 0));
        if (key)
            advance_to(walk, key);
        put(walk, value);
    }
    if (flags & JSON_C_VISIT_SECOND || !is_container(value))
        g_ptr_array_set_size(walk->path, (gint)walk->path->len - 1);
    return walk->key_bytes > LIMIT_LAUNCH_BYTES ? JSON_C_VISIT_RETURN_ERROR
                                                : JSON_C_VISIT_RETURN_CONTINUE;
}

Settings *json_settings_read(const char *text, Place start, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new(start.source, text, strlen(text));
    g_autoptr(JsonText) document = json_text_read(reader, error);
    if (!document)
        return NULL;
    g_autoptr(Settings) settings = settings_new(start.source, SYNTAX_JSON);
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
    Walk walk = {settings, path, document, start.line, .line = start.line};
    if (json_c_visit(document->root, 0, visit, &walk) != 0) {
        error_set_at(error, (Place){start.source, walk.line},
                     "the JSON's keys are too long together; the limit is %u MiB",
                     LIMIT_LAUNCH_BYTES >> 20);
        return NULL;
    }
    return settings_check_size(settings, walk.line, error) ? g_steal_pointer(&settings) : NULL;
}
