#include "network/fat_tree.h"

#include <math.h>

#include "base/bounds.h"
#include "base/units.h"
#include "base/whole.h"

/* A segment is the nodes that share a leaf, or with rails a leaf for each NIC. Every leaf has one
 * cable to each spine of its pod. Spine i of every pod has one to each core of plane i. Each switch
 * of a site's top tier has one to its border, which is wide enough never to limit. */
typedef struct {
    const Cluster *cluster;
    Network *network;
    uint32_t sites;
    uint32_t pod_hosts;
    uint32_t segment_hosts;
    uint32_t segment_leaves;
    double nic_GBps;
    Uplinks of_leaf;  /* none where one leaf holds a site */
    Uplinks of_spine; /* none where one pod does */
    uint32_t site;    /* that is being built */
} Tree;

Uplinks fat_tree_uplinks(double cables, double GBps)
{
    double count = CLAMP(round(cables), 1, LIMIT_CABLES);
    return (Uplinks){(uint32_t)count, GBps * (cables / count)};
}

bool fat_tree_check_nics(const Cluster *cluster, GError **error)
{
    return (cluster->nics_per_node > 0 && cluster->nic_gbps > 0) ||
           fail(error, ERROR_INPUT,
                "%s has no network between nodes; expected nics_per_node and nic_gbps above 0",
                cluster->name);
}

static Tree plan_tree(const Cluster *cluster, uint32_t hosts)
{
    Tree tree = {cluster, .sites = CLAMP(cluster->sites, 1, hosts),
                 .segment_leaves = cluster->rails ? cluster->nics_per_node : 1,
                 .nic_GBps = cluster->nic_gbps / BITS_PER_BYTE};
    uint32_t site_hosts = divide_up(hosts, tree.sites);
    bool has_pods = cluster->nodes_per_pod > 0 && cluster->nodes_per_pod < site_hosts;
    tree.pod_hosts = has_pods ? cluster->nodes_per_pod : site_hosts;
    tree.segment_hosts = cluster_leaf_nodes(cluster);
    /* Only an oversubscribed leaf is any narrower for being built smaller. */
    if (has_pods || cluster->oversubscription <= 1)
        tree.segment_hosts = MIN(tree.segment_hosts, tree.pod_hosts);
    double host_ports = (double)cluster->nics_per_node / tree.segment_leaves;
    if (has_pods || tree.segment_leaves > 1 || tree.segment_hosts < site_hosts)
        tree.of_leaf = fat_tree_uplinks(tree.segment_hosts * host_ports / cluster->oversubscription,
                                        tree.nic_GBps);
    double pod_leaves = (double)tree.pod_hosts / tree.segment_hosts * tree.segment_leaves;
    if (has_pods)
        tree.of_spine =
            fat_tree_uplinks(pod_leaves / cluster->pod_oversubscription, tree.of_leaf.GBps);
    return tree;
}

static bool check_size(const Tree *tree, uint32_t hosts, GError **error)
{
    double nics = (double)hosts * tree->cluster->nics_per_node;
    double pods = (double)tree->sites * divide_up(divide_up(hosts, tree->sites), tree->pod_hosts);
    double leaves = pods * divide_up(tree->pod_hosts, tree->segment_hosts) * tree->segment_leaves;
    double spines = pods * tree->of_leaf.count;
    double cores = (double)tree->sites * tree->of_leaf.count * tree->of_spine.count;
    double cables = nics + leaves * tree->of_leaf.count + spines * tree->of_spine.count;
    return network_check_size(nics, leaves + spines + cores, cables, PLACE_CALL, error);
}

static Span add_switches(const Tree *tree, uint32_t count)
{
    const Span added = {tree->network->vertices->len, count};
    for (uint32_t i = 0; i < count; i++)
        network_vertex(tree->network, network_add_switch(tree->network, NULL))->site = tree->site;
    return added;
}

static void join_to_all(const Tree *tree, uint32_t from, Span to, double GBps)
{
    for (uint32_t i = 0; i < to.count; i++)
        network_add_cable(tree->network, (Cable){{from, to.first + i}, GBps});
}

