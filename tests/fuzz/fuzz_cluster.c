/* INI files, and clusters made from them. What is shown must read back. */
#include <string.h>

#include "base/format_versions.h"
#include "base/preset.h"
#include "cluster/cluster_file.h"
#include "target.h"

static bool read_cluster(const void *data, size_t size, Cluster *cluster, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(Ini) file =
        preset_parse("clusters", "cluster", reader, CLUSTER_FORMAT_VERSION, error);
    return file && cluster_resolve(file, NULL, NULL, cluster, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    Cluster cluster;
    bool is_read = read_cluster(data, size, &cluster, &error);
    check_outcome(is_read, error);
    if (!is_read)
        return 0;
    /* Escaping may lengthen these past their limit. */
    cluster.description[0] = cluster.name[0] = '\0';
    g_autofree char *shown = cluster_format(&cluster);
    g_assert(read_cluster(shown, strlen(shown), &cluster, NULL));
    return 0;
}
