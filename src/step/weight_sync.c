#include "step/weight_sync.h"

#include <math.h>

typedef enum { FLOW_GATHER, FLOW_REDUCE, FLOW_COUNT } Flow;

/* One whole collective of a grad_* row. */
typedef struct {
    Collective collective;
    int64_t delay_ns;
    uint32_t account;
    WeightSet set;
    bool has_opened;
} Sync;

struct WeightSync {
    Emitter *emitter;
    const Stage *stage;
    GArray *traffic[FLOW_COUNT];
    /* The sum of the buckets' sizes; 0 where the traffic goes whole. */
    double bucket_total[FLOW_COUNT][WEIGHTS_COUNT];
    /* By row: how many transfers of each set must have ended before it runs. */
    uint32_t (*gathered)[WEIGHTS_COUNT];
};

static const Group group_of_set[WEIGHTS_COUNT] = {GROUP_DP, GROUP_DP_EP};

bool weight_sync_owns(const Row *row, Phase phase)
{
    const Collective *comm = &row->work[phase].comm;
    return row->syncs_weights && comm->kind != COLLECTIVE_NONE &&
           (comm->group == GROUP_DP || comm->group == GROUP_DP_EP);
}

/* The rows of the first micro-batch for gathers, and of the last for reductions. */
static Span rows_of_flow(const WeightSync *sync, Flow flow)
{
    const Workload *workload = sync->emitter->workload;
    uint32_t variant =
        workload_variant(workload, flow == FLOW_GATHER ? 0 : workload->micro_batches - 1);
    uint32_t first = workload_chunk(workload, sync->stage, variant, 0).first;
    Span last = workload_chunk(workload, sync->stage, variant, workload->chunks - 1);
    return (Span){first, span_end(last) - first};
}

static void add_traffic(WeightSync *sync, const Row *row, Phase phase)
{
    Collective collective = row->work[phase].comm;
    Sync entry = {
        .collective = collective,
        .delay_ns = row->delay_ns,
        .account = emitter_account(sync->emitter, row->line, phase),
        .set = collective.group == GROUP_DP ? WEIGHTS_DENSE : WEIGHTS_EXPERT,
    };
    Op op;
    if (emitter_price(sync->emitter, collective, 0, 0, &op))
        g_array_append_val(
            sync->traffic[collective.kind == COLLECTIVE_ALL_GATHER ? FLOW_GATHER : FLOW_REDUCE],
            entry);
}

WeightSync *weight_sync_new(Emitter *emitter, bool in_buckets)
{
    WeightSync *sync = g_new0(WeightSync, 1);
    sync->emitter = emitter;
    sync->stage = &emitter->workload->stages[emitter->stage];
    sync->gathered = g_malloc0_n(sync->stage->rows->len + 1, sizeof *sync->gathered);
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        sync->traffic[flow] = g_array_new(FALSE, FALSE, sizeof(Sync));
    for (uint32_t i = sync->stage->frame.first; i < span_end(sync->stage->frame); i++)
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            if (weight_sync_owns(stage_row(sync->stage, i), phase))
                add_traffic(sync, stage_row(sync->stage, i), phase);
    for (Flow flow = 0; in_buckets && flow < FLOW_COUNT; flow++) {
        Span rows = rows_of_flow(sync, flow);
        for (uint32_t i = rows.first; sync->traffic[flow]->len > 0 && i < span_end(rows); i++)
            for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
                sync->bucket_total[flow][set] += (double)stage_row(sync->stage, i)->bucket[set];
    }
    return sync;
}

void weight_sync_free(WeightSync *sync)
{
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        g_array_unref(sync->traffic[flow]);
    g_free(sync->gathered);
    g_free(sync);
}

static bool has_buckets(const WeightSync *sync, Flow flow)
{
    return sync->bucket_total[flow][WEIGHTS_DENSE] + sync->bucket_total[flow][WEIGHTS_EXPERT] > 0;
}

bool weight_sync_gathers_in_buckets(const WeightSync *sync)
{
    return has_buckets(sync, FLOW_GATHER);
}

bool weight_sync_reduces_in_buckets(const WeightSync *sync)
{
    return has_buckets(sync, FLOW_REDUCE);
}

static void emit_share(WeightSync *sync, Sync *entry, double share)
{
    Collective part = entry->collective;
    if (share < 1)
        part.bytes = (uint64_t)ceil((double)part.bytes * share);
    Op op;
    if (!emitter_price(sync->emitter, part, entry->delay_ns, entry->account, &op))
        return;
    op.opens_call = !entry->has_opened;
    entry->has_opened = true;
    emit(sync->emitter, op);
}

/* Adds to `started` the transfers of each set that it starts. */
static void emit_buckets_of(WeightSync *sync, Flow flow, const Row *row,
                            uint32_t started[WEIGHTS_COUNT])
{
    for (guint i = 0; i < sync->traffic[flow]->len && !sync->emitter->is_full; i++) {
        Sync *entry = &g_array_index(sync->traffic[flow], Sync, i);
        double total = sync->bucket_total[flow][entry->set];
        if (total <= 0 || row->bucket[entry->set] <= 0)
            continue;
        emit_share(sync, entry, (double)row->bucket[entry->set] / total);
        started[entry->set]++;
    }
}

static void emit_whole(WeightSync *sync, Flow flow)
{
    for (guint i = 0; i < sync->traffic[flow]->len; i++) {
        Sync *entry = &g_array_index(sync->traffic[flow], Sync, i);
        if (sync->bucket_total[flow][entry->set] > 0)
            continue;
        emit_share(sync, entry, 1);
        emit_drain(sync->emitter, 1U << group_of_set[entry->set]);
    }
}

void weight_sync_emit_gathers(WeightSync *sync)
{
    /* A set goes either whole or in buckets, so the buckets are the first on their stream. */
    emit_whole(sync, FLOW_GATHER);
    uint32_t started[WEIGHTS_COUNT] = {0};
    Span rows = rows_of_flow(sync, FLOW_GATHER);
    for (uint32_t i = rows.first; has_buckets(sync, FLOW_GATHER) && i < span_end(rows); i++) {
        const Row *row = stage_row(sync->stage, i);
        emit_buckets_of(sync, FLOW_GATHER, row, started);
        for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
            sync->gathered[i][set] = row->bucket[set] > 0 ? started[set] : 0;
    }
}

void weight_sync_emit_wait(WeightSync *sync, uint32_t row_index)
{
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        if (sync->gathered[row_index][set] > 0)
            emit(sync->emitter, (Op){.kind = OP_WAIT_NTH,
                                     .stream = (uint8_t)group_of_set[set],
                                     .count = sync->gathered[row_index][set]});
}

void weight_sync_emit_bucket(WeightSync *sync, const Row *row)
{
    uint32_t started[WEIGHTS_COUNT] = {0};
    emit_buckets_of(sync, FLOW_REDUCE, row, started);
}

void weight_sync_emit_reductions(WeightSync *sync)
{
    emit_whole(sync, FLOW_REDUCE);
}
