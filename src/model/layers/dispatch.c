#include "model/layers/dispatch.h"

#include <math.h>

/* A byte a value and an fp32 scale for every 128, beside two bytes a value. */
#define FP8_WITH_SCALES ((1 + 4.0 / 128) / 2)
/* Megatron's default. */
#define DEEPEP_SMS 20

static GroupShape experts_shape(const Operators *ops)
{
    return layout_group_shape(&ops->training->layout, ops->cluster, GROUP_EP, 0);
}

/* Inside one node, a plain all-to-all does as well. */
bool dispatch_is_fused(const Operators *ops)
{
    return ops->training->recipe.ep_comm == EP_DEEPEP && ops->training->layout.ep > 1 &&
           experts_shape(ops).nodes > 1;
}

/* How many of `places` get any of `draws` that each fall on one at random. */
static double places_hit(double places, double draws)
{
    return places * (1 - pow(1 - 1 / places, draws));
}

/* How many of the NVLink domains hold one of a token's experts, on average. */
static double domains_reached(double domains, double top_k, GroupLimit limit)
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

/* DeepEP sends a token to each NVLink domain once, however many of its experts are there. */
static double saved_share(const Operators *ops, GroupLimit limit)
{
    const Cluster *cluster = ops->cluster;
    GroupShape shape = experts_shape(ops);
    if (shape.domains == 1 || shape.domains == shape.ranks)
        return 0;
    double domains = shape.domains;
    double top_k = ops->training->shape.top_k;
    double sent_share = domains_reached(domains, top_k, limit) / top_k;
    /* Every copy still crosses NVLink. */
    double nvlink_share = cluster_nic_share_GBps(cluster) / (1 - 1 / domains) /
                          (cluster->gpu.nvlink_GBps * cluster->gpu.nvlink_efficiency);
    return MAX(1 - sent_share - nvlink_share, 0);
}

void dispatch_exchange(Operators *ops, double values, Phase to_experts, GroupLimit limit)
{
    bool is_fused = dispatch_is_fused(ops);
    for (Phase phase = PHASE_FORWARD; phase <= PHASE_INPUT_GRAD; phase++) {
        bool is_cast = phase == to_experts && recipe_is_fp8(&ops->training->recipe) && is_fused;
        Work *work = operators_collective(ops, phase, COLLECTIVE_ALLTOALL, GROUP_EP,
                                          values * (is_cast ? FP8_WITH_SCALES : 1), START_AFTER);
        if (work && is_fused) {
            work->saved_share = (float)saved_share(ops, limit);
            work->held_sms = DEEPEP_SMS;
        }
    }
}
