#include "model/hf/model_type.h"

#include "base/embedded.h"
#include "base/names.h"

JsonText *model_types_read(void)
{
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/model_types.json"));
    JsonText *types = json_text_read(reader, NULL);
    g_assert(types);
    return types;
}

static json_object *entry_in(const JsonText *types, const char *section, const char *name)
{
    return json_object_object_get(json_object_object_get(types->root, section), name);
}

static void merge_member(json_object *merged, const char *name, json_object *member)
{
    json_object *earlier = json_object_object_get(merged, name);
    if (!earlier) {
        json_object_deep_copy(member, &earlier, NULL);
        json_object_object_add(merged, name, earlier);
    } else if (json_object_is_type(member, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(member); i++)
            json_object_array_add(earlier, json_object_get(json_object_array_get_idx(member, i)));
    } else {
        json_object_object_foreach(member, key, value)
            json_object_object_add(earlier, key, json_object_get(value));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): parts are the project's own, and nest three deep. */
static void merge(const JsonText *types, json_object *merged, json_object *entry)
{
    json_object *like = json_object_object_get(entry, "like");
    for (size_t i = 0; like && i < json_object_array_length(like); i++)
        merge(types, merged,
              entry_in(types, "parts", json_object_get_string(json_object_array_get_idx(like, i))));
    json_object_object_foreach(entry, name, member) merge_member(merged, name, member);
}

json_object *model_type_find(const JsonText *types, const char *name)
{
    json_object *entry = NULL;
    json_object_object_foreach(json_object_object_get(types->root, "types"), key,
                               value) if (names_match(key, name)) entry = value;
    if (!entry)
        return NULL;
    json_object *twin = json_object_object_get(entry, "same_as");
    if (twin)
        entry = entry_in(types, "types", json_object_get_string(twin));
    json_object *merged = json_object_new_object();
    if (!json_object_object_get(entry, "text"))
        merge(types, merged, entry_in(types, "parts", "base"));
    merge(types, merged, entry);
    return merged;
}

char *model_types_join(const JsonText *types)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    json_object_object_foreach(json_object_object_get(types->root, "types"), name,
                               entry) if (!json_object_object_get(entry, "has") &&
                                          !g_str_has_suffix(name, "_text"))
        g_ptr_array_add(names, name);
    g_ptr_array_add(names, NULL);
    return names_join((const char *const *)names->pdata);
}
