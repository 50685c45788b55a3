/* The fastest of ring, tree and in-switch reduction, under each protocol. */
#include "comm/fitted.h"

#include <math.h>

#include "base/quadrature.h"
#include "base/units.h"
#include "comm/hindrance.h"

/* The times of NVLink and of the NICs combine as (a^p + b^p)^(1/p): they hold each other up only
 * when both are near full. */
#define LINK_OVERLAP 10.0

/* LL128 beside LL, as in NCCL's own model: a hop over NVLink, and one over the network. */
#define LL128_HOPS 3.0
#define LL128_NETWORK_HOPS 1.6
/* What is left of a line for data, beside the flags. */
#define LL_PAYLOAD 0.5
#define LL128_PAYLOAD (120.0 / 128)

/* A tree fills with chunks that grow with the buffer, up to a largest. The fill thus takes a
 * multiple of the transfer at first, and of the latency in the end. */
#define FILL_TRANSFERS 3.0
#define SIMPLE_FILL_LATENCIES 4.0
#define LL_FILL_LATENCIES 2.0
/* In-switch reduction serves a domain's ranks in turn, this many in the time of one hop. */
#define NVLS_RANKS_PER_HOP 4.0
/* Its rate rises with the ranks up to a node of eight; a whole rack measures the same. */
#define NVLS_FULL_RANKS 8.0
#define FIRST_NVLS_CAPABILITY 9.0

/* A network plugin reports several times the latency that a hop shows. */
#define REPORTED_LATENCY_SHARE 0.25

/* What a protocol makes of the links. */
typedef struct {
    Protocol protocol;
    double setup_ns;
    double nvlink_hop_ns;
    double network_hop_ns; /* from GPU to GPU */
    double host_step_ns;   /* what a host takes to pass one step of a ring to the NIC */
    double nvlink_GBps;
    double nic_GBps;          /* of one rank */
    double most_network_GBps; /* of all the group's ranks in one domain */
} Wire;

static double blend(double a, double b, double p)
{
    double longer = MAX(a, b);
    return a <= 0 || b <= 0 ? longer : longer * pow(1 + pow(MIN(a, b) / longer, p), 1 / p);
}

double fitted_thread_floor_ns(const Comm *comm, uint32_t gpus_per_thread)
{
    bool applies = comm->model == COMM_FITTED && gpus_per_thread > 1;
    return applies ? gpus_per_thread * comm->cluster->gpu.thread_launch_us * NS_PER_US : 0;
}

double fitted_ramp_bytes(double bytes, double ramp_mib)
{
    return sqrt(ramp_mib * BYTES_PER_MIB * bytes);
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
        .cluster = cluster,
        .call = call,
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
        .plugin_ns = REPORTED_LATENCY_SHARE * cluster->nic_latency_us * NS_PER_US,
    };
    /* Without a switch, a rank can use only its links to the ranks that it sends to. */
    double peers = route.kind == COLLECTIVE_SENDRECV ? 1 : MAX(route.local_ranks - 1, 1);
    if (cluster->gpu.scale_up == SCALE_UP_MESH && cluster->gpus_per_node > 1)
        route.nvlink_GBps *= MIN(peers / (cluster->gpus_per_node - 1), 1);
    return route;
}

