/* The fastest of ring, tree and in-switch reduction, under each protocol. */
#include "comm/fitted.h"

#include <math.h>

#include "base/units.h"

/* Two times combine as (a^p + b^p)^(1/p): a sum at p = 1, and the longer of the two as p grows. */
#define RING_OVERLAP 1.5 /* a ring's later steps hide part of its latency */
#define TREE_OVERLAP 0.5 /* a tree cuts smaller chunks to fill its depth, so the two compound */
#define LINK_OVERLAP 5.0 /* NVLink and the NICs hold each other up only when both are near full */

/* A network hop under LL128 beside one under LL, as in NCCL's own model. */
#define LL128_NETWORK_HOPS 1.6
/* NCCL opens this many channels between racks, each on a NIC; only two racks fill them all. */
#define RACK_CHANNELS 16.0
#define FIRST_NVLS_CAPABILITY 9.0

/* What a protocol makes of the links. */
typedef struct {
    Protocol protocol;
    double setup_ns;
    double nvlink_hop_ns;
    double network_hop_ns;
    double ring_step_ns; /* the least for any hop of a ring that crosses nodes */
    double nvlink_GBps;
    double network_GBps; /* of all the group's ranks in one domain */
} Wire;

static double blend(double a, double b, double p)
{
    return a <= 0 || b <= 0 ? a + b : a * pow(1 + pow(b / a, p), 1 / p);
}

double fitted_thread_floor_ns(const Comm *comm, uint32_t gpus_per_thread)
{
    bool applies = comm->model == COMM_FITTED && gpus_per_thread > 1;
    return applies ? gpus_per_thread * comm->cluster->gpu.thread_launch_us * NS_PER_US : 0;
}

double fitted_ramp_bytes(double bytes, double ramp_mib)
{
    double ramp_bytes = ramp_mib * BYTES_PER_MIB;
    return cbrt(ramp_bytes * ramp_bytes * bytes);
}

double fitted_spine_share(const Route *route, double crossing)
{
    return route->leaf_nodes > 0 ? 1 / MAX(MIN(crossing, 1) * route->oversubscription, 1) : 1;
}

double fitted_own_shard_ns(const Route *route)
{
    return route->gpu->local_copy_share * route->bytes / route->ranks /
           (route->gpu->nvlink_GBps * route->gpu->nvlink_efficiency);
}

static Route route_of(const Cluster *cluster, const CommCall *call)
{
    const GroupShape *shape = &call->shape;
    Route route = {
        .gpu = &cluster->gpu,
        .fabric = &cluster->fabric,
        .kind = call->collective.kind,
        .bytes = (double)call->collective.bytes,
        .ranks = shape->ranks,
        .domains = shape->domains,
        .local_ranks = (double)shape->ranks / shape->domains,
        .spans_racks = shape->nodes > shape->domains,
        .nvlink_GBps = cluster->gpu.nvlink_GBps * cluster->gpu.nvlink_efficiency,
        .nic_GBps = cluster_nic_share_GBps(cluster),
        .leaf_nodes = shape->leaves > 1 ? (double)shape->nodes / shape->leaves : 0,
        .oversubscription = cluster->oversubscription,
    };
    /* Without a switch, a rank can use only its links to the group's other ranks. */
    if (cluster->gpu.scale_up == SCALE_UP_MESH && cluster->gpus_per_node > 1)
        route.nvlink_GBps *= MIN(MAX(route.local_ranks - 1, 1) / (cluster->gpus_per_node - 1), 1);
    return route;
}

