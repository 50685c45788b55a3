/* Latency plus bandwidth, by the group's shape: a ring, or direct transfers for all-to-all. */
#include "base/units.h"
#include "comm/models.h"

bool fitted_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    const Cluster *cluster = comm->cluster;
    CollectiveKind kind = call->collective.kind;
    double ranks = call->shape.ranks;
    double domains = call->shape.domains;
    double local = ranks / domains;
    double bytes = (double)call->collective.bytes;
    double bus_bytes = bytes * collective_bus_factor(kind, call->shape.ranks);
    bool is_direct = kind == COLLECTIVE_ALLTOALL || kind == COLLECTIVE_SENDRECV;
    double nic_bytes = kind == COLLECTIVE_ALLTOALL ? bytes * (ranks - local) / ranks
                       : is_direct                 ? bytes
                                                   : bus_bytes / local;
    double nvlink_ns =
        local > 1 ? bus_bytes / (cluster->gpu.nvlink_GBps * cluster->gpu.nvlink_efficiency) : 0;
    double nic_ns =
        domains > 1 ? nic_bytes / (cluster_nic_share_GBps(cluster) * cluster->fabric.nic_efficiency)
                    : 0;
    double laps = kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    double hops_us = is_direct ? (domains > 1 ? cluster->fabric.network_hop_us : 0)
                               : laps * ((ranks - domains) * cluster->gpu.nvlink_hop_us +
                                         (domains - 1) * cluster->fabric.network_hop_us);
    *cost = (CommCost){
        .latency_ns = (cluster->gpu.launch_us + hops_us) * NS_PER_US,
        .transfer_ns = MAX(nvlink_ns, nic_ns),
        .link = nic_ns > nvlink_ns ? LINK_NIC : LINK_NVLINK,
    };
    return true;
}
