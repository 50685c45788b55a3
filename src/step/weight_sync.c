#include "step/weight_sync.h"

#include <math.h>

#define NO_ROW UINT32_MAX

/* One whole collective of a grad_* row. */
typedef struct {
    Collective collective;
    int64_t delay_ns;
    uint32_t account;
    WeightSet set;
    bool follows; /* the reduction among the shards */
    bool is_once; /* a step, in the last pass */
} Sync;

struct WeightSync {
    Emitter *emitter;
    const Stage *stage;
    bool overlaps;
    GArray *traffic[FLOW_COUNT];
    uint32_t started[WEIGHTS_COUNT];                 /* transfers written so far */
    uint32_t opening_row[FLOW_COUNT][WEIGHTS_COUNT]; /* whose bucket counts as the call */
    /* The sum of the buckets' sizes; 0 where the traffic goes whole. */
    double bucket_total[FLOW_COUNT][WEIGHTS_COUNT];
    /* By row: what `started` was once the gathers of its bucket were written. */
    uint32_t (*gathered)[WEIGHTS_COUNT];
};

static const Group group_of_set[WEIGHTS_COUNT] = {GROUP_DP, GROUP_DP_EP};

static bool joins_replicas(Group group)
{
    return group == GROUP_REPLICAS || group == GROUP_REPLICAS_EP;
}

bool weight_sync_owns(const Row *row, Phase phase)
{
    const Collective *comm = &row->work[phase].comm;
    return row->syncs_weights && comm->kind != COLLECTIVE_NONE &&
           (comm->group == GROUP_DP || comm->group == GROUP_DP_EP || joins_replicas(comm->group) ||
            group_traffic(comm->group) == TRAFFIC_HOST);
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

static Flow flow_of(Collective collective)
{
    bool fetches = collective.kind == COLLECTIVE_ALL_GATHER || collective.group == GROUP_FROM_HOST;
    return fetches ? FLOW_GATHER : FLOW_REDUCE;
}

static WeightSet set_of(const Row *row, Phase phase)
{
    return row->work[phase].comm.group == GROUP_DP_EP ? WEIGHTS_EXPERT : row->set;
}

static uint64_t part_bytes(uint64_t bytes, double share)
{
    return share < 1 ? (uint64_t)ceil((double)bytes * share) : bytes;
}

static void add_traffic(WeightSync *sync, const Row *row, Phase phase)
{
    Collective collective = row->work[phase].comm;
    Sync entry = {
        .collective = collective,
        .delay_ns = row->delay_ns,
        .account = emitter_account(sync->emitter, row->line, phase),
        .set = set_of(row, phase),
        .follows = joins_replicas(collective.group) || collective.group == GROUP_TO_HOST,
        .is_once =
            joins_replicas(collective.group) && sync->emitter->workload->reduces_replicas_once,
    };
    Op op;
    if (emitter_price(sync->emitter, collective, 0, 0, &op))
        g_array_append_val(sync->traffic[flow_of(collective)], entry);
}

static bool is_in_every_pass(const WeightSync *sync, Flow flow)
{
    const Workload *workload = sync->emitter->workload;
    return flow == FLOW_GATHER ? workload->gathers_every_pass : workload->reduces_every_pass;
}

static void measure_buckets(WeightSync *sync, Flow flow)
{
    Span rows = rows_of_flow(sync, flow);
    for (uint32_t i = span_end(rows); i-- > rows.first;) {
        for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
            float size = stage_row(sync->stage, i)->bucket[flow][set];
            sync->bucket_total[flow][set] += (double)size;
            if (size > 0)
                sync->opening_row[flow][set] = i;
        }
    }
}

GArray *weight_sync_bucket_bytes(Emitter *emitter, const Row *row, Phase phase)
{
    WeightSync sync = {emitter, &emitter->workload->stages[emitter->stage]};
    Flow flow = flow_of(row->work[phase].comm);
    WeightSet set = set_of(row, phase);
    measure_buckets(&sync, flow);
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Span rows = rows_of_flow(&sync, flow);
    for (uint32_t i = rows.first; i < span_end(rows); i++) {
        double size = (double)stage_row(sync.stage, i)->bucket[flow][set];
        if (size <= 0)
            continue;
        uint64_t bytes =
            part_bytes(row->work[phase].comm.bytes, size / sync.bucket_total[flow][set]);
        g_array_append_val(sizes, bytes);
    }
    return sizes;
}

