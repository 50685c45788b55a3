/* Rules that stand in for NCCL's search of a machine's topology. docs/nccl.md lists them. */
#include "comm/nccl_inputs.h"

#include <math.h>

#include "base/units.h"
#include "base/whole.h"
#include "comm/nccl_search.h"

enum { MAX_NVLS_HEADS = 32, MAX_COLL_CHANNELS = 64, GPUS_PER_PCIE_SOCKET = 4, NICS_PER_GRACE = 2 };

/* NCCL rates PCIe 4.0 x16 at 24 of its 32 GB/s, and the link between sockets at 10. */
#define PCIE_SHARE 0.75
#define SOCKET_LINK_GBps 10.0

/* One NVLink in one direction: its line rate, and what NCCL counts on. */
static const struct {
    double line_GBps;
    double rated_GBps;
} nvlinks[GENERATION_COUNT] = {{25, 20}, {25, 20}, {25, 20.6}, {50, 40.1}};

/* One of the group's NCCL nodes, as the search sees it. */
typedef struct {
    uint32_t cc;
    uint32_t gpus;
    bool spans_nodes;
    ScaleUp scale_up;
    bool is_grace; /* the NICs hang off the CPU */
    bool crosses_sockets;
    double port_GBps;    /* from one GPU to the others */
    double channel_GBps; /* the most that one channel gets of that */
    uint32_t nics;
    double nic_GBps;
    const double *speeds;
} Node;

static void rate_scale_up(const Cluster *cluster, Node *node)
{
    double link_GBps = nvlinks[nccl_generation(node->cc)].rated_GBps;
    double links = cluster->gpu.nvlink_GBps / nvlinks[nccl_generation(node->cc)].line_GBps;
    node->port_GBps = node->channel_GBps = links * link_GBps;
    if (node->scale_up == SCALE_UP_PCIE) {
        node->crosses_sockets = node->gpus > GPUS_PER_PCIE_SOCKET;
        node->port_GBps = node->channel_GBps = cluster->gpu.nvlink_GBps * PCIE_SHARE;
    } else if (node->scale_up == SCALE_UP_MESH) {
        /* Only the links to the group's other GPUs count, and a channel takes a single link. */
        double peers = (node->gpus - 1.0) / MAX(cluster->gpus_per_node - 1, 1);
        node->port_GBps = fmin(ceil(links * peers), links) * link_GBps;
        node->channel_GBps = link_GBps;
    }
}

static void rate_nics(const Cluster *cluster, GroupShape shape, Node *node)
{
    /* A GPU with several NICs sees them fused into one. */
    uint32_t host_nics = CLAMP(cluster->nics_per_node, 1, cluster->gpus_per_node);
    node->nic_GBps = cluster->nic_gbps / BITS_PER_BYTE * cluster->nics_per_node / host_nics;
    uint32_t host_gpus = MIN(divide_up(shape.ranks, shape.nodes), cluster->gpus_per_node);
    uint32_t used = divide_up(host_gpus * host_nics, cluster->gpus_per_node);
    if (node->is_grace)
        used = MIN(divide_up(used, NICS_PER_GRACE) * NICS_PER_GRACE, host_nics);
    node->nics = used * divide_up(shape.nodes, shape.domains);
    /* Before Ampere, a NIC's reads cost an eighth on the way back, which a lone GPU needs too. */
    if (node->cc < CC_AMPERE && node->gpus == 1)
        node->nic_GBps /= 1.125;
    /* Keeps times finite on a cluster with no network; commands refuse such a job earlier. */
    node->nic_GBps = fmax(node->nic_GBps, 1e-9);
}

static Node node_of(const Cluster *cluster, GroupShape shape)
{
    Node node = {
        .cc = (uint32_t)lround(10 * cluster->gpu.compute_capability),
        .gpus = divide_up(shape.ranks, shape.domains),
        .spans_nodes = shape.domains > 1,
        .scale_up = (ScaleUp)cluster->gpu.scale_up,
        .is_grace = cluster->cpu == CPU_ARM,
    };
    node.speeds = nccl_speeds(nccl_generation(node.cc), node.spans_nodes);
    rate_scale_up(cluster, &node);
    rate_nics(cluster, shape, &node);
    return node;
}

