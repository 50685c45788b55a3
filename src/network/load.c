#include "network/load.h"

#include <math.h>

#include "base/units.h"
#include "network/fat_tree.h"
#include "network/files/topology_file.h"
#include "network/reach.h"
#include "network/slow_links.h"
#include "network/switch_graph.h"

bool network_is_packed(const NetworkOptions *options)
{
    return !options->placement || g_str_equal(options->placement, PLACEMENT_PACKED);
}

bool network_is_described(const Cluster *cluster, const NetworkOptions *options)
{
    bool hashes = cluster->states_routing && cluster_routing(cluster) == ROUTING_ECMP;
    return cluster->nodes_per_leaf > 0 || cluster->oversubscription > 1 || !cluster->rails ||
           cluster->nodes_per_pod > 0 || cluster->sites > 1 || hashes || options->topology ||
           options->slow_links || options->neighbours > 0 || !network_is_packed(options);
}

static Network *read_file(const char *path, const Cluster *cluster, uint32_t least_hosts,
                          Notes *notes, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
    g_autoptr(Network) network = reader ? topology_file_read(reader, cluster, notes, error) : NULL;
    if (!network || network->hosts->len >= least_hosts)
        return g_steal_pointer(&network);
    g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                "%s: the network has %u node%s; expected at least the %u that are asked for",
                network->file.path, network->hosts->len, plural(network->hosts->len), least_hosts);
    return NULL;
}

Network *network_load(const Cluster *cluster, const NetworkOptions *options, uint32_t least_hosts,
                      Notes *notes, GError **error)
{
    g_autoptr(Network) network =
        options->topology ? read_file(options->topology, cluster, least_hosts, notes, error)
                          : fat_tree_build(cluster, MAX(least_hosts, 1), notes, error);
    if (!network ||
        (options->slow_links && !slow_links_apply(network, options->slow_links, notes, error)))
        return NULL;
    if (!switch_graph_check_size(network, error))
        return NULL;
    bool may_be_cut = options->topology || options->slow_links;
    return !may_be_cut || network_check_reach(network, notes, error) ? g_steal_pointer(&network)
                                                                     : NULL;
}

void network_adapt_cluster(const Network *network, Cluster *cluster, Notes *notes)
{
    const NetworkFile *file = &network->file;
    if (!file->path)
        return;
    if (file->gpus_per_host > 0 && file->gpus_per_host != cluster->gpus_per_node) {
        notes_add(notes, "%s has %u GPU%s a node, in place of the %u of %s", file->path,
                  file->gpus_per_host, plural(file->gpus_per_host), cluster->gpus_per_node,
                  cluster->name);
        cluster->gpus_per_node = file->gpus_per_host;
        if (cluster->fabric.nvlink_domain > 0 && file->nvlink_gpus == 0)
            notes_add(notes,
                      "NVLink is taken to end at the nodes of %s, so nvlink_domain is not used",
                      file->path);
        cluster->fabric.nvlink_domain = 0;
    }
    if (file->nvlink_gpus > 0 && file->nvlink_gpus != cluster->fabric.nvlink_domain) {
        notes_add(notes, "the NVSwitches of %s span servers, so nvlink_domain is taken as %u",
                  file->path, file->nvlink_gpus);
        cluster->fabric.nvlink_domain = file->nvlink_gpus;
    }
    double gbps = file->nic_GBps * BITS_PER_BYTE;
    if (file->nics_per_host == cluster->nics_per_node &&
        fabs(gbps - cluster->nic_gbps) < 1e-6 * gbps)
        return;
    notes_add(notes,
              "%s gives the %u GPU%s of a node %u NIC%s of %g Gb/s, in place of the %u of %g in %s",
              file->path, cluster->gpus_per_node, plural(cluster->gpus_per_node),
              file->nics_per_host, plural(file->nics_per_host), gbps, cluster->nics_per_node,
              cluster->nic_gbps, cluster->name);
    cluster->nics_per_node = file->nics_per_host;
    cluster->nic_gbps = gbps;
}
