#include "page/labels.h"

#include <inttypes.h>
#include <string.h>

#include "page/page.h"

/* A label without its name; and a character of a name, escaped. */
enum { NAMELESS_BYTES = 70, CHARACTER_BYTES = 6 };

Labels labels_start(json_object *document)
{
    return (Labels){json_add_array(document, "labels"),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void labels_clear(Labels *labels)
{
    g_hash_table_unref(labels->indices);
}

static json_object *new_label(const char *name, Phase phase, const Collective *comm)
{
    json_object *label = json_object_new_array();
    json_object_array_add(label, json_new_text(name));
    json_object_array_add(label, json_new_text(phase_names[phase]));
    if (comm->kind == COLLECTIVE_NONE)
        return label;
    json_object_array_add(label, json_new_text(collective_names[comm->kind]));
    json_object_array_add(label, json_new_text(group_name(comm->group)));
    json_object_array_add(label,
                          json_new_text(share_names[SHARE_EXPOSED + group_traffic(comm->group)]));
    json_object_array_add(label, json_object_new_uint64(comm->bytes));
    return label;
}

int64_t labels_index(Labels *labels, const Line *line, Phase phase, size_t *room_bytes)
{
    const Collective *comm = &line->cells[phase].comm;
    g_autofree char *key = g_strdup_printf("%u %u %u %" PRIu64 " %s", phase, comm->kind,
                                           comm->group, comm->bytes, line->name);
    const int64_t *found = g_hash_table_lookup(labels->indices, key);
    if (found)
        return *found;
    size_t size =
        NAMELESS_BYTES + CHARACTER_BYTES * MIN(strlen(line->name), PAGE_SHORTEST_CUT_TEXT);
    if (size > *room_bytes)
        return NO_ROOM;
    *room_bytes -= size;
    int64_t index = (int64_t)json_object_array_length(labels->list);
    json_object_array_add(labels->list, new_label(line->name, phase, comm));
    g_hash_table_insert(labels->indices, g_steal_pointer(&key), g_memdup2(&index, sizeof index));
    return index;
}