/* A chain through k GPUs has k - 1 hops for k ports, so its channels get more than a port. */
static double chain_GBps(const Node *node)
{
    if (node->gpus == 1)
        return HUGE_VAL;
    bool shares_bus = node->scale_up == SCALE_UP_PCIE;
    return shares_bus ? node->port_GBps : node->port_GBps * node->gpus / (node->gpus - 1);
}

static Graph with_paths(const Node *node, Graph graph)
{
    PathKind over_pcie = node->crosses_sockets ? PATH_SYS : PATH_PIX;
    graph.intra_path = node->gpus == 1                   ? PATH_LOC
                       : node->scale_up == SCALE_UP_PCIE ? over_pcie
                                                         : PATH_NVL;
    graph.inter_path = !node->spans_nodes ? PATH_PIX : node->is_grace ? PATH_P2C : over_pcie;
    return graph;
}

static Graph ring_of(const Node *node)
{
    Capacity capacity = {1, node->port_GBps, node->port_GBps, node->channel_GBps};
    if (node->spans_nodes)
        capacity = (Capacity){node->nics, node->nic_GBps, chain_GBps(node), node->channel_GBps};
    if (node->crosses_sockets) {
        /* A closed ring takes both directions between the sockets; an open one, only one. */
        capacity.channel_GBps = SOCKET_LINK_GBps;
        capacity.total_GBps =
            fmin(capacity.total_GBps, SOCKET_LINK_GBps * (node->spans_nodes ? 2 : 1));
    }
    return with_paths(node, nccl_split_channels(nccl_fill(node->speeds, capacity), node->cc));
}

/* The same channels, with their hops inside the node raised as far as they go. */
static Graph raise_intra(const Node *node, Graph graph, double total_GBps)
{
    double limit_GBps =
        fmin(fmin(2 * graph.inter_GBps, node->channel_GBps), total_GBps / graph.channels);
    graph.intra_GBps = fmax(graph.intra_GBps, nccl_speed_within(node->speeds, limit_GBps));
    return graph;
}

static Graph at_speed(Graph graph, double speed_GBps)
{
    graph.intra_GBps = graph.inter_GBps = speed_GBps;
    return graph;
}

static double next_slower_GBps(const Node *node, double speed_GBps)
{
    return nccl_speed_within(node->speeds, 0.99 * speed_GBps);
}

/* Among three or four Blackwell GPUs the search finds faster trees that start from one GPU. */
static bool has_fast_small_tree(const Node *node)
{
    return node->cc >= CC_BLACKWELL && node->scale_up == SCALE_UP_SWITCH && node->gpus > 2 &&
           node->gpus <= 4;
}

static Graph tree_of(const Node *node, Graph ring)
{
    if (!node->spans_nodes) {
        /* Two GPUs: a tree's one hop leaves the other direction to a second channel. */
        double gain = node->gpus == 2 ? 2 : has_fast_small_tree(node) ? 1.125 : 1;
        double limit_GBps = fmin(gain * ring.intra_GBps, node->channel_GBps);
        return at_speed(ring, fmax(ring.intra_GBps, nccl_speed_within(node->speeds, limit_GBps)));
    }
    if (node->scale_up != SCALE_UP_PCIE)
        return raise_intra(node, ring, chain_GBps(node));
    /* On PCIe, a GPU's traffic to the NIC and to its neighbours shares one link. */
    if (node->crosses_sockets)
        return at_speed(ring, next_slower_GBps(node, ring.inter_GBps));
    if (node->gpus == 1) {
        ring.intra_GBps = nccl_speed_within(node->speeds, 2 * ring.inter_GBps);
        return ring;
    }
    double shared_GBps = node->port_GBps / 1.5 / ring.channels;
    return at_speed(ring, nccl_speed_within(node->speeds, fmin(ring.inter_GBps, shared_GBps)));
}

