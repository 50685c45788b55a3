#include "step/network_use.h"

#include "comm/hindrance.h"
#include "step/nic_traffic.h"

/* All that a stage sends in one pattern of one communicator. */
typedef struct {
    Communicator *communicator;
    Pattern pattern;
    double flow_bytes;
} Sending;

static void add_sending(GArray *sendings, const Cluster *cluster, const CommCall *call,
                        Algorithm algorithm, double times)
{
    if (call->shape.domains < 2)
        return;
    Sending more = {call->shape.communicator, call_pattern(call, algorithm)};
    more.flow_bytes = times * call_flow_bytes(cluster, call, more.pattern);
    for (guint i = 0; i < sendings->len; i++) {
        Sending *sending = &g_array_index(sendings, Sending, i);
        if (sending->communicator == more.communicator && sending->pattern == more.pattern) {
            sending->flow_bytes += more.flow_bytes;
            return;
        }
    }
    g_array_append_val(sendings, more);
}

static GArray *list_sendings(const Result *result, const Workload *workload, const Comm *comm,
                             uint32_t stage)
{
    GArray *sendings = g_array_new(FALSE, FALSE, sizeof(Sending));
    g_autoptr(GArray) calls = nic_calls_of_stage(result, workload, comm, stage);
    for (guint i = 0; i < calls->len; i++) {
        const NicCall *made = &g_array_index(calls, NicCall, i);
        if (made->role == NIC_RECEIVES || comm_is_free(comm, made->call.collective.group))
            continue;
        CommCall legs[MOST_SITE_LEGS] = {made->call};
        uint32_t count = made->cost.goes_by_sites ? call_site_legs(&made->call, legs) : 1;
        for (uint32_t leg = 0; leg < count; leg++)
            add_sending(sendings, comm->cluster, &legs[leg], made->cost.algorithm, made->times);
    }
    return sendings;
}

static TierUse *tier_at(const NetworkUse *use, uint32_t tier)
{
    return &g_array_index(use->tiers, TierUse, CLAMP(tier, 1, use->tiers->len) - 1);
}

static void describe_tiers(NetworkUse *use, const Network *network, bool has_sites)
{
    g_array_set_size(use->tiers, MAX(network->tiers, 1));
    for (uint32_t tier = 1; tier <= use->tiers->len; tier++)
        tier_at(use, tier)->name = network_tier_name(tier);
    if (has_sites) {
        tier_at(use, network->tiers - 1)->name = "border";
        tier_at(use, network->tiers)->name = "wan";
    }
    for (guint i = 0; i < network->vertices->len; i++)
        if (network_vertex(network, i)->tier > 0)
            tier_at(use, network_vertex(network, i)->tier)->switches++;
    for (guint i = 0; i < network->cables->len; i++) {
        const Cable *cable = &g_array_index(network->cables, Cable, i);
        TierUse *tier = tier_at(use, MAX(network_vertex(network, cable->ends[0])->tier,
                                         network_vertex(network, cable->ends[1])->tier));
        tier->cables++;
        tier->GBps += cable->GBps;
    }
}

/* `sprayed` is on the pools of `spraying`, and each link of a pool has its share of that. */
static void measure_tiers(NetworkUse *use, Siting *siting, const Loads *loads, const Loads *sprayed,
                          double step_ns)
{
    const Router *routers[] = {siting->router, sprayed ? siting_spraying_router(siting) : NULL};
    const Loads *both[] = {loads, sprayed};
    for (size_t i = 0; i < G_N_ELEMENTS(both) && both[i]; i++)
        for (PipeId pipe = 0; pipe < router_pipe_count(routers[i]); pipe++) {
            TierUse *tier = tier_at(use, router_pipe_tier(routers[i], pipe));
            if (tier->GBps > 0)
                tier->mean_utilisation += loads_bytes(both[i], pipe) / (2 * tier->GBps * step_ns);
        }
    for (uint32_t tier = 1; tier <= use->tiers->len; tier++) {
        const Bottleneck own = loads_tier_bottleneck(loads, tier);
        const Bottleneck other = sprayed ? loads_tier_bottleneck(sprayed, tier) : (Bottleneck){0};
        double peak = (own.drain_ns + other.drain_ns) / step_ns;
        tier_at(use, tier)->peak_utilisation = peak;
        if (peak <= use->utilisation)
            continue;
        use->utilisation = peak;
        use->busiest_tier = tier - 1;
        g_free(use->busiest_link);
        use->busiest_link = own.bytes > 0 ? router_pipe_name(routers[0], own.pipe)
                                          : router_pipe_name(routers[1], other.pipe);
    }
}

NetworkUse *network_use_new(const Result *result, const Workload *workload, const Comm *comm)
{
    Siting *siting = wiring_siting(comm->wiring, &workload->layout);
    if (!siting)
        return NULL;
    g_autoptr(Loads) loads = loads_new(siting->router);
    g_autoptr(Loads) sprayed = NULL;
    for (uint32_t stage = 0; stage < workload->layout.pp; stage++) {
        g_autoptr(GArray) sendings = list_sendings(result, workload, comm, stage);
        for (guint i = 0; i < sendings->len; i++) {
            const Sending *sending = &g_array_index(sendings, Sending, i);
            const Siblings *siblings = communicator_siblings(sending->communicator);
            const Router *router = pattern_router(siblings, sending->pattern);
            if (router != siting->router && !sprayed)
                sprayed = loads_new(router);
            communicator_add_loads(sending->communicator, sending->pattern, stage,
                                   sending->flow_bytes, router == siting->router ? loads : sprayed);
        }
    }
    const Network *network = siting->network;
    NetworkUse *use = g_new(NetworkUse, 1);
    *use = (NetworkUse){.hosts = network->hosts->len,
                        .tiers = g_array_new(FALSE, TRUE, sizeof(TierUse))};
    describe_tiers(use, network, !network->file.path && comm->cluster->sites > 1);
    measure_tiers(use, siting, loads, sprayed, (double)MAX(result->step_ns, 1));
    return use;
}

void network_use_free(NetworkUse *use)
{
    g_free(use->busiest_link);
    g_array_unref(use->tiers);
    g_free(use);
}