/* Returns its leaves. */
static Span add_segment(const Tree *tree, uint32_t hosts, Span spines)
{
    Network *network = tree->network;
    const Span leaves = add_switches(tree, tree->segment_leaves);
    for (uint32_t i = 0; i < hosts; i++) {
        uint32_t host = network_add_host(network, NULL, tree->cluster->nics_per_node);
        const Span nics = network_host(network, host)->nics;
        for (uint32_t rail = 0; rail < nics.count; rail++) {
            network_vertex(network, nics.first + rail)->site = tree->site;
            network_add_cable(
                network,
                (Cable){{nics.first + rail, leaves.first + rail % leaves.count}, tree->nic_GBps});
        }
    }
    for (uint32_t i = 0; i < leaves.count; i++)
        join_to_all(tree, leaves.first + i, spines, tree->of_leaf.GBps);
    return leaves;
}

/* Returns its top tier. */
static Span add_pod(const Tree *tree, uint32_t hosts, Span cores)
{
    const Span spines = add_switches(tree, tree->of_leaf.count);
    Span leaves = {0};
    for (uint32_t done = 0; done < hosts; done += tree->segment_hosts)
        leaves = add_segment(tree, MIN(tree->segment_hosts, hosts - done), spines);
    uint32_t plane = tree->of_spine.count;
    for (uint32_t i = 0; i < spines.count; i++)
        join_to_all(tree, spines.first + i, (Span){cores.first + i * plane, plane},
                    tree->of_spine.GBps);
    return spines.count > 0 ? spines : leaves;
}

/* Likewise. */
static Span add_site(const Tree *tree, uint32_t hosts)
{
    const Span cores = add_switches(tree, tree->of_leaf.count * tree->of_spine.count);
    Span top = {0};
    for (uint32_t done = 0; done < hosts; done += tree->pod_hosts)
        top = add_pod(tree, MIN(tree->pod_hosts, hosts - done), cores);
    return cores.count > 0 ? cores : top;
}

/* From one site to another is two cables, by way of `wan`, so each has half of the latency. */
static void add_border(const Tree *tree, uint32_t hosts, Span top, uint32_t wan)
{
    const Cluster *cluster = tree->cluster;
    g_autofree char *name = g_strdup_printf("site%u", tree->site);
    uint32_t border = network_add_switch(tree->network, name);
    network_vertex(tree->network, border)->site = tree->site;
    double all_GBps = tree->nic_GBps * cluster->nics_per_node * hosts;
    for (uint32_t i = 0; i < top.count; i++)
        network_add_cable(tree->network, (Cable){{top.first + i, border}, all_GBps});
    double GBps = cluster->site_gbps > 0 ? cluster->site_gbps / BITS_PER_BYTE : all_GBps;
    network_add_cable(tree->network,
                      (Cable){{border, wan}, GBps, cluster->site_latency_us * NS_PER_US / 2});
}

static void note_assumptions(const Tree *tree, uint32_t hosts, Notes *notes)
{
    const Cluster *cluster = tree->cluster;
    if (cluster->nodes_per_leaf == 0 && cluster->oversubscription > 1)
        notes_add(notes,
                  "a leaf is taken to serve %u node%s%s; set nodes_per_leaf for another size",
                  tree->segment_hosts, plural(tree->segment_hosts),
                  tree->segment_leaves > 1 ? ", on one rail" : "");
    if (cluster->nodes_per_leaf > tree->pod_hosts && tree->of_spine.count > 0)
        notes_add(notes, "a leaf cannot span pods, so nodes_per_leaf is taken as %u",
                  tree->pod_hosts);
    if (tree->sites > 1 && cluster->site_gbps <= 0)
        notes_add(notes,
                  "the link between sites is taken to be no limit; set site_gbps to its rate");
    if (hosts > 1 && hosts % cluster->sites != 0)
        notes_add(notes,
                  "%u nodes cannot be shared equally by %u sites, so the first have one more",
                  hosts, cluster->sites);
}

Network *fat_tree_build(const Cluster *cluster, uint32_t hosts, Notes *notes, GError **error)
{
    if (!fat_tree_check_nics(cluster, error))
        return NULL;
    Tree tree = plan_tree(cluster, hosts);
    if (!check_size(&tree, hosts, error))
        return NULL;
    note_assumptions(&tree, hosts, notes);
    tree.network = network_new();
    uint32_t wan = tree.sites > 1 ? network_add_switch(tree.network, "wan") : 0;
    for (tree.site = 0; tree.site < tree.sites; tree.site++) {
        uint32_t site_hosts = hosts / tree.sites + (tree.site < hosts % tree.sites);
        const Span top = add_site(&tree, site_hosts);
        if (tree.sites > 1)
            add_border(&tree, site_hosts, top, wan);
    }
    network_finish(tree.network);
    return tree.network;
}
