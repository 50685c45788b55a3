#include "model/layers/dispatch.h"

#include <math.h>

#include "base/quadrature.h"

/* The SMs that Megatron gives each library. */
enum { DEEPEP_SMS = 20, HYBRIDEP_SMS = 24, HYBRIDEP_NETWORK_SMS = 8 };

/* How many of `places` get any of `draws` that each fall on one at random. */
static double places_hit(double places, double draws)
{
    return places * (1 - pow(1 - 1 / places, draws));
}

/* How many of so many ranks, or NVLink domains, hold one of a token's experts, on average. */
static double places_reached(double domains, double top_k, GroupLimit limit)
{
    if (limit.chosen == 0 || limit.chosen >= limit.groups)
        return places_hit(domains, top_k);
    if (domains >= limit.groups)
        return places_hit(domains * limit.chosen / limit.groups, top_k);
    /* A domain holds several groups, and is missed if none of those that get a token is its own. */
    double hit_groups = places_hit(limit.chosen, top_k);
    double missed = 1;
    for (uint32_t i = 0; i < limit.groups / domains; i++)
        missed *= MAX(1 - hit_groups / (limit.groups - i), 0);
    return domains * (1 - missed);
}

/* Those of the EP group's `places` that a token goes to. */
static double places_sent_to(const Training *training, double places, GroupLimit limit)
{
    double top_k = training->shape.top_k;
    if (training->expert_load > 1 || !training_has(training, TRAIT_BALANCES_IN_TURN))
        return places_reached(places, top_k, limit);
    return MAX(top_k * places / training->shape.experts, 1);
}

/* DeepEP and HybridEP send first, so a rank sorts the tokens of all who reach it. */
double dispatch_unsorted_copies(const Training *training, GroupLimit limit)
{
    EpComm library = (EpComm)training->recipe.ep_comm;
    return library == EP_DEEPEP || library == EP_HYBRIDEP
               ? places_sent_to(training, training->layout.ep, limit)
               : 1;
}

static double library_GBps(const Operators *ops)
{
    const Gpu *gpu = &ops->cluster->gpu;
    return ops->training->recipe.ep_comm == EP_DEEPEP ? gpu->deepep_GBps : gpu->hybridep_GBps;
}

/* DeepEP and HybridEP send a token to each NVLink domain once, and on to each rank once, however
 * many of its experts are there. This is their time over that of an all-to-all of every copy. */
static double fused_share(const Operators *ops, GroupShape shape, GroupLimit limit)
{
    const Gpu *gpu = &ops->cluster->gpu;
    double top_k = ops->training->shape.top_k;
    double own_GBps = MIN(gpu->nvlink_GBps * gpu->nvlink_efficiency, library_GBps(ops));
    double to_ranks = places_sent_to(ops->training, shape.ranks, limit) / top_k;
    if (shape.domains == 1 || shape.domains == shape.ranks)
        return to_ranks;
    double domains = shape.domains;
    double nvlink_share =
        to_ranks * cluster_nic_share_GBps(ops->cluster) / (1 - 1 / domains) / own_GBps;
    /* The two legs are pipelined, and hide each other unless they are alike. */
    return MIN(in_quadrature(places_sent_to(ops->training, domains, limit) / top_k, nvlink_share),
               1);
}

void dispatch_exchange(Operators *ops, double values, Phase to_experts, GroupLimit limit)
{
    const Training *training = ops->training;
    EpComm library = (EpComm)training->recipe.ep_comm;
    for (Phase phase = PHASE_FORWARD; phase <= PHASE_INPUT_GRAD; phase++) {
        if (library == EP_ALLGATHER) {
            operators_collective(
                ops, phase, phase == to_experts ? COLLECTIVE_ALL_GATHER : COLLECTIVE_REDUCE_SCATTER,
                GROUP_EP, values * training->layout.ep, START_AFTER);
            continue;
        }
        Work *work = operators_collective(ops, phase, COLLECTIVE_ALLTOALL, GROUP_EP,
                                          values * training->shape.top_k * training->expert_load,
                                          START_AFTER);
        if (!work || library == EP_ALLTOALL)
            continue;
        GroupShape shape = layout_group_shape(&training->layout, ops->cluster, GROUP_EP, 0);
        double share = fused_share(ops, shape, limit);
        work->saved_share = (float)(1 - share);
        if (shape.domains == 1)
            ops->list[ops->count - 1].collective.least_ns =
                (double)work->comm.bytes * share * (1 - 1.0 / shape.ranks) / library_GBps(ops);
        work->held_sms = library == EP_DEEPEP ? DEEPEP_SMS
                         : shape.domains == 1 ? HYBRIDEP_SMS
                                              : HYBRIDEP_NETWORK_SMS;
    }
}