WeightSync *weight_sync_new(Emitter *emitter, bool overlaps)
{
    WeightSync *sync = g_new0(WeightSync, 1);
    sync->emitter = emitter;
    sync->overlaps = overlaps;
    sync->stage = &emitter->workload->stages[emitter->stage];
    sync->gathered = g_malloc0_n(sync->stage->rows->len + 1, sizeof *sync->gathered);
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        sync->traffic[flow] = g_array_new(FALSE, FALSE, sizeof(Sync));
    for (uint32_t i = sync->stage->frame.first; i < span_end(sync->stage->frame); i++)
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            if (weight_sync_owns(stage_row(sync->stage, i), phase))
                add_traffic(sync, stage_row(sync->stage, i), phase);
    for (Flow flow = 0; flow < FLOW_COUNT; flow++)
        if (sync->traffic[flow]->len > 0 && (overlaps || is_in_every_pass(sync, flow)))
            measure_buckets(sync, flow);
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
    return has_buckets(sync, FLOW_GATHER) && !is_in_every_pass(sync, FLOW_GATHER);
}

bool weight_sync_reduces_in_buckets(const WeightSync *sync)
{
    bool has_part_once = !is_in_every_pass(sync, FLOW_REDUCE);
    for (guint i = 0; i < sync->traffic[FLOW_REDUCE]->len; i++)
        has_part_once |= g_array_index(sync->traffic[FLOW_REDUCE], Sync, i).is_once;
    return has_buckets(sync, FLOW_REDUCE) && has_part_once;
}

/* What must come in order shares the stream of its set. What follows a reduction has a stream of
 * its own, as the next bucket's reduction runs beside it; only a chunk's last has none to come. */
static void emit_share(WeightSync *sync, const Sync *entry, double share, bool opens_call,
                       bool is_tail)
{
    Collective part = entry->collective;
    part.bytes = part_bytes(part.bytes, share);
    Op op;
    if (!emitter_price(sync->emitter, part, entry->delay_ns, entry->account, &op))
        return;
    op.opens_call = opens_call;
    if (!entry->follows || is_tail) {
        op.stream = (uint8_t)group_of_set[entry->set];
        sync->started[entry->set]++;
    }
    emit(sync->emitter, op);
    if (!sync->overlaps)
        emit_drain(sync->emitter, 1U << op.stream);
}

typedef struct {
    bool is_tail;
    bool is_before_last_pass;
} BucketTurn;

static void emit_buckets_of(WeightSync *sync, Flow flow, uint32_t row_index, BucketTurn turn)
{
    const Row *row = stage_row(sync->stage, row_index);
    for (guint i = 0; i < sync->traffic[flow]->len && !sync->emitter->is_full; i++) {
        const Sync *entry = &g_array_index(sync->traffic[flow], Sync, i);
        double total = sync->bucket_total[flow][entry->set];
        if (total <= 0 || row->bucket[flow][entry->set] <= 0 ||
            (entry->is_once && turn.is_before_last_pass))
            continue;
        emit_share(sync, entry, (double)row->bucket[flow][entry->set] / total,
                   row_index == sync->opening_row[flow][entry->set], turn.is_tail);
        if (flow == FLOW_GATHER)
            sync->gathered[row_index][entry->set] = sync->started[entry->set];
    }
}

static void emit_whole(WeightSync *sync, Flow flow)
{
    for (guint i = 0; i < sync->traffic[flow]->len; i++) {
        const Sync *entry = &g_array_index(sync->traffic[flow], Sync, i);
        if (sync->bucket_total[flow][entry->set] > 0)
            continue;
        emit_share(sync, entry, 1, true, true);
        emit_drain(sync->emitter, 1U << group_of_set[entry->set]);
    }
}

