/* All-to-all and send/receive: messages that go straight to each peer. */
#include "base/units.h"
#include "comm/fitted.h"

/* NCCL shares 32 channels among a node's peers, and gives a large message one for each 16 MiB. */
#define CHANNELS 32.0
#define BYTES_PER_CHANNEL (16 * BYTES_PER_MIB)
#define ONE_CHANNEL_RANKS 64

static double nvlink_ns(const Route *route, double message_bytes, double peers)
{
    const Gpu *gpu = route->gpu;
    double channels =
        CLAMP(message_bytes / BYTES_PER_CHANNEL, MAX(CHANNELS / route->local_ranks, 1), CHANNELS);
    double channel_bytes =
        MAX(message_bytes / channels, MIN(message_bytes, gpu->p2p_serial_mib * BYTES_PER_MIB));
    double port_bytes =
        message_bytes * peers + fitted_ramp_bytes(route->bytes, gpu->nvlink_ramp_mib);
    return MAX(channel_bytes / gpu->p2p_channel_GBps, port_bytes / route->nvlink_GBps);
}

static double network_ns(const Route *route, double bytes, uint32_t nodes)
{
    const Fabric *fabric = route->fabric;
    bool is_send = route->kind == COLLECTIVE_SENDRECV;
    double crossing = is_send ? 1 / MAX(route->leaf_nodes, 1)
                              : (nodes - route->leaf_nodes) / (nodes - nodes / route->domains);
    double rate_GBps =
        route->nic_GBps * fabric->net_p2p_efficiency * fitted_spine_share(route, crossing);
    /* NCCL takes channels from each peer as the group grows, so that all fit in one round. */
    if (is_send && nodes > 2)
        rate_GBps =
            MIN(rate_GBps, fabric->net_channel_GBps * (route->ranks > ONE_CHANNEL_RANKS ? 1 : 2));
    /* A group's NICs ramp up together, so each has its part of the cost. */
    return (bytes + fitted_ramp_bytes(bytes, fabric->nic_ramp_mib / route->local_ranks)) /
           rate_GBps;
}

CommCost fitted_direct_cost(const Route *route, uint32_t nodes)
{
    bool is_send = route->kind == COLLECTIVE_SENDRECV;
    double message_bytes = is_send ? route->bytes : route->bytes / route->ranks;
    double near_peers = is_send ? route->local_ranks > 1 : route->local_ranks - 1;
    double far_peers = is_send ? route->domains > 1 : route->ranks - route->local_ranks;
    double near_ns = near_peers > 0 ? nvlink_ns(route, message_bytes, near_peers) : 0;
    double far_ns = far_peers > 0 ? network_ns(route, message_bytes * far_peers, nodes) : 0;
    double latency_us = near_peers * route->gpu->p2p_peer_us;
    /* Near and far peers are served side by side. */
    if (far_peers > 0)
        latency_us =
            MAX(latency_us, route->fabric->net_ll_hop_us + far_peers * route->fabric->net_peer_us);
    return (CommCost){
        .latency_ns = latency_us * NS_PER_US,
        .transfer_ns = MAX(near_ns, far_ns) + (is_send ? 0 : fitted_own_shard_ns(route)),
        .link = far_ns > near_ns ? LINK_NIC : LINK_NVLINK,
    };
}
