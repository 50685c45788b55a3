#include "simai/bandwidth.h"
#include "simai/efficiency.h"

/* Where SimAI takes a group to sit. Its divisions round down. */
typedef struct {
    uint64_t nodes;
    uint64_t gpus_per_node;
    uint64_t nic_sharers; /* the groups among which a server's NICs are divided */
} Shape;

static Shape shape_of(const SimaiSetup *setup, SimaiCollective collective)
{
    uint64_t server = setup->gpus_per_server;
    uint64_t tp = setup->tp;
    if (collective.group == SIMAI_TP)
        return tp <= server ? (Shape){1, tp, 1} : (Shape){tp / server, server, 1};
    if (collective.group == SIMAI_EP)
        return (Shape){MAX(tp * collective.ranks / server, 1), MAX(server / tp, 1),
                       MIN(tp, server)};
    uint64_t stride = collective.group == SIMAI_DP ? tp : tp * setup->ep;
    return (Shape){collective.ranks, MAX(server / stride, 1), MIN(stride, server)};
}

static double network_GiBps(const SimaiSetup *setup, Shape shape, Notes *notes)
{
    uint64_t whole_nics = setup->nics_per_server / shape.nic_sharers;
    if (whole_nics > 0)
        return (double)whole_nics * setup->nic_GiBps;
    notes_add(notes, "there are fewer NICs than groups on a server, so each takes its share of "
                     "one; SimAI rounds that to none");
    return setup->nics_per_server / (double)shape.nic_sharers * setup->nic_GiBps;
}

typedef struct {
    double rate_GiBps;
    bool is_nvlink_bound;
} Peak;

static Peak peak_of(const SimaiSetup *setup, SimaiCollective collective, Notes *notes)
{
    Shape shape = shape_of(setup, collective);
    if (shape.nodes == 1)
        return (Peak){setup->nvlink_GiBps, true};
    double net_GiBps = network_GiBps(setup, shape, notes);
    double nodes = (double)shape.nodes;
    double gpus = (double)shape.gpus_per_node;
    if (collective.kind == COLLECTIVE_ALLTOALL)
        return (Peak){net_GiBps / gpus * (nodes * gpus - 1) / ((nodes - 1) * gpus), false};
    if (shape.gpus_per_node == 1 || net_GiBps <= setup->nvlink_GiBps)
        return (Peak){net_GiBps, false};
    double cap_GiBps = setup->nvlink_GiBps * gpus / (gpus - 1);
    return (Peak){MIN(cap_GiBps, net_GiBps), cap_GiBps < net_GiBps};
}

static double efficiency_of(const SimaiSetup *setup, SimaiCollective collective, Peak peak,
                            Notes *notes)
{
    uint64_t server = setup->gpus_per_server;
    bool is_all_to_all = collective.kind == COLLECTIVE_ALLTOALL;
    if (collective.group == SIMAI_TP && collective.kind != COLLECTIVE_ALL_REDUCE) {
        EfficiencyTable ring =
            peak.is_nvlink_bound ? EFFICIENCY_NVLINK_BOUND : EFFICIENCY_NETWORK_BOUND;
        return simai_efficiency(is_all_to_all ? EFFICIENCY_ALL_TO_ALL : ring,
                                MAX(setup->tp / server, 1), collective.bytes, notes);
    }
    if (collective.group != SIMAI_EP || !is_all_to_all)
        return 1;
    uint64_t span_gpus = (uint64_t)setup->tp * collective.ranks;
    uint64_t nodes = setup->tp >= server ? ONE_GPU_PER_NODE : MAX(span_gpus / server, 1);
    return simai_efficiency(EFFICIENCY_ALL_TO_ALL, nodes, collective.bytes, notes);
}

double simai_automatic_rate_GiBps(const SimaiSetup *setup, SimaiCollective collective, Notes *notes)
{
    Peak peak = peak_of(setup, collective, notes);
    return peak.rate_GiBps * efficiency_of(setup, collective, peak, notes);
}