static Wire wire_of(const Route *route, Protocol protocol)
{
    const Gpu *gpu = route->gpu;
    const Fabric *fabric = route->fabric;
    Wire wire = {
        .protocol = protocol,
        .setup_ns = protocol == PROTOCOL_LL ? 0 : gpu->setup_us * NS_PER_US,
        .nvlink_hop_ns = gpu->ll_hop_us * NS_PER_US,
        .network_hop_ns = fabric->net_ll_hop_us * NS_PER_US + route->plugin_ns,
        .host_step_ns =
            (protocol == PROTOCOL_LL ? fabric->net_ll_step_us : fabric->net_simple_step_us) *
            NS_PER_US,
        .nvlink_GBps = route->nvlink_GBps,
        .nic_GBps = route->nic_GBps * fabric->nic_efficiency,
        .most_network_GBps = HUGE_VAL,
    };
    if (protocol == PROTOCOL_LL) {
        wire.nvlink_GBps *= gpu->ll_efficiency;
        wire.nic_GBps *= LL_PAYLOAD;
        wire.most_network_GBps = fabric->net_ll_GBps;
    } else if (protocol == PROTOCOL_LL128) {
        wire.nvlink_hop_ns *= LL128_HOPS;
        wire.network_hop_ns *= LL128_NETWORK_HOPS;
        wire.nvlink_GBps *= gpu->ll128_efficiency;
        wire.nic_GBps *= LL128_PAYLOAD;
    } else {
        wire.nvlink_hop_ns = gpu->simple_hop_us * NS_PER_US;
        wire.network_hop_ns = fabric->net_simple_hop_us * NS_PER_US + route->plugin_ns;
    }
    wire.network_hop_ns += wire.nvlink_hop_ns;
    return wire;
}

/* What an algorithm asks of the links. */
typedef struct {
    Algorithm algorithm;
    double latency_ns;
    double host_ns;       /* that a host is busy, side by side with the links */
    double nvlink_ns;     /* that a GPU's port is busy */
    double network_bytes; /* that leave a domain */
    double rack_nics;     /* the most that they spread over */
} Plan;

static double total_ns(const Wire *wire, const Plan *plan, double transfer_ns)
{
    bool is_simple = wire->protocol == PROTOCOL_SIMPLE;
    double sum_ns = plan->latency_ns + transfer_ns;
    /* Under Simple, a ring sends one slice while it waits for the last. */
    if (plan->algorithm == ALGORITHM_RING)
        return in_quadrature(plan->host_ns,
                             is_simple ? in_quadrature(plan->latency_ns, transfer_ns) : sum_ns);
    double early_ns = FILL_TRANSFERS * transfer_ns;
    double late_ns = (is_simple ? SIMPLE_FILL_LATENCIES : LL_FILL_LATENCIES) * plan->latency_ns;
    return sum_ns + early_ns * late_ns / (early_ns + late_ns);
}

static CommCost cost_of(const Route *route, const Wire *wire, Plan plan)
{
    double nvlink_ns = route->local_ranks > 1 ? plan.nvlink_ns : 0;
    double network_ns = 0;
    const Hindrance hindrance = hindrance_of(route->cluster, route->call, plan.algorithm);
    if (route->domains > 1) {
        double nics =
            route->spans_racks ? MIN(route->local_ranks, plan.rack_nics) : route->local_ranks;
        double nics_GBps = nics * wire->nic_GBps * hindrance.nic_share;
        network_ns = plan.network_bytes / MIN(nics_GBps, wire->most_network_GBps);
    }
    double transfer_ns = blend(nvlink_ns, network_ns, LINK_OVERLAP);
    return (CommCost){
        .latency_ns = wire->setup_ns + total_ns(wire, &plan, transfer_ns) - transfer_ns +
                      hindrance.latency_ns,
        .transfer_ns = transfer_ns,
        .algorithm = plan.algorithm,
        .protocol = wire->protocol,
        .is_nvlink_bound = nvlink_ns > network_ns,
    };
}

static Plan ring(const Route *route, const Wire *wire)
{
    bool is_rooted = route->kind == COLLECTIVE_BROADCAST || route->kind == COLLECTIVE_REDUCE;
    double laps = route->kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    double bytes = route->bytes * collective_bus_factor(route->kind, (uint32_t)route->ranks);
    /* In a mesh the last GPU sends by its own NIC; behind a switch, by way of the first one's. */
    bool skips_link = route->domains > 1 && route->gpu->scale_up == SCALE_UP_MESH;
    double nvlink_bytes = skips_link ? bytes * (1 - 1 / route->local_ranks) : bytes;
    /* LL passes each word on as it comes, and so has no chunks to ramp up. */
    double ramped_bytes = wire->protocol == PROTOCOL_LL ? 0 : route->bytes;
    nvlink_bytes += fitted_ramp_bytes(ramped_bytes, route->gpu->nvlink_ramp_mib);
    return (Plan){
        .algorithm = ALGORITHM_RING,
        .latency_ns = laps * ((route->ranks - route->domains) * wire->nvlink_hop_ns +
                              (route->domains - 1) * wire->network_hop_ns),
        .host_ns = route->domains > 1 ? laps * (route->ranks - 1) * wire->host_step_ns : 0,
        .nvlink_ns =
            nvlink_bytes / wire->nvlink_GBps + (is_rooted ? 0 : fitted_own_shard_ns(route)),
        .network_bytes = bytes + fitted_ramp_bytes(ramped_bytes, route->fabric->nic_ramp_mib),
        .rack_nics = RACK_CHANNELS,
    };
}

