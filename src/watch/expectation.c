#include "watch/expectation.h"

#include <math.h>

#include "base/units.h"
#include "cluster/rank_order.h"
#include "comm/world.h"

/* A real step is not as long as the predicted one, so a window cuts a burst; more steps hide it. */
enum { MOST_STEPS = 5 };

static Expectation *expectation_new(const Cluster *cluster, uint32_t ranks_per_node,
                                    uint32_t stage_count)
{
    Expectation *expectation = g_new(Expectation, 1);
    *expectation = (Expectation){
        .nics = nic_count_in_use(cluster, ranks_per_node),
        .nic_gbps = cluster->nic_gbps,
        .stage_count = stage_count,
        .stages = g_new(NicTraffic, stage_count),
    };
    return expectation;
}

Expectation *expectation_of_job(const JobOutcome *outcome, const char *name, Notes *notes)
{
    const Cluster *cluster = job_plan_cluster(outcome->plan);
    const Layout *layout = &outcome->result->layout;
    Expectation *expectation = expectation_new(cluster, layout->ranks_per_node, layout->pp);
    expectation->is_step = true;
    expectation->subject =
        g_strdup_printf("%s on %s GPU%s of %s", name, units_format_count(layout->gpus).text,
                        plural(layout->gpus), cluster->name);
    for (uint32_t stage = 0; stage < layout->pp; stage++)
        expectation->stages[stage] = nic_traffic_of_stage(outcome->result, outcome->workload,
                                                          job_plan_comm(outcome->plan), stage);
    if (layout->pp > 1 && layout_strides(layout).stride[DIMENSION_PP] < layout->ranks_per_node)
        notes_add(notes, "a node holds several stages, and the expected traffic is that of the "
                         "NICs of one; choose it with --stage");
    return expectation;
}

Expectation *expectation_of_collective(const Platform *platform, Collective collective,
                                       Notes *notes, GError **error)
{
    const Allocation *allocation = &platform->allocation;
    CommCall call = {collective};
    CommCost cost;
    if (!world_shape(allocation, platform->comm.wiring, &call.shape, error) ||
        !comm_try_cost(&platform->comm, &call, notes, &cost, error))
        return NULL;
    Expectation *expectation = expectation_new(&allocation->cluster, allocation->ranks_per_node, 1);
    expectation->stages[0] =
        nic_traffic_of_call(&allocation->cluster, allocation->ranks_per_node, &call, &cost);
    expectation->subject = g_strdup_printf(
        "%s of %s on %s GPU%s of %s", collective_names[collective.kind],
        units_format_bytes(collective.bytes).text, units_format_count(call.shape.ranks).text,
        plural(call.shape.ranks), allocation->cluster.name);
    if (call.shape.domains < 2)
        notes_add(notes, "these GPUs need no network; add --nodes or --gpus");
    else if (collective.kind == COLLECTIVE_SENDRECV && call.shape.ranks > call.shape.domains)
        notes_add(notes, "only one rank of a node sends over the network in sendrecv; the "
                         "expected traffic is the mean over the node's NICs");
    return expectation;
}

void expectation_free(Expectation *expectation)
{
    g_free(expectation->subject);
    g_free(expectation->stages);
    g_free(expectation);
}

double expectation_Gbps(const Expectation *expectation, Metric metric)
{
    NicRates rates = nic_mean_rates(expectation_traffic(expectation));
    return metric == METRIC_TX_GBPS ? rates.tx_Gbps : rates.rx_Gbps;
}

Figure expectation_share(const Expectation *expectation, const Port *port, uint32_t intervals)
{
    const NicTraffic *traffic = expectation_traffic(expectation);
    NicRates expected = nic_mean_rates(traffic);
    uint32_t window = 0;
    for (int steps = MOST_STEPS; steps > 0 && window == 0; steps--)
        window = port_intervals_in(port, steps * traffic->period_ns);
    Figure tx = port_mean(port, METRIC_TX_GBPS, MAX(window, intervals));
    Figure rx = port_mean(port, METRIC_RX_GBPS, MAX(window, intervals));
    if (window == 0 || expected.tx_Gbps + expected.rx_Gbps <= 0 || !figure_is_good(tx) ||
        !figure_is_good(rx))
        return (Figure){QUALITY_ABSENT};
    return (Figure){QUALITY_GOOD, (tx.value + rx.value) / (expected.tx_Gbps + expected.rx_Gbps)};
}

void expectation_check_host(const Expectation *expectation, const Monitor *monitor, Notes *notes)
{
    uint32_t alike = 0;
    for (guint i = 0; i < monitor->ports->len; i++) {
        const PortReading *reading = monitor_port(monitor, i)->reading;
        bool has_rate =
            reading->link_Gbps <= 0 || fabs(reading->link_Gbps - expectation->nic_gbps) < 1;
        alike += port_reading_is_up(reading) && has_rate;
    }
    if (monitor->ports->len > 0 && alike < expectation->nics)
        notes_add(notes,
                  "the simulation spreads a node's traffic over %u NIC%s of %g Gb/s, and %u such "
                  "port%s up here; see --cluster, or --set nics_per_node and nic_gbps",
                  expectation->nics, plural(expectation->nics), expectation->nic_gbps, alike,
                  alike == 1 ? " is" : "s are");
}
