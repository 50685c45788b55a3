#include "step/footprint.h"

#include <math.h>

/* NCCL opens no fewer, however slow the link. */
#define FEWEST_CHANNELS 2.0
/* No measurement comes near this. It keeps compute going where a link is said to outrun HBM. */
#define MOST_LOSS 0.9

static bool is_flat(const Comm *comm)
{
    return comm->model == COMM_BUSBW || comm->cluster->gpu.overlap_slowdown >= 0;
}

static uint16_t parts_of(double share)
{
    return (uint16_t)lround(MIN(share, 1) * FOOTPRINT_PARTS);
}

Footprint footprint_of_call(const Comm *comm, const CommCall *call, CommCost cost)
{
    const Collective *collective = &call->collective;
    /* The copy engines move it, at a small part of HBM's rate. */
    if (group_traffic(collective->group) == TRAFFIC_HOST)
        return (Footprint){0};
    /* Every collective asks for the whole GPU, and so gets the most that compute can lose. */
    if (is_flat(comm))
        return (Footprint){collective->kind == COLLECTIVE_SENDRECV ? 0 : FOOTPRINT_PARTS};
    const Gpu *gpu = &comm->cluster->gpu;
    double bus_GBps = (double)collective->bytes *
                      collective_bus_factor(collective->kind, call->shape.ranks) /
                      MAX(cost.transfer_ns, 1);
    double channels = MIN(MAX(bus_GBps / gpu->channel_GBps, FEWEST_CHANNELS), gpu->most_channels);
    return (Footprint){parts_of(channels / gpu->sms),
                       parts_of(gpu->channel_hbm_passes * bus_GBps / gpu->hbm_GBps)};
}

Footprint footprint_on_sms(const Comm *comm, Footprint footprint, double sms)
{
    if (!is_flat(comm))
        footprint.sms = parts_of(sms / comm->cluster->gpu.sms);
    return footprint;
}

double footprint_most_loss(const Comm *comm)
{
    if (comm->model == COMM_BUSBW)
        return 0;
    return is_flat(comm) ? comm->cluster->gpu.overlap_slowdown : MOST_LOSS;
}

double footprint_lone_loss(const Comm *comm, Footprint footprint)
{
    return MIN(footprint_loss(footprint.sms, footprint.hbm), footprint_most_loss(comm));
}
