/* time = bytes x bus factor / the stated bus bandwidth, with no latency. */
#include "comm/models.h"

static BusbwSection section_of(Group group)
{
    static const BusbwSection by_traffic[TRAFFIC_COUNT] = {
        [TRAFFIC_TP] = BUSBW_TP, [TRAFFIC_CP] = BUSBW_TP, [TRAFFIC_EP] = BUSBW_EP,
        [TRAFFIC_DP] = BUSBW_DP, [TRAFFIC_PP] = BUSBW_PP,
    };
    /* SimAI's files keep the bandwidths of expert gradients under EP. */
    return group == GROUP_DP_EP || group == GROUP_REPLICAS_EP ? BUSBW_EP
                                                              : by_traffic[group_traffic(group)];
}

bool busbw_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    const Collective *collective = &call->collective;
    double rate_GBps = comm->busbw.rate_GBps[section_of(collective->group)][collective->kind];
    if (rate_GBps <= 0)
        return false;
    double factor = collective_bus_factor(collective->kind, call->shape.ranks);
    *cost = (CommCost){
        .transfer_ns = (double)collective->bytes * factor / rate_GBps,
        .link = call->shape.domains > 1 ? LINK_NIC : LINK_NVLINK,
    };
    return true;
}
