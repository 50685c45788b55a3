#include "step/nic_traffic.h"

#include <math.h>

#include "base/units.h"

/* How many times the buffer leaves a domain in an all-reduce, all-gather or reduce-scatter. */
static double passes_of(const CommCall *call, Algorithm algorithm)
{
    CollectiveKind kind = call->collective.kind;
    /* Every link of a ring carries the same, and each ring leaves a domain once. */
    if (algorithm == ALGORITHM_NONE || algorithm == ALGORITHM_RING)
        return collective_bus_factor(kind, call->shape.ranks);
    /* Where the network's switches reduce, the buffer goes up once and comes down once. */
    bool is_in_network = algorithm == ALGORITHM_COLLNET_DIRECT ||
                         algorithm == ALGORITHM_COLLNET_CHAIN || algorithm == ALGORITHM_NVLS;
    if (is_in_network && kind == COLLECTIVE_ALL_REDUCE)
        return 1;
    /* In a tree a domain acts as one rank: d domains have d - 1 links. */
    return collective_bus_factor(kind, call->shape.domains);
}

double nic_domain_bytes(const CommCall *call, Algorithm algorithm)
{
    if (call->shape.domains < 2)
        return 0;
    double bytes = (double)call->collective.bytes;
    double domains = call->shape.domains;
    double far_share = (domains - 1) / domains;
    switch (call->collective.kind) {
    case COLLECTIVE_ALL_REDUCE:
    case COLLECTIVE_ALL_GATHER:
    case COLLECTIVE_REDUCE_SCATTER:
        return bytes * passes_of(call, algorithm);
    case COLLECTIVE_ALLTOALL:
        return bytes * far_share * call->shape.ranks / domains;
    case COLLECTIVE_BROADCAST:
    case COLLECTIVE_REDUCE:
        /* A chain, whose last domain passes nothing on. */
        return bytes * far_share;
    case COLLECTIVE_SENDRECV:
        /* Each rank sends to the next, so only a domain's last one uses the network. */
        return bytes;
    case COLLECTIVE_NONE:
    case COLLECTIVE_COUNT:
        break;
    }
    return 0;
}

uint32_t nic_count_in_use(const Cluster *cluster, uint32_t ranks_per_node)
{
    double owned = (double)ranks_per_node * cluster->nics_per_node / cluster->gpus_per_node;
    return MIN((uint32_t)ceil(owned), cluster->nics_per_node);
}

static double ranks_per_nic(const Cluster *cluster, uint32_t ranks_per_node)
{
    return (double)ranks_per_node / MAX(nic_count_in_use(cluster, ranks_per_node), 1);
}

NicTraffic nic_traffic_of_call(const Cluster *cluster, uint32_t ranks_per_node,
                               const CommCall *call, const CommCost *cost)
{
    double rank_bytes =
        nic_domain_bytes(call, cost->algorithm) * call->shape.domains / call->shape.ranks;
    double bytes = rank_bytes * ranks_per_nic(cluster, ranks_per_node);
    double time_ns = cost->latency_ns + cost->transfer_ns;
    return (NicTraffic){bytes, bytes, time_ns, bytes > 0 ? time_ns : 0};
}

/* By line and phase, the share of a collective that is never sent. The caller frees it. */
static float *saved_shares(const Stage *stage, uint32_t line_count)
{
    float *shares = g_new0(float, (size_t)line_count *PHASE_COUNT + 1);
    for (uint32_t i = 0; i < stage->rows->len; i++) {
        const Row *row = stage_row(stage, i);
        for (Phase phase = 0; phase < PHASE_COUNT && row->line < line_count; phase++)
            shares[row->line * PHASE_COUNT + phase] = row->work[phase].saved_share;
    }
    return shares;
}

static bool is_pipeline_message(const Cell *cell)
{
    return cell->comm.group == GROUP_PP && cell->comm.kind == COLLECTIVE_SENDRECV;
}

static void add_call(GArray *calls, const Comm *comm, NicCall made)
{
    if (made.call.shape.domains < 2)
        return;
    made.cost = comm_cost(comm, &made.call, NULL);
    if (made.role != NIC_EXCHANGES)
        made.busy_ns = made.times * (made.cost.latency_ns + made.cost.transfer_ns);
    g_array_append_val(calls, made);
}

