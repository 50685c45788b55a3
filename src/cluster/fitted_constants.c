#include "cluster/fitted_constants.h"

#include <string.h>

#include "base/embedded.h"

Ini *fitted_read(void)
{
    Ini *all = ini_new("configs/fitted");
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, "configs/fitted/"))
            continue;
        g_autoptr(TextReader) reader = embedded_open(file);
        g_autoptr(Ini) ini = ini_read(reader, NULL);
        g_assert(ini);
        for (guint i = 0; i < ini->entries->len; i++) {
            const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
            ini_set(all, entry->key, entry->value, entry->line);
        }
    }
    return all;
}

bool fitted_apply(const Ini *fitted, ClusterPart part, Cluster *cluster, GError **error)
{
    const char *family = part == PART_GPU ? cluster->gpu.family : cluster->fabric.family;
    g_autofree char *prefix = g_strconcat(family, ".", NULL);
    for (guint i = 0; i < fitted->entries->len; i++) {
        const IniEntry *entry = &g_array_index(fitted->entries, IniEntry, i);
        if (!g_str_has_prefix(entry->key, prefix))
            continue;
        const Field *field = fields_find(cluster_fields[part], entry->key + strlen(prefix));
        if (field &&
            !field_parse(field, cluster, entry->value, entry->key, ini_place(fitted, entry), error))
            return false;
    }
    return true;
}