static Wire wire_of(const Route *route, Protocol protocol)
{
    const Gpu *gpu = route->gpu;
    const Fabric *fabric = route->fabric;
    double most_nics =
        route->domains > 2 ? fabric->domain_nics : MAX(fabric->domain_nics, RACK_CHANNELS);
    double nics = route->spans_racks ? MIN(route->local_ranks, most_nics) : route->local_ranks;
    double network_GBps = route->nic_GBps * nics * fabric->nic_efficiency;
    Wire wire = {
        .protocol = protocol,
        .nvlink_hop_ns = gpu->ll_hop_us * NS_PER_US,
        .network_hop_ns = fabric->net_ll_hop_us * NS_PER_US,
        .ring_step_ns = fabric->net_ll_step_us * NS_PER_US,
        .nvlink_GBps = route->nvlink_GBps,
        .network_GBps = network_GBps,
    };
    if (protocol == PROTOCOL_LL) {
        wire.nvlink_GBps *= gpu->ll_efficiency;
        wire.network_GBps *= fabric->net_ll_efficiency;
    } else if (protocol == PROTOCOL_LL128) {
        wire.nvlink_hop_ns = gpu->ll128_hop_us * NS_PER_US;
        wire.network_hop_ns *= LL128_NETWORK_HOPS;
        wire.nvlink_GBps *= gpu->ll128_efficiency;
        wire.network_GBps *= fabric->net_ll128_efficiency;
    } else {
        wire.nvlink_hop_ns = gpu->simple_hop_us * NS_PER_US;
        wire.network_hop_ns = fabric->net_simple_hop_us * NS_PER_US;
        /* At worst, every step waits for the slowest hop. */
        wire.ring_step_ns = MIN(fabric->net_simple_step_us, fabric->net_simple_hop_us) * NS_PER_US;
    }
    wire.setup_ns = protocol == PROTOCOL_LL ? 0 : gpu->setup_us * NS_PER_US;
    return wire;
}

/* What an algorithm asks of the links. */
typedef struct {
    Algorithm algorithm;
    double latency_ns;
    double overlap;
    double nvlink_passes; /* how many times the buffer leaves a GPU */
    double nvlink_GBps;
    double network_passes; /* how many times it leaves a domain */
    double spine_crossing; /* the share of that which also leaves its leaf */
    double copy_ns;
} Plan;

static CommCost cost_of(const Route *route, const Wire *wire, Plan plan)
{
    double nvlink_ns = 0;
    double network_ns = 0;
    if (route->local_ranks > 1)
        nvlink_ns = (route->bytes * plan.nvlink_passes +
                     fitted_ramp_bytes(route->bytes, route->gpu->nvlink_ramp_mib)) /
                    plan.nvlink_GBps;
    if (route->domains > 1)
        network_ns = (route->bytes * plan.network_passes +
                      fitted_ramp_bytes(route->bytes, route->fabric->nic_ramp_mib)) /
                     (wire->network_GBps * fitted_spine_share(route, plan.spine_crossing));
    double transfer_ns = blend(nvlink_ns, network_ns, LINK_OVERLAP) + plan.copy_ns;
    return (CommCost){
        .latency_ns =
            wire->setup_ns + blend(transfer_ns, plan.latency_ns, plan.overlap) - transfer_ns,
        .transfer_ns = transfer_ns,
        .link = network_ns > nvlink_ns ? LINK_NIC : LINK_NVLINK,
        .algorithm = plan.algorithm,
        .protocol = wire->protocol,
    };
}

static Plan ring(const Route *route, const Wire *wire)
{
    /* A rooted collective is one chain, whose steps overlap; an all-reduce copies its shard once
     * for two laps. */
    bool is_rooted = route->kind == COLLECTIVE_BROADCAST || route->kind == COLLECTIVE_REDUCE;
    double laps = route->kind == COLLECTIVE_ALL_REDUCE ? 2 : is_rooted ? 0.5 : 1;
    double step_ns = route->domains > 1 ? wire->ring_step_ns : 0;
    double passes = collective_bus_factor(route->kind, (uint32_t)route->ranks);
    return (Plan){
        .algorithm = ALGORITHM_RING,
        .latency_ns = laps * ((route->ranks - route->domains) * MAX(wire->nvlink_hop_ns, step_ns) +
                              (route->domains - 1) * MAX(wire->network_hop_ns, step_ns)),
        .overlap = RING_OVERLAP,
        .nvlink_passes = passes,
        .nvlink_GBps = wire->nvlink_GBps,
        .network_passes = passes,
        .spine_crossing = 1 / MAX(route->leaf_nodes, 1),
        .copy_ns = is_rooted ? 0 : fitted_own_shard_ns(route) / laps,
    };
}

