/* The bandwidth that NCCL expects of each pair. */
#include <math.h>

#include "comm/nccl_pair.h"

enum { ONE_NODE, TWO_NODES, MORE_NODES, SCALE_COUNT };

/* The most that one channel reaches, by the count of nodes. */
typedef struct {
    double ring_ll128_GBps[SCALE_COUNT];
    double tree_ll128_GBps[SCALE_COUNT];
    double tree_GBps[SCALE_COUNT];
    double nvls_tree_GBps[SCALE_COUNT];
    double nvls_efficiency;
    double one_node_ll_GBps; /* for all channels together */
} Caps;

static const Caps generation_caps[GENERATION_COUNT] = {
    {{20, 20, 20}, {20, 20, 20}, {26.5, 18.5, 10}, {26.5, 18.5, 10}, 0, 39},
    {{20, 20, 20}, {20, 20, 20}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, 0, 87.7},
    {{36.7, 36.7, 36.7}, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, 0.85, 141},
    {{40, 40, 40}, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}, 0.74, 282},
};

static const Caps *caps_of(const NcclInputs *inputs)
{
    return &generation_caps[nccl_generation(inputs->min_cc)];
}

static uint32_t scale_of(const NcclInputs *inputs)
{
    return MIN(inputs->nodes - 1, (uint32_t)MORE_NODES);
}

/* Between nodes, LL is bound by the host that polls its flags. */
static double ll_cap_GBps(const NcclInputs *inputs)
{
    if (inputs->nodes == 1)
        return caps_of(inputs)->one_node_ll_GBps;
    if (inputs->cpu == CPU_AMD || inputs->cpu == CPU_MIXED)
        return inputs->nodes == 2 ? 22.5 : 19;
    return inputs->nodes == 2 ? 39 : 20.4;
}

static double raw_GBps(const NcclInputs *inputs, const Graph *graph)
{
    return graph->channels * (inputs->nodes <= 2 ? graph->intra_GBps : graph->inter_GBps);
}

static double ring_bus_GBps(const NcclInputs *inputs, const Graph *graph, Protocol protocol)
{
    double rate_GBps = raw_GBps(inputs, graph);
    if (protocol == PROTOCOL_LL)
        return fmin(rate_GBps / 2, ll_cap_GBps(inputs));
    if (protocol == PROTOCOL_LL128)
        return fmin(0.92 * rate_GBps,
                    graph->channels * caps_of(inputs)->ring_ll128_GBps[scale_of(inputs)]);
    return rate_GBps;
}

static double tree_GBps(const NcclInputs *inputs, const Graph *graph, Protocol protocol)
{
    const Caps *caps = caps_of(inputs);
    double rate_GBps =
        fmin(0.92 * raw_GBps(inputs, graph), graph->channels * caps->tree_GBps[scale_of(inputs)]);
    if (protocol == PROTOCOL_LL)
        rate_GBps = fmin(rate_GBps / 3.8, ll_cap_GBps(inputs));
    else if (protocol == PROTOCOL_LL128)
        rate_GBps = fmin(rate_GBps * (inputs->nodes == 1 ? 7.0 / 9 : 15.0 / 16),
                         graph->channels * caps->tree_ll128_GBps[scale_of(inputs)]);
    return rate_GBps * (inputs->tree_has_one_nic_gpu ? 0.85 : 1) / 2;
}

static double nvls_GBps(const NcclInputs *inputs, const Graph *graph, CollectiveKind kind,
                        Algorithm algorithm)
{
    const Caps *caps = caps_of(inputs);
    double heads = graph->channels;
    double switch_GBps = graph->intra_GBps * caps->nvls_efficiency * (heads - 1) / heads;
    double local_ranks = (double)inputs->ranks / inputs->nodes;
    if (kind != COLLECTIVE_ALL_REDUCE)
        return heads * fmin(switch_GBps * (local_ranks - 1) / local_ranks, graph->inter_GBps);
    double network_GBps = graph->inter_GBps;
    if (algorithm == ALGORITHM_NVLS_TREE)
        network_GBps = fmin(network_GBps * (inputs->nodes == 2 ? 2 : 1),
                            caps->nvls_tree_GBps[scale_of(inputs)]);
    return heads * fmin(2 * switch_GBps, network_GBps) * inputs->ranks /
           nccl_steps(kind, inputs->ranks);
}

static double direct_GBps(const NcclInputs *inputs, const Graph *graph, CollectiveKind kind)
{
    double local_ranks = (double)inputs->ranks / inputs->nodes;
    if (kind != COLLECTIVE_ALL_REDUCE)
        return local_ranks * fmin(graph->intra_GBps, 0.9 * graph->inter_GBps);
    return graph->channels * graph->intra_GBps * (inputs->min_cc >= CC_HOPPER ? 0.85 : 1) /
           (1 + local_ranks / graph->channels);
}

double nccl_pair_bandwidth_GBps(const NcclInputs *inputs, CollectiveKind kind, Pair pair)
{
    const Graph *graph = nccl_graph_of(inputs, pair.algorithm);
    if (graph->channels == 0)
        return 0;
    switch (pair.algorithm) {
    case ALGORITHM_TREE:
        return tree_GBps(inputs, graph, pair.protocol);
    case ALGORITHM_RING:
        return ring_bus_GBps(inputs, graph, pair.protocol) * inputs->ranks /
               nccl_steps(kind, inputs->ranks);
    case ALGORITHM_COLLNET_DIRECT:
        return direct_GBps(inputs, graph, kind);
    case ALGORITHM_COLLNET_CHAIN:
        return graph->channels * graph->intra_GBps / 2;
    case ALGORITHM_NVLS:
    case ALGORITHM_NVLS_TREE:
        return nvls_GBps(inputs, graph, kind, pair.algorithm);
    case ALGORITHM_PAT:
        return 0.75 * raw_GBps(inputs, graph);
    case ALGORITHM_NONE:
    case ALGORITHM_COUNT:
        break;
    }
    return 0;
}
