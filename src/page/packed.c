#include "page/packed.h"

#include <inttypes.h>
#include <string.h>

void packed_add(json_object *parent, const char *key, const GString *items)
{
    g_autofree char *text = g_strconcat("[", items->str, "]", NULL);
    json_object_set_serializer(json_add_array(parent, key), json_object_userdata_to_json_string,
                               strdup(text), json_object_free_userdata);
}

void packed_append(GString *items, const int64_t *numbers, size_t count)
{
    g_string_append(items, items->len > 0 ? ",[" : "[");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(items, "%s%" PRId64, i > 0 ? "," : "", numbers[i]);
    g_string_append_c(items, ']');
}

PackedSet packed_set_new(void)
{
    return (PackedSet){
        g_string_new(NULL),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
    };
}

void packed_set_clear(PackedSet *set)
{
    g_string_free(set->items, TRUE);
    g_hash_table_unref(set->indices);
}

int64_t packed_set_index(PackedSet *set, const GArray *numbers, size_t *room_bytes)
{
    size_t size = numbers->len * sizeof(int64_t);
    g_autoptr(GBytes) key = g_bytes_new_static(numbers->data, size);
    const int64_t *found = g_hash_table_lookup(set->indices, key);
    if (found)
        return *found;
    if (2 * (size_t)numbers->len >= *room_bytes)
        return NO_ROOM;
    size_t before = set->items->len;
    packed_append(set->items, (const void *)numbers->data, numbers->len);
    if (set->items->len - before > *room_bytes) {
        g_string_truncate(set->items, before);
        /* So that no more lists are written out in vain. */
        *room_bytes = 0;
        return NO_ROOM;
    }
    *room_bytes -= set->items->len - before;
    int64_t index = g_hash_table_size(set->indices);
    g_hash_table_insert(set->indices, g_bytes_new(numbers->data, size),
                        g_memdup2(&index, sizeof index));
    return index;
}
