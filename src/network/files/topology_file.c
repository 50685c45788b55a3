#include "network/files/topology_file.h"

#include <string.h>

#include "base/names.h"
#include "network/files/format.h"
#include "network/tally.h"

static bool refuse_traffic(TopologyReading *reading, GError **error)
{
    return fail_at(error, topology_place(reading),
                   "this is htsim's traffic, not a topology; expected it after `net --traffic`");
}

static const TopologyFormat traffic = {.pattern = "^\\h*Connections\\h+\\d",
                                       .read = refuse_traffic};

static const TopologyFormat *const formats[] = {
    &ibnetdiscover_topology, &slurm_conf_topology, &astra_topology, &slurm_yaml_topology, &traffic,
    &htsim_topology,         &simai_topology,
};

/* They may be longer than a peek. Returns what follows them, or NULL on an error. */
static const char *skip_comments(TextReader *reader, GError **error)
{
    for (;;) {
        const char *start = text_reader_peek(reader, error);
        size_t lines = 0;
        for (const char *at = start; at && (at = strchr(at, '\n')); start = ++at, lines++)
            if (!strchr("#\n", start[strspn(start, " \t")]))
                break;
        if (lines == 0)
            return start;
        for (char *line = NULL; lines > 0; lines--)
            if (text_reader_line(reader, &line, error) == READ_FAILED)
                return NULL;
    }
}

static const TopologyFormat *find_format(TextReader *reader, GError **error)
{
    const char *start = skip_comments(reader, error);
    if (!start)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_regex_match_simple(formats[i]->pattern, start,
                                 G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
            return formats[i];
    error_set_at(error, text_reader_place(reader),
                 "%s; expected SimAI's or htsim's topology file, ibnetdiscover's output, "
                 "ASTRA-sim's network, or Slurm's topology.conf or topology.yaml",
                 *start ? "the file is no known kind of topology" : "the file is empty");
    return NULL;
}

static void find_usual_nics(Network *network)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < network->hosts->len; i++) {
        const Span nics = network_host(network, i)->nics;
        g_array_append_vals(counts, &(double){nics.count}, 1);
        for (uint32_t nic = nics.first; nic < span_end(nics); nic++)
            g_array_append_vals(rates, &(double){network_vertex_GBps(network, nic)}, 1);
    }
    network->file.nics_per_host = (uint32_t)tally_commonest(counts);
    network->file.nic_GBps = tally_commonest(rates);
}

static void note_replaced_keys(const TopologyReading *reading, const TopologyFormat *format)
{
    const Cluster *cluster = reading->cluster;
    bool has_links = !format->takes_cluster_links;
    const struct {
        const char *name;
        bool is_replaced;
    } keys[] = {
        {"nodes_per_leaf", cluster->nodes_per_leaf > 0},
        {"oversubscription", has_links && cluster->oversubscription > 1},
        {"rails", !cluster->rails},
        {"nodes_per_pod", cluster->nodes_per_pod > 0},
        {"pod_oversubscription", has_links && cluster->pod_oversubscription > 1},
        {"sites", cluster->sites > 1},
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].is_replaced)
            g_ptr_array_add(names, g_strdup(keys[i].name));
    g_autofree char *list = names->len > 0 ? names_enumerate(names, "") : NULL;
    if (list)
        notes_add(reading->notes, "%s %s no effect beside %s, which gives the network", list,
                  names->len > 1 ? "have" : "has", reading->path);
}

Network *topology_file_read(TextReader *reader, const Cluster *cluster, Notes *notes,
                            GError **error)
{
    const TopologyFormat *format = find_format(reader, error);
    if (!format)
        return NULL;
    g_autoptr(Network) network = network_new();
    network->file.path = g_string_chunk_insert(network->names, text_reader_place(reader).source);
    network->file.kind = format->kind;
    TopologyReading reading = {reader, network->file.path, cluster, network, notes};
    if (!format->read(&reading, error))
        return NULL;
    network_finish(network);
    find_usual_nics(network);
    note_replaced_keys(&reading, format);
    return g_steal_pointer(&network);
}
