/* PyTorch Inductor's estimator, restated from release 2.4.1: always Ring/LL on two channels. */
#include <math.h>

#include "base/units.h"
#include "comm/models.h"

#define CHANNELS 2
#define BASE_US 6.6
#define NETWORK_HOP_US 2.7

static double ll_cap_GiBps(const Cluster *cluster, uint32_t nodes)
{
    if (nodes > 1)
        return nodes == 2 ? 39 : 20.4;
    /* Inductor tells only the V100 from the rest. */
    return lround(10 * cluster->gpu.compute_capability) == CC_VOLTA ? 39 : 87.7;
}

bool torch_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    const Cluster *cluster = comm->cluster;
    CollectiveKind kind = call->collective.kind;
    bool is_all_reduce = kind == COLLECTIVE_ALL_REDUCE;
    if (!is_all_reduce && !collective_has_shares(kind))
        return false;
    /* It knows hosts, not NVLink domains. */
    uint32_t nodes = call->shape.nodes;
    double steps = nccl_steps(kind, call->shape.ranks);

    double channel_GiBps = nodes == 1 ? cluster->intra_node_bw_GiBps : cluster->inter_node_bw_GiBps;
    double derating = nodes == 1 && !is_all_reduce ? 3 : 4;
    double rate_GiBps = fmin(ll_cap_GiBps(cluster, nodes), CHANNELS * channel_GiBps / derating) *
                        call->shape.ranks / steps;

    double network_steps = is_all_reduce && nodes > 1 ? 2.0 * nodes : nodes - 1.0;
    double local_hop_us = nodes == 1 ? 0.6 : 1;
    double latency_us =
        BASE_US + (steps - network_steps) * local_hop_us + network_steps * NETWORK_HOP_US;
    *cost = (CommCost){
        .latency_ns = latency_us * NS_PER_US,
        .transfer_ns = (double)call->collective.bytes / (rate_GiBps * BYTES_PER_GIB) * NS_PER_S,
        .link = call->shape.domains > 1 ? LINK_NIC : LINK_NVLINK,
        .algorithm = ALGORITHM_RING,
        .protocol = PROTOCOL_LL,
    };
    return true;
}
