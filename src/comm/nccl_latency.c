/* The latency that NCCL expects of each pair. */
#include <math.h>

#include "comm/nccl_pair.h"

typedef struct {
    double base_us;
    double nvlink_us;
    double pci_us;
    double net_us;
} Hops;

static const Hops pair_hops[ALGORITHM_COUNT][PROTOCOL_COUNT] = {
    [ALGORITHM_TREE][PROTOCOL_LL] = {6.8, 0.6, 1, 5},
    [ALGORITHM_TREE][PROTOCOL_LL128] = {14, 1.25, 1.9, 8.5},
    [ALGORITHM_TREE][PROTOCOL_SIMPLE] = {8.4, 4, 4, 14},
    [ALGORITHM_RING][PROTOCOL_LL] = {6.6, 0.6, 1, 2.7},
    [ALGORITHM_RING][PROTOCOL_LL128] = {14, 1.9, 2.5, 4},
    [ALGORITHM_RING][PROTOCOL_SIMPLE] = {8.4, 3.4, 5.7, 14},
    [ALGORITHM_COLLNET_DIRECT][PROTOCOL_SIMPLE] = {0, 3.7, 3.7, 31},
    [ALGORITHM_COLLNET_CHAIN][PROTOCOL_SIMPLE] = {0, 2.8, 2.8, 30},
    [ALGORITHM_NVLS][PROTOCOL_SIMPLE] = {0, 25, 0, 18},
    [ALGORITHM_NVLS_TREE][PROTOCOL_SIMPLE] = {0, 25, 0, 20.9},
    [ALGORITHM_PAT][PROTOCOL_SIMPLE] = {8, 4, 4, 14},
};

static Hops hops_of(const NcclInputs *inputs, Algorithm algorithm, Protocol protocol)
{
    Hops hops = pair_hops[algorithm][protocol];
    if (inputs->cpu == CPU_POWER && algorithm == ALGORITHM_TREE && protocol == PROTOCOL_SIMPLE)
        hops.pci_us = pair_hops[ALGORITHM_RING][protocol].pci_us;
    return hops;
}

static double local_hop_us(Hops hops, const Graph *graph)
{
    return graph->intra_path == PATH_NVL ? hops.nvlink_us : hops.pci_us;
}

static double network_hop_us(const NcclInputs *inputs, Pair pair)
{
    Algorithm counted = inputs->ranks == inputs->nodes ? ALGORITHM_TREE : pair.algorithm;
    /* Simple pays the NIC's latency again to flush. */
    return pair_hops[counted][pair.protocol].net_us +
           (pair.protocol == PROTOCOL_SIMPLE ? 2 : 1) * inputs->nic_latency_us;
}

/* Broadcast and reduce: the hops overlap where all rings go the same way. */
static double rooted_ring_us(const NcclInputs *inputs, Protocol protocol)
{
    bool counts_as_tree = !inputs->rings_share_order && protocol == PROTOCOL_SIMPLE;
    Hops hops = hops_of(inputs, counts_as_tree ? ALGORITHM_TREE : ALGORITHM_RING, protocol);
    double hop_us =
        inputs->nodes > 1 ? hops.net_us : local_hop_us(hops, &inputs->graphs[GRAPH_RING]);
    return inputs->rings_share_order ? hop_us : inputs->ranks * hop_us;
}

static double ring_us(const NcclInputs *inputs, CollectiveKind kind, Protocol protocol,
                      double local_us, double network_us)
{
    if (kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE)
        return rooted_ring_us(inputs, protocol);
    double network_steps = nccl_steps(kind, inputs->nodes);
    double host_us = inputs->nodes == 1 ? 0 : inputs->cpu == CPU_AMD ? 2 : 1;
    if (protocol == PROTOCOL_SIMPLE)
        host_us *= 3;
    return (nccl_steps(kind, inputs->ranks) - network_steps) * fmax(local_us, host_us) +
           network_steps * network_us;
}

double nccl_pair_latency_us(const NcclInputs *inputs, CollectiveKind kind, Pair pair)
{
    Hops hops = hops_of(inputs, pair.algorithm, pair.protocol);
    double local_us = local_hop_us(hops, nccl_graph_of(inputs, pair.algorithm));
    double network_us = network_hop_us(inputs, pair);
    uint32_t local_peers = inputs->ranks / inputs->nodes - 1;
    uint32_t depth = g_bit_storage(inputs->nodes) - 1;
    switch (pair.algorithm) {
    case ALGORITHM_TREE:
        return hops.base_us + 2 * (local_peers * local_us + depth * network_us);
    case ALGORITHM_RING:
        return hops.base_us + ring_us(inputs, kind, pair.protocol, local_us, network_us);
    case ALGORITHM_COLLNET_DIRECT:
        return 2 * (MIN(local_peers, 1) * local_us + 0.4 * local_peers) + network_us;
    case ALGORITHM_COLLNET_CHAIN:
        return 2 * local_peers * local_us + network_us;
    case ALGORITHM_NVLS:
        return local_us + (inputs->nodes > 1 ? network_us : 0);
    case ALGORITHM_NVLS_TREE:
        return local_us + 2 * depth * network_us;
    case ALGORITHM_PAT:
        return hops.base_us + depth * network_us / 3.5 + 2.8 * inputs->ranks;
    case ALGORITHM_NONE:
    case ALGORITHM_COUNT:
        break;
    }
    return 0;
}
