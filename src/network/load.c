#include "network/load.h"

#include "network/fat_tree.h"

bool network_is_described(const Cluster *cluster, const NetworkOptions *options)
{
    bool is_packed = !options->placement || g_str_equal(options->placement, PLACEMENT_PACKED);
    bool hashes = cluster->states_routing && cluster_routing(cluster) == ROUTING_ECMP;
    return cluster->nodes_per_leaf > 0 || cluster->oversubscription > 1 || !cluster->rails ||
           cluster->nodes_per_pod > 0 || cluster->sites > 1 || hashes || options->topology ||
           options->slow_links || options->neighbours > 0 || !is_packed;
}

Network *network_load(const Cluster *cluster, const NetworkOptions *options, uint32_t least_hosts,
                      Notes *notes, GError **error)
{
    if (options->topology || options->slow_links) {
        error_set_at(error, PLACE_CALL, "--topology and --slow-link cannot be used yet");
        return NULL;
    }
    return fat_tree_build(cluster, MAX(least_hosts, 1), notes, error);
}

void network_adapt_cluster(const Network *network, Cluster *cluster, Notes *notes)
{
    const NetworkFile *file = &network->file;
    if (file->gpus_per_host == 0 || file->gpus_per_host == cluster->gpus_per_node)
        return;
    notes_add(notes, "%s has %u GPUs a node, which replace the %u of %s", file->path,
              file->gpus_per_host, cluster->gpus_per_node, cluster->name);
    cluster->gpus_per_node = file->gpus_per_host;
}
