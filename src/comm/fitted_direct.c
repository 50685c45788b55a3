/* All-to-all and send/receive: messages that go straight to each peer. */
#include <math.h>

#include "base/units.h"
#include "comm/fitted.h"
#include "comm/hindrance.h"

/* NCCL shares 32 channels among a node's peers, and gives a large message one for each 16 MiB. */
#define CHANNELS 32.0
#define BYTES_PER_CHANNEL (16 * BYTES_PER_MIB)
#define ONE_CHANNEL_RANKS 64
#define MOST_LL_BYTES 16384.0
/* What a message takes beside a ring's hop, under LL and under Simple. Peers are served at once. */
#define LL_MESSAGE_HOPS 3.0
#define SIMPLE_MESSAGE_HOPS 0.5

static double nvlink_latency_ns(const Gpu *gpu, double message_bytes)
{
    double simple_us = message_bytes > MOST_LL_BYTES ? SIMPLE_MESSAGE_HOPS * gpu->simple_hop_us : 0;
    return MAX(LL_MESSAGE_HOPS * gpu->ll_hop_us, simple_us) * NS_PER_US;
}

static double nvlink_ns(const Route *route, double message_bytes, double peers)
{
    const Gpu *gpu = route->gpu;
    double channels =
        CLAMP(message_bytes / BYTES_PER_CHANNEL, MAX(CHANNELS / route->local_ranks, 1), CHANNELS);
    double channel_bytes =
        MAX(message_bytes / channels, MIN(message_bytes, gpu->p2p_serial_mib * BYTES_PER_MIB));
    /* More peers leave each fewer channels, which take longer to ramp up. */
    double port_bytes =
        message_bytes * peers + fitted_ramp_bytes(route->bytes, gpu->nvlink_ramp_mib * sqrt(peers));
    /* The own shard has channels of its own, and holds up only the port. */
    double own_ns = route->kind == COLLECTIVE_SENDRECV ? 0 : fitted_own_shard_ns(route);
    return MAX(channel_bytes / gpu->p2p_channel_GBps, port_bytes / route->nvlink_GBps + own_ns);
}

static double network_ns(const Route *route, double bytes, uint32_t nodes, double nic_share)
{
    const Fabric *fabric = route->fabric;
    bool is_send = route->kind == COLLECTIVE_SENDRECV;
    double rate_GBps = route->nic_GBps * fabric->net_p2p_efficiency * nic_share;
    /* NCCL takes channels from each peer as the group grows, so that all fit in one round. */
    if (is_send && nodes > 2)
        rate_GBps =
            MIN(rate_GBps, fabric->net_channel_GBps * (route->ranks > ONE_CHANNEL_RANKS ? 1 : 2));
    return (bytes + fitted_ramp_bytes(bytes, fabric->nic_ramp_mib)) / rate_GBps;
}

CommCost fitted_direct_cost(const Route *route, uint32_t nodes)
{
    bool is_send = route->kind == COLLECTIVE_SENDRECV;
    double message_bytes = is_send ? route->bytes : route->bytes / route->ranks;
    double near_peers = is_send ? route->local_ranks > 1 : route->local_ranks - 1;
    double far_peers = is_send ? route->domains > 1 : route->ranks - route->local_ranks;
    CommCost near = {.is_nvlink_bound = true};
    CommCost far = {0};
    if (near_peers > 0) {
        near.latency_ns = nvlink_latency_ns(route->gpu, message_bytes);
        near.transfer_ns = nvlink_ns(route, message_bytes, near_peers);
    }
    if (far_peers > 0) {
        const Fabric *fabric = route->fabric;
        const Hindrance hindrance = hindrance_of(route->cluster, route->call, ALGORITHM_NONE);
        far.latency_ns = (fabric->net_ll_hop_us + far_peers * fabric->net_peer_us) * NS_PER_US +
                         route->plugin_ns + hindrance.latency_ns;
        far.transfer_ns = network_ns(route, message_bytes * far_peers, nodes, hindrance.nic_share);
    }
    /* Near and far peers are served side by side. */
    return near.latency_ns + near.transfer_ns > far.latency_ns + far.transfer_ns ? near : far;
}
