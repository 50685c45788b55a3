#include "launch/syntax/yaml_settings.h"

#include <string.h>

#include "base/bounds.h"
#include "base/yaml_stream.h"

typedef struct {
    yaml_document_t *document;
    Place start;
    Settings *settings;
    size_t expanded_bytes;
} Walk;

/* A node that waits to be flattened. */
typedef struct {
    const yaml_node_t *node;
    char *path;
    uint64_t line;
    unsigned depth;
} Pending;

static const char *scalar_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = scalar_of(node);
    return node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (*text == '\0' || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0);
}

static void push(Walk *walk, GArray *stack, const Pending *parent, const char *name, int node,
                 uint64_t line)
{
    const Pending child = {yaml_document_get_node(walk->document, node),
                           g_strconcat(parent->path, *parent->path && *name ? "." : "", name, NULL),
                           line, parent->depth + 1};
    walk->expanded_bytes += strlen(child.path) + 1;
    g_array_append_val(stack, child);
}

/* The stack gives them back in the file's order, but what << merges first, so that it is replaced.
 */
static void push_members(Walk *walk, GArray *stack, const Pending *map)
{
    const yaml_node_pair_t *first = map->node->data.mapping.pairs.start;
    for (int merges = 0; merges < 2; merges++) {
        for (const yaml_node_pair_t *pair = map->node->data.mapping.pairs.top;
             pair != first && walk->expanded_bytes <= LIMIT_LAUNCH_BYTES;) {
            const yaml_node_t *key = yaml_document_get_node(walk->document, (--pair)->key);
            const char *name = scalar_of(key) ? scalar_of(key) : "?";
            if (g_str_equal(name, "<<") != merges)
                continue;
            const yaml_node_t *value = yaml_document_get_node(walk->document, pair->value);
            uint64_t line = walk->start.line + key->start_mark.line;
            if (!merges || value->type != YAML_SEQUENCE_NODE)
                push(walk, stack, map, merges ? "" : name, pair->value, line);
            else
                for (const yaml_node_item_t *item = value->data.sequence.items.start;
                     item < value->data.sequence.items.top &&
                     walk->expanded_bytes <= LIMIT_LAUNCH_BYTES;
                     item++)
                    push(walk, stack, map, "", *item, line);
        }
    }
}

static void take_list(Walk *walk, GArray *stack, const Pending *list)
{
    const yaml_node_item_t *items = list->node->data.sequence.items.start;
    size_t count = (size_t)(list->node->data.sequence.items.top - items);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (size_t i = 0; i < count && walk->expanded_bytes <= LIMIT_LAUNCH_BYTES; i++) {
        const char *text = scalar_of(yaml_document_get_node(walk->document, items[i]));
        g_autofree char *index = text ? NULL : g_strdup_printf("%zu", i);
        if (text)
            g_string_append_printf(plain, "%s%s", plain->len > 0 ? "," : "", text);
        else
            push(walk, stack, list, index, items[i], list->line);
        walk->expanded_bytes += text ? strlen(text) + 1 : 0;
    }
    if (plain->len > 0)
        settings_put(walk->settings, list->path, plain->str, list->line);
}

static bool take(Walk *walk, GArray *stack, const Pending *next, GError **error)
{
    if (next->node->type == YAML_MAPPING_NODE) {
        push_members(walk, stack, next);
    } else if (next->node->type == YAML_SEQUENCE_NODE) {
        take_list(walk, stack, next);
    } else if (*next->path) {
        settings_put(walk->settings, next->path, is_null(next->node) ? NULL : scalar_of(next->node),
                     next->line);
        walk->expanded_bytes += next->node->data.scalar.length;
    }
    Place place = {walk->start.source, next->line};
    if (next->depth > LIMIT_LAUNCH_DEPTH)
        return fail_at(error, place, "the YAML is nested too deeply; the limit is %u levels",
                       LIMIT_LAUNCH_DEPTH);
    if (walk->expanded_bytes > LIMIT_LAUNCH_BYTES)
        return fail_at(error, place,
                       "the YAML grows too large when it is expanded; the limit is %u MiB",
                       LIMIT_LAUNCH_BYTES >> 20);
    return settings_check_size(walk->settings, next->line, error);
}

static bool flatten(Walk *walk, GError **error)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Pending));
    const Pending root = {yaml_document_get_root_node(walk->document), g_strdup(""),
                          walk->start.line, 0};
    g_array_append_val(stack, root);
    bool is_sound = true;
    while (stack->len > 0) {
        const Pending next = g_array_index(stack, Pending, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        is_sound = is_sound && take(walk, stack, &next, error);
        g_free(next.path);
    }
    return is_sound;
}

Settings *yaml_settings_read(const char *text, Place start, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    if (!yaml_stream_open(&parser, text, start, error))
        return NULL;
    g_autoptr(Settings) settings = settings_new(start.source, SYNTAX_YAML);
    for (Walk walk = {NULL, start, settings};;) {
        g_auto(yaml_document_t) document = {0};
        if (!yaml_stream_next(&parser, start, &document, error))
            return NULL;
        if (!yaml_document_get_root_node(&document))
            return g_steal_pointer(&settings);
        walk.document = &document;
        if (!flatten(&walk, error))
            return NULL;
    }
}