static void add_collectives(const Result *result, const Workload *workload, const Comm *comm,
                            uint32_t stage, GArray *calls)
{
    const StageResult *lines = &result->stages[stage];
    g_autofree float *saved = saved_shares(&workload->stages[stage], lines->line_count);
    for (uint32_t i = 0; i < lines->line_count * PHASE_COUNT; i++) {
        const Cell *cell = &lines->lines[i / PHASE_COUNT].cells[i % PHASE_COUNT];
        if (cell->tally.calls == 0 || is_pipeline_message(cell))
            continue;
        const CommCall call = {cell->comm,
                               comm_group_shape(comm, &result->layout, cell->comm.group, stage)};
        add_call(calls, comm,
                 (NicCall){call, .times = (double)cell->tally.calls * (1 - (double)saved[i]),
                           .busy_ns = (double)cell->tally.comm_ns});
    }
}

/* The tallies do not say which neighbour a message went to, and only some are in another domain. */
static void add_pipeline(const Workload *workload, const Comm *comm, uint32_t stage, GArray *calls)
{
    for (uint32_t position = 1; position < workload_position_count(workload); position++) {
        const uint32_t ends[] = {workload_stage_at(workload, position - 1),
                                 workload_stage_at(workload, position)};
        if (ends[0] == ends[1] || (ends[0] != stage && ends[1] != stage))
            continue;
        for (int from = 0; from < (workload->is_forward_only ? 1 : 2); from++) {
            const CommCall call = {
                {COLLECTIVE_SENDRECV, GROUP_PP, workload->pp_bytes},
                comm_pair_shape(comm, &workload->layout, ends[from], ends[1 - from])};
            add_call(calls, comm,
                     (NicCall){call, .role = ends[from] == stage ? NIC_SENDS : NIC_RECEIVES,
                               .times = workload->micro_batches});
        }
    }
}

GArray *nic_calls_of_stage(const Result *result, const Workload *workload, const Comm *comm,
                           uint32_t stage)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(NicCall));
    add_collectives(result, workload, comm, stage, calls);
    add_pipeline(workload, comm, stage, calls);
    return calls;
}

NicTraffic nic_traffic_of_stage(const Result *result, const Workload *workload, const Comm *comm,
                                uint32_t stage)
{
    NicTraffic traffic = {.period_ns = (double)result->step_ns};
    double busy_ns[NIC_RECEIVES + 1] = {0};
    g_autoptr(GArray) calls = nic_calls_of_stage(result, workload, comm, stage);
    for (guint i = 0; i < calls->len; i++) {
        const NicCall *made = &g_array_index(calls, NicCall, i);
        double bytes =
            made->times * nic_traffic_of_call(comm->cluster, result->layout.ranks_per_node,
                                              &made->call, &made->cost)
                              .tx_bytes;
        traffic.tx_bytes += made->role != NIC_RECEIVES ? bytes : 0;
        traffic.rx_bytes += made->role != NIC_SENDS ? bytes : 0;
        busy_ns[made->role] += bytes > 0 ? made->busy_ns : 0;
    }
    /* Transfers that run side by side have each been counted. */
    traffic.busy_ns = MIN(busy_ns[NIC_EXCHANGES] + MAX(busy_ns[NIC_SENDS], busy_ns[NIC_RECEIVES]),
                          traffic.period_ns);
    return traffic;
}

static NicRates rates_over(const NicTraffic *traffic, double time_ns)
{
    if (time_ns <= 0)
        return (NicRates){0};
    return (NicRates){traffic->tx_bytes * BITS_PER_BYTE / time_ns,
                      traffic->rx_bytes * BITS_PER_BYTE / time_ns};
}

NicRates nic_mean_rates(const NicTraffic *traffic)
{
    return rates_over(traffic, traffic->period_ns);
}

NicRates nic_busy_rates(const NicTraffic *traffic)
{
    return rates_over(traffic, traffic->busy_ns);
}
