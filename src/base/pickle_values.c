#include "base/pickle_values.h"

#include <string.h>

#include <stdbool.h>

/* About what json-c takes for each. */
enum { VALUE_BYTES = 100, DICTIONARY_BYTES = 800, MEMBER_BYTES = 120, ITEM_BYTES = 16 };

static bool is_container(json_object *value)
{
    return json_object_is_type(value, json_type_array) ||
           json_object_is_type(value, json_type_object);
}

json_object *pickle_values_keep(PickleValues *values, json_object *value)
{
    values->held_bytes += json_object_is_type(value, json_type_object)
                              ? DICTIONARY_BYTES
                              : VALUE_BYTES + (uint64_t)json_object_get_string_len(value);
    g_ptr_array_add(values->all, value);
    return value;
}

void pickle_values_append(PickleValues *values, json_object *list, json_object *item)
{
    values->held_bytes += ITEM_BYTES;
    json_object_array_add(list, json_object_get(item));
}

void pickle_values_set(PickleValues *values, json_object *dictionary, const char *key,
                       json_object *item)
{
    values->held_bytes += MEMBER_BYTES + strlen(key);
    json_object_object_add(dictionary, key, item == dictionary ? NULL : json_object_get(item));
}

/* A container's extent has no depth until it is measured, which tells a cycle from sharing. */
static bool is_being_measured(GHashTable *extents, json_object *value)
{
    const PickleExtent *extent = g_hash_table_lookup(extents, value);
    return extent && extent->depth == 0;
}

static void add_part(PickleExtent *whole, PickleExtent part)
{
    whole->depth = MAX(whole->depth, part.depth + 1);
    whole->bytes = MIN(whole->bytes + part.bytes, LIMIT_PICKLE_SPREAD_BYTES + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most LIMIT_PICKLE_DEPTH deep */
static PickleExtent measure(GHashTable *extents, json_object *value, uint32_t level)
{
    if (!is_container(value))
        return (PickleExtent){0, ITEM_BYTES + (uint64_t)json_object_get_string_len(value)};
    PickleExtent *known = g_hash_table_lookup(extents, value);
    if (known)
        return *known;
    PickleExtent whole = {1, ITEM_BYTES};
    if (level == LIMIT_PICKLE_DEPTH)
        return whole;
    known = g_new0(PickleExtent, 1);
    g_hash_table_insert(extents, value, known);
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            if (is_being_measured(extents, json_object_array_get_idx(value, i)))
                json_object_array_put_idx(value, i, NULL);
            add_part(&whole, measure(extents, json_object_array_get_idx(value, i), level + 1));
        }
    } else {
        json_object_object_foreach(value, key, member)
        {
            if (is_being_measured(extents, member))
                json_object_object_add(value, key, NULL);
            else
                add_part(&whole, measure(extents, member, level + 1));
        }
    }
    *known = whole;
    return whole;
}

PickleExtent pickle_values_untie(json_object *root)
{
    g_autoptr(GHashTable) extents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return measure(extents, root, 0);
}

static void empty(json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        json_object_array_del_idx(value, 0, json_object_array_length(value));
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member)
        {
            if (member)
                json_object_object_add(value, key, NULL);
        }
    }
}

/* Emptied first, so that neither a cycle leaks nor a long chain recurses. */
void pickle_values_clear(PickleValues *values)
{
    for (guint i = 0; i < values->all->len; i++)
        empty(values->all->pdata[i]);
    for (guint i = 0; i < values->all->len; i++)
        json_object_put(values->all->pdata[i]);
    g_ptr_array_unref(values->all);
}
