#include "comm/hindrance.h"

/* Weights that add up to a pipe's rate do so only to within their rounding. */
#define FULL_SHARE (1 - 1e-9)

Pattern call_pattern(const CommCall *call, Algorithm algorithm)
{
    if (communicator_siblings(call->shape.communicator)->group == GROUP_PP)
        return PATTERN_PIPELINE;
    if (call->collective.kind == COLLECTIVE_ALLTOALL)
        return PATTERN_ALL_TO_ALL;
    if (call->collective.kind == COLLECTIVE_SENDRECV)
        return PATTERN_NEXT_RANK;
    if (call->leg != LEG_WHOLE)
        return call->leg == LEG_IN_SITES ? PATTERN_RING_IN_SITES : PATTERN_RING_ACROSS_SITES;
    return algorithm == ALGORITHM_NONE || algorithm == ALGORITHM_RING ? PATTERN_RING
                                                                      : PATTERN_TREES;
}

double call_flow_bytes(const Cluster *cluster, const CommCall *call, Pattern pattern)
{
    const GroupShape *shape = &call->shape;
    const CollectiveKind kind = call->collective.kind;
    double bytes = (double)call->collective.bytes;
    if (kind == COLLECTIVE_SENDRECV)
        return bytes;
    if (kind == COLLECTIVE_ALLTOALL)
        return bytes * (shape->domains - 1) / shape->domains;
    double channels = (double)shape->ranks / shape->domains;
    if (shape->nodes > shape->domains)
        channels = MIN(channels, pattern_rack_channels(cluster, pattern));
    bool is_tree = pattern == PATTERN_TREES && kind == COLLECTIVE_ALL_REDUCE;
    return bytes / channels *
           (is_tree ? MIN(shape->domains / 2.0, 2) : collective_bus_factor(kind, shape->ranks));
}

static const Crossing *crossing_of(const CommCall *call, Algorithm algorithm)
{
    return communicator_crossing(call->shape.communicator, call_pattern(call, algorithm),
                                 call->shape.stage);
}

Hindrance hindrance_on_network(const Cluster *cluster, const CommCall *call, Algorithm algorithm)
{
    const Crossing *crossing = crossing_of(call, algorithm);
    double share = crossing->rank_GBps / cluster_nic_share_GBps(cluster);
    const CollectiveKind kind = call->collective.kind;
    bool is_chain = (kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE) &&
                    call_pattern(call, algorithm) == PATTERN_RING;
    double laps = kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    return (Hindrance){share < FULL_SHARE ? share : 1,
                       is_chain ? crossing->laid.chain_ns : laps * crossing->laid.latency_ns};
}

void hindrance_add(const Cluster *cluster, const CommCall *call, CommCost *cost)
{
    const Hindrance hindrance = hindrance_of(cluster, call, cost->algorithm);
    cost->latency_ns += hindrance.latency_ns;
    if (hindrance.nic_share >= 1)
        return;
    double flow_ns = call_flow_bytes(cluster, call, call_pattern(call, cost->algorithm)) /
                     (hindrance.nic_share * cluster_nic_share_GBps(cluster));
    cost->transfer_ns = MAX(cost->transfer_ns, flow_ns);
}

void hindrance_note(const Cluster *cluster, const CommCall *call, const CommCost *cost,
                    Notes *notes)
{
    if (cost->goes_by_sites) {
        notes_add(notes, "where that is faster, it runs inside each site and sends only shards "
                         "between sites");
        return;
    }
    double share = hindrance_of(cluster, call, cost->algorithm).nic_share;
    if (share >= 1)
        return;
    Pattern pattern = call_pattern(call, cost->algorithm);
    g_autofree char *link =
        router_pipe_name(pattern_router(communicator_siblings(call->shape.communicator), pattern),
                         crossing_of(call, cost->algorithm)->pipe);
    notes_add(notes, "the link from %s holds %s to %.3g%% of the NICs' rate", link,
              pattern == PATTERN_RING    ? "the rings"
              : pattern == PATTERN_TREES ? "the trees"
                                         : "the messages",
              100 * share);
}

uint32_t call_site_legs(const CommCall *call, CommCall legs[MOST_SITE_LEGS])
{
    const GroupShape *shape = &call->shape;
    const Siblings *siblings = communicator_siblings(shape->communicator);
    const CollectiveKind kind = call->collective.kind;
    bool scatters = kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER;
    bool gathers = kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_ALL_GATHER;
    if (siblings->cluster->sites < 2 || siblings->group == GROUP_PP || !(scatters || gathers))
        return 0;
    const SiteSpread spread =
        communicator_crossing(shape->communicator, PATTERN_RING_IN_SITES, shape->stage)
            ->laid.spread;
    if (spread.sites < 2 || spread.most_ranks < 2)
        return 0;
    CommCall inside = *call;
    inside.leg = LEG_IN_SITES;
    inside.shape.ranks = spread.most_ranks;
    inside.shape.domains = spread.most_domains;
    inside.shape.nodes =
        MIN(spread.most_domains * ((shape->nodes - 1) / shape->domains + 1), spread.most_ranks);
    CommCall across = *call;
    across.leg = LEG_ACROSS_SITES;
    across.shape.ranks = across.shape.nodes = across.shape.domains = spread.sites;
    across.collective.bytes = (call->collective.bytes - 1) / spread.fewest_ranks + 1;
    uint32_t count = 0;
    for (int half = scatters ? 0 : 1; half <= (gathers ? 1 : 0); half++) {
        inside.collective.kind = across.collective.kind =
            half == 0 ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_GATHER;
        legs[count++] = inside;
        legs[count++] = across;
    }
    return count;
}