/* The part between domains, which trees and in-switch reduction share. A node sends the buffer
 * once where there are two, and twice where there are more. */
static Plan tree_between_domains(const Route *route, const Wire *wire)
{
    double rack_ns = route->spans_racks ? route->fabric->domain_hop_us * NS_PER_US : 0;
    return (Plan){
        .latency_ns = 2 * log2(route->domains) * (wire->network_hop_ns + rack_ns),
        .overlap = TREE_OVERLAP,
        .network_passes = MIN(route->domains - 1, 2),
        .spine_crossing = 2 / MAX(route->leaf_nodes, 1),
    };
}

static Plan tree(const Route *route, const Wire *wire)
{
    Plan plan = tree_between_domains(route, wire);
    plan.algorithm = ALGORITHM_TREE;
    plan.latency_ns += 2 * (route->local_ranks - 1) * wire->nvlink_hop_ns;
    plan.nvlink_passes = 2;
    plan.nvlink_GBps = wire->nvlink_GBps * route->gpu->tree_efficiency;
    return plan;
}

static Plan in_switch(const Route *route, const Wire *wire)
{
    const Gpu *gpu = route->gpu;
    Plan plan = tree_between_domains(route, wire);
    plan.algorithm = route->domains > 1 ? ALGORITHM_NVLS_TREE : ALGORITHM_NVLS;
    plan.latency_ns += gpu->nvls_latency_us * NS_PER_US;
    plan.nvlink_passes = 1 + 1 / route->local_ranks;
    plan.nvlink_GBps = gpu->nvlink_GBps * gpu->nvls_efficiency *
                       (route->spans_racks ? route->fabric->domain_efficiency : 1);
    return plan;
}

/* The search for the fastest pair that the filter allows. */
typedef struct {
    const Comm *comm;
    const Route *route;
    bool has_best;
    CommCost best;
} Choice;

static void consider(Choice *choice, const Wire *wire, Plan plan)
{
    CollectiveKind kind = choice->route->kind;
    CommCost cost = cost_of(choice->route, wire, plan);
    if (!comm_allows(choice->comm, kind, plan.algorithm, cost.protocol))
        return;
    if (!choice->has_best ||
        cost.latency_ns + cost.transfer_ns < choice->best.latency_ns + choice->best.transfer_ns)
        choice->best = cost;
    choice->has_best = true;
}

static void consider_all(Choice *choice, const Wire *wire)
{
    const Route *route = choice->route;
    consider(choice, wire, ring(route, wire));
    if (route->kind != COLLECTIVE_ALL_REDUCE)
        return;
    if (route->domains > 1 ||
        !comm_allows(choice->comm, route->kind, ALGORITHM_RING, wire->protocol))
        consider(choice, wire, tree(route, wire));
    if (wire->protocol == PROTOCOL_SIMPLE && route->local_ranks > 2 &&
        route->gpu->scale_up == SCALE_UP_SWITCH &&
        route->gpu->compute_capability >= FIRST_NVLS_CAPABILITY)
        consider(choice, wire, in_switch(route, wire));
}

bool fitted_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    Route route = route_of(comm->cluster, call);
    Choice choice = {comm, &route};
    if (collective_is_tuned(route.kind)) {
        for (Protocol protocol = PROTOCOL_LL; protocol < PROTOCOL_COUNT; protocol++) {
            Wire wire = wire_of(&route, protocol);
            consider_all(&choice, &wire);
        }
    } else {
        choice.best = fitted_direct_cost(&route, call->shape.nodes);
        choice.has_best = true;
    }
    *cost = choice.best;
    cost->latency_ns += route.gpu->launch_us * NS_PER_US;
    return choice.has_best;
}
