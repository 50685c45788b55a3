#include "sweep/lone_stage.h"

#include "step/footprint.h"
#include "step/pairing.h"
#include "step/pass_ops.h"

/* A wait that leaves more transfers than this in flight is passed over. */
enum { REMEMBERED_ENDS = 16 };

typedef struct {
    double all_ns;
    double sent_ns; /* until it starts its last send; `all_ns` where it has none */
} TurnTime;

typedef struct {
    uint32_t count;
    double end_ns[REMEMBERED_ENDS];
} StreamEnds;

/* When no more than `left` transfers are in flight. */
static double end_leaving_ns(const StreamEnds *stream, uint32_t left)
{
    return left < MIN(stream->count, REMEMBERED_ENDS)
               ? stream->end_ns[(stream->count - 1 - left) % REMEMBERED_ENDS]
               : 0;
}

/* Nothing slows anything else here, so no op is later than in the engine. */
static TurnTime longest_path(const Op *ops, const Op *end)
{
    StreamEnds streams[ENGINE_STREAMS] = {0};
    double now_ns = 0;
    double sent_ns = G_MAXDOUBLE;
    for (const Op *op = ops; op < end; op++) {
        StreamEnds *stream = &streams[op->stream];
        if (op->kind == OP_COMPUTE) {
            now_ns += (double)op->work_ns;
        } else if (op->kind == OP_TRANSFER) {
            double end_ns = MAX(now_ns, end_leaving_ns(stream, 0)) + op_time_ns(*op);
            stream->end_ns[stream->count++ % REMEMBERED_ENDS] = end_ns;
            sent_ns = op->channel == NO_CHANNEL ? sent_ns : now_ns;
        } else if (op->kind == OP_WAIT) {
            now_ns = MAX(now_ns, end_leaving_ns(stream, op->count));
        } else if (op->kind == OP_DRAIN) {
            for (uint32_t left = op->streams; left; left &= left - 1)
                now_ns = MAX(now_ns, end_leaving_ns(&streams[__builtin_ctz(left)], 0));
        }
    }
    return (TurnTime){now_ns, MIN(sent_ns, now_ns)};
}

/* Passes of one kind and chunk have the same ops, unless they are special as the first or last. */
enum { ROLES_OF_A_PASS = 4 };

typedef struct {
    bool is_written;
    Span ops;
} Routine;

static uint32_t routine_of(const RowOps *ops, Routine *routines, Pass pass)
{
    const Emitter *emitter = ops->emitter;
    PassRole role = {pass.kind, pass.chunk, 0, pass.micro_batch == 0,
                     pass.micro_batch + 1 == emitter->workload->micro_batches};
    if ((role.is_first || role.is_last) && !pass_ops_differ(ops, role))
        role.is_first = role.is_last = false;
    uint32_t index = (pass.chunk * PASS_KIND_COUNT + pass.kind) * ROLES_OF_A_PASS +
                     2U * role.is_first + role.is_last;
    if (!routines[index].is_written) {
        uint32_t first = emitter->ops->count;
        pass_ops_emit(ops, role);
        routines[index] = (Routine){true, {first, emitter->ops->count - first}};
    }
    return index;
}

static TurnTime time_turn(Emitter *emitter, const Routine *first, const Routine *second)
{
    OpList *all = emitter->ops;
    uint32_t kept = all->count;
    Span span = first->ops;
    if (second != first) {
        pairing_emit(emitter, (PassToPair){first->ops}, (PassToPair){second->ops});
        span = (Span){kept, all->count - kept};
    }
    const Op *ops = all->at + span.first;
    TurnTime time = longest_path(ops, ops + span.count);
    all->count = kept;
    return time;
}

double lone_stage_ns(const Workload *workload, const Comm *comm, const StepOptions *options,
                     uint32_t stage)
{
    g_auto(OpList) written = op_list_new();
    Emitter emitter = {workload, comm, .ops = &written};
    emitter_begin_stage(&emitter, stage, 0);
    g_autoptr(WeightSync) sync = weight_sync_new(&emitter, step_overlaps(options, OVERLAP_DP));
    const RowOps ops = {&emitter, options, &workload->stages[stage], sync};
    /* A first pass waits for the gathers that this starts. */
    pass_ops_emit_opening(&ops);
    size_t count = (size_t)workload->chunks * PASS_KIND_COUNT * ROLES_OF_A_PASS;
    g_autofree Routine *routines = g_new0(Routine, count);
    g_autoptr(GHashTable) times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(PassCursor) cursor =
        pass_cursor_start(schedules[options->schedule], &options->pipeline, stage);
    double sum_ns = 0;
    double after_send_ns = 0;
    for (Pass pass; pass_cursor_next(&cursor, &pass);) {
        uint32_t first = routine_of(&ops, routines, pass);
        uint32_t second = pass.joins_next && pass_cursor_next(&cursor, &pass)
                              ? routine_of(&ops, routines, pass)
                              : first;
        void *key = GSIZE_TO_POINTER(first * count + second);
        TurnTime *time = g_hash_table_lookup(times, key);
        if (!time) {
            time = g_new(TurnTime, 1);
            *time = time_turn(&emitter, &routines[first], &routines[second]);
            g_hash_table_insert(times, key, time);
        }
        sum_ns += time->all_ns;
        after_send_ns = time->all_ns - time->sent_ns;
    }
    return emitter.is_full ? 0 : sum_ns - after_send_ns;
}