/* The two binary trees between domains, which trees and in-switch reduction share. Among nodes the
 * busiest sets the pace; racks measure as if the load were even. */
static Plan tree_between_domains(const Route *route, const Wire *wire)
{
    double passes = route->spans_racks ? 2 - 2 / route->domains : MIN(route->domains / 2, 2);
    return (Plan){
        .latency_ns = 2 * log2(route->domains) * wire->network_hop_ns,
        .network_bytes = route->bytes * passes,
        .rack_nics = route->fabric->domain_nics,
    };
}

/* A domain's ranks form a chain, which the buffer goes up and comes down. */
static Plan tree(const Route *route, const Wire *wire)
{
    double links = 2 * (route->local_ranks - 1);
    Plan plan = tree_between_domains(route, wire);
    plan.algorithm = ALGORITHM_TREE;
    plan.latency_ns += links * wire->nvlink_hop_ns;
    plan.nvlink_ns = route->bytes * links / route->local_ranks /
                     (wire->nvlink_GBps * route->gpu->tree_efficiency);
    return plan;
}

static Plan in_switch(const Route *route, const Wire *wire)
{
    const Gpu *gpu = route->gpu;
    bool has_tree = route->domains > 1;
    Plan plan = tree_between_domains(route, wire);
    plan.algorithm = has_tree ? ALGORITHM_NVLS_TREE : ALGORITHM_NVLS;
    /* Each level of the tree waits for the ranks' turns again. */
    plan.latency_ns += route->local_ranks / NVLS_RANKS_PER_HOP * wire->nvlink_hop_ns *
                       MAX(log2(route->domains), 1);
    plan.nvlink_ns =
        route->bytes * (1 + 1 / MIN(route->local_ranks, NVLS_FULL_RANKS)) /
        (gpu->nvlink_GBps * gpu->nvls_efficiency * (has_tree ? gpu->nvls_tree_efficiency : 1));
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
    if (!comm_allows(choice->comm, kind, plan.algorithm, wire->protocol))
        return;
    CommCost cost = cost_of(choice->route, wire, plan);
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

static void choose(Choice *choice)
{
    const Route *route = choice->route;
    /* NCCL leaves LL at a size that its own tables set, also where LL would still be faster. */
    bool suits_ll = route->bytes / route->ranks <= route->gpu->ll_limit_mib * BYTES_PER_MIB;
    static const Protocol protocols[] = {PROTOCOL_SIMPLE, PROTOCOL_LL128, PROTOCOL_LL};
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        Wire wire = wire_of(route, protocols[i]);
        if (protocols[i] != PROTOCOL_LL || suits_ll || !choice->has_best)
            consider_all(choice, &wire);
    }
}

bool fitted_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    Route route = route_of(comm->cluster, call);
    Choice choice = {comm, &route};
    if (collective_is_tuned(route.kind)) {
        choose(&choice);
    } else {
        choice.best = fitted_direct_cost(&route, call->shape.nodes);
        choice.has_best = true;
    }
    *cost = choice.best;
    cost->latency_ns += route.gpu->launch_us * NS_PER_US;
    /* Not the link that bounds it: a faster NIC would then move it into other traffic's way. */
    cost->link = route.domains > 1 ? LINK_NIC : LINK_NVLINK;
    return choice.has_best;
}