static bool tree_has_one_nic_gpu(const Node *node)
{
    if (!node->spans_nodes)
        return has_fast_small_tree(node);
    return node->gpus == 1 || (node->cc >= CC_HOPPER && !node->is_grace);
}

static bool rings_share_order(const Node *node)
{
    if (node->spans_nodes)
        return !node->crosses_sockets && node->nics <= (node->is_grace ? NICS_PER_GRACE : 1);
    return node->gpus <= (node->scale_up == SCALE_UP_MESH ? 2 : MAX_SEARCH_CHANNELS);
}

/* A channel for each head GPU. A port carries every channel once, and its own twice. */
static Graph nvls_of(const Node *node)
{
    uint32_t heads =
        MIN(node->spans_nodes ? MIN(node->gpus, node->nics) : node->gpus, (uint32_t)MAX_NVLS_HEADS);
    double nic_GBps = node->spans_nodes ? node->nic_GBps : HUGE_VAL;
    double intra_GBps =
        nccl_speed_within(node->speeds, fmin(node->port_GBps / (heads + 1), nic_GBps));
    double inter_GBps = nccl_speed_within(node->speeds, fmin(2 * intra_GBps, nic_GBps));
    return with_paths(node, (Graph){heads, intra_GBps, inter_GBps});
}

static void add_collnet(const Node *node, NcclInputs *inputs)
{
    inputs->has_collnet = inputs->has_collnet_chain = inputs->has_collnet_gather = true;
    inputs->collnet_heads = MIN(node->gpus, node->nics);
    inputs->graphs[GRAPH_CHAIN] = inputs->graphs[GRAPH_TREE];
    double speed_GBps = nccl_speed_within(node->speeds, node->nic_GBps);
    Graph direct = {MIN(inputs->collnet_heads, MAX_SEARCH_CHANNELS), speed_GBps, speed_GBps};
    inputs->graphs[GRAPH_DIRECT] = with_paths(node, raise_intra(node, direct, HUGE_VAL));
}

static uint32_t coll_channels_of(const NcclInputs *inputs)
{
    const Graph *ring = &inputs->graphs[GRAPH_RING];
    const Graph *chain = &inputs->graphs[GRAPH_CHAIN];
    uint32_t channels = 2 * ring->channels;
    if (inputs->has_collnet && inputs->ranks > inputs->nodes &&
        chain->intra_GBps > chain->inter_GBps)
        channels += channels / 2;
    if (inputs->min_cc >= CC_HOPPER && inputs->nodes > 1 && ring->intra_GBps > 45 && channels < 16)
        channels *= 2;
    return MIN(channels, MAX_COLL_CHANNELS);
}

NcclInputs nccl_inputs_derive(const Cluster *cluster, GroupShape shape)
{
    Node node = node_of(cluster, shape);
    bool has_nvswitch = node.scale_up == SCALE_UP_SWITCH;
    NcclInputs inputs = {
        .ranks = shape.ranks,
        .nodes = shape.domains,
        .max_local_ranks = node.gpus,
        .min_cc = node.cc,
        .max_cc = node.cc,
        .cpu = (Cpu)cluster->cpu,
        .nic_latency_us = cluster->nic_latency_us,
        .pipe_ops = 1,
        .has_nvswitch = has_nvswitch,
        .has_nvls = has_nvswitch && node.cc >= CC_HOPPER && node.gpus >= 2,
        .rings_share_order = rings_share_order(&node),
        .tree_has_one_nic_gpu = tree_has_one_nic_gpu(&node),
    };
    inputs.graphs[GRAPH_RING] = ring_of(&node);
    inputs.graphs[GRAPH_TREE] = tree_of(&node, inputs.graphs[GRAPH_RING]);
    if (inputs.has_nvls)
        inputs.graphs[GRAPH_NVLS] = nvls_of(&node);
    if (cluster->collnet && node.spans_nodes)
        add_collnet(&node, &inputs);
    inputs.coll_channels = coll_channels_of(&inputs);
    return inputs;
}
