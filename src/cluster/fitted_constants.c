#include "cluster/fitted_constants.h"

#include <string.h>

#include "base/embedded.h"

Ini *fitted_read_without(const char *path)
{
    Ini *all = ini_new("configs/fitted");
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, "configs/fitted/") || g_strcmp0(file->path, path) == 0)
            continue;
        g_autoptr(TextReader) reader = embedded_open(file);
        g_autoptr(Ini) ini = ini_read(reader, NULL);
        g_assert(ini);
        ini_set_all(all, ini);
    }
    return all;
}

Ini *fitted_read(void)
{
    return fitted_read_without(NULL);
}

/* The field that a key of the form FAMILY.KEY sets on this cluster, or NULL. */
static const Field *field_of_family(const char *key, ClusterPart part, const Cluster *cluster)
{
    const char *const families[PART_COUNT][3] = {
        [PART_GPU] = {cluster->gpu.family, cluster->gpu.architecture, cluster->gpu.kernel_family},
        [PART_FABRIC] = {cluster->fabric.family},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families[part]) && families[part][i]; i++) {
        size_t length = strlen(families[part][i]);
        if (strncmp(key, families[part][i], length) == 0 && key[length] == '.')
            return fields_find(cluster_fields[part], key + length + 1);
    }
    return NULL;
}

bool fitted_apply(const Ini *fitted, ClusterPart part, Cluster *cluster, GError **error)
{
    for (const Field *field = cluster_fields[part]; field->name; field++) {
        const IniEntry *entry = ini_find(fitted, field->name);
        if (entry &&
            !field_parse(field, cluster, entry->value, entry->key, ini_place(fitted, entry), error))
            return false;
    }
    for (guint i = 0; i < fitted->entries->len; i++) {
        const IniEntry *entry = &g_array_index(fitted->entries, IniEntry, i);
        const Field *field = field_of_family(entry->key, part, cluster);
        if (field &&
            !field_parse(field, cluster, entry->value, entry->key, ini_place(fitted, entry), error))
            return false;
    }
    return true;
}