static bool starts_bucket(const WeightSync *sync, uint32_t row_index)
{
    const Row *row = stage_row(sync->stage, row_index);
    return row->bucket[FLOW_GATHER][WEIGHTS_DENSE] + row->bucket[FLOW_GATHER][WEIGHTS_EXPERT] > 0;
}

void weight_sync_emit_gathers(WeightSync *sync)
{
    emit_whole(sync, FLOW_GATHER);
    if (!weight_sync_gathers_in_buckets(sync))
        return;
    Span rows = rows_of_flow(sync, FLOW_GATHER);
    for (uint32_t i = rows.first; i < span_end(rows); i++)
        if (starts_bucket(sync, i))
            emit_buckets_of(sync, FLOW_GATHER, i, (BucketTurn){0});
}

/* Gathers made at the step's start are the first transfers of their stream. Those of a pass are
 * known only by how many have come after them. */
static void emit_wait(WeightSync *sync, uint32_t row_index)
{
    bool is_in_pass = is_in_every_pass(sync, FLOW_GATHER);
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        uint32_t nth = sync->gathered[row_index][set];
        if (nth > 0)
            emit(sync->emitter, (Op){.kind = is_in_pass ? OP_WAIT : OP_WAIT_NTH,
                                     .stream = (uint8_t)group_of_set[set],
                                     .count = is_in_pass ? sync->started[set] - nth : nth});
    }
}

/* The first row of `chunk`, from `from` on in that direction, that starts a bucket; or NO_ROW. */
static uint32_t find_bucket(const WeightSync *sync, Span chunk, uint32_t from, bool goes_forward)
{
    for (uint32_t i = from; i >= chunk.first && i < span_end(chunk);
         i = goes_forward ? i + 1 : i - 1)
        if (starts_bucket(sync, i))
            return i;
    return NO_ROW;
}

/* The next bucket is fetched once this one is there, so that only two are ever held. */
static void fetch(WeightSync *sync, Span chunk, uint32_t bucket, bool is_first, bool goes_forward)
{
    if (is_first)
        emit_buckets_of(sync, FLOW_GATHER, bucket, (BucketTurn){0});
    emit_wait(sync, bucket);
    uint32_t next = find_bucket(sync, chunk, goes_forward ? bucket + 1 : bucket - 1, goes_forward);
    if (next != NO_ROW)
        emit_buckets_of(sync, FLOW_GATHER, next, (BucketTurn){0});
}

void weight_sync_before_forward(WeightSync *sync, Span chunk, uint32_t row_index)
{
    if (!is_in_every_pass(sync, FLOW_GATHER))
        emit_wait(sync, row_index);
    else if (starts_bucket(sync, row_index))
        fetch(sync, chunk, row_index, find_bucket(sync, chunk, row_index - 1, false) == NO_ROW,
              true);
}

void weight_sync_before_backward(WeightSync *sync, Span chunk, uint32_t row_index)
{
    bool is_last_row = row_index + 1 == span_end(chunk);
    if (!sync->emitter->workload->gathers_backward ||
        !(is_last_row || starts_bucket(sync, row_index + 1)))
        return;
    uint32_t bucket = find_bucket(sync, chunk, row_index, false);
    if (bucket != NO_ROW)
        fetch(sync, chunk, bucket, is_last_row, false);
}

static bool starts_reduced_bucket(const WeightSync *sync, uint32_t row_index)
{
    const float *sizes = stage_row(sync->stage, row_index)->bucket[FLOW_REDUCE];
    return sizes[WEIGHTS_DENSE] + sizes[WEIGHTS_EXPERT] > 0;
}

void weight_sync_after_backward(WeightSync *sync, Span chunk, uint32_t row_index, bool is_last_pass)
{
    if (!starts_reduced_bucket(sync, row_index) ||
        !(is_last_pass || is_in_every_pass(sync, FLOW_REDUCE)))
        return;
    uint32_t later = row_index;
    while (later > chunk.first && !starts_reduced_bucket(sync, later - 1))
        later--;
    emit_buckets_of(sync, FLOW_REDUCE, row_index,
                    (BucketTurn){later == chunk.first, !is_last_pass});
}

void weight_sync_emit_reductions(WeightSync *sync)
{
    emit_whole(sync, FLOW_REDUCE);
}
