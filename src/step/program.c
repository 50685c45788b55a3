#include "step/program.h"

#include "base/bounds.h"
#include "step/row_ops.h"

#define NO_ROUTINE UINT32_MAX

/* The first and last micro-batch may have routines of their own; the rest have their variant's. */
enum { SLOT_FIRST, SLOT_LAST, SLOT_VARIANTS };

typedef struct {
    uint32_t first_account;
    uint32_t opening;
    uint32_t closing;
    uint32_t *passes;     /* routines, by slot, chunk and kind */
    uint32_t *next_batch; /* by chunk and kind */
    uint32_t turn;        /* 0 for the opening, and then one for each pass */
    bool has_closed;
} StageProgram;

struct Program {
    const Workload *workload;
    const StepOptions *options;
    Pipeline pipeline;
    double overlap_slowdown;
    GArray *ops;
    GArray *routines;
    Channel *channels;
    StageProgram *stages; /* with one more, for the count of accounts */
};

/* Which pass of which micro-batch a routine is for. */
typedef struct {
    Pass pass;
    uint32_t variant;
    bool is_first;
    bool is_last;
} PassRole;

static uint32_t channel_into(uint32_t position, PassKind kind)
{
    return position * PASS_KIND_COUNT + kind;
}

static Phase phase_of_message(PassKind kind)
{
    return kind == PASS_FORWARD ? PHASE_FORWARD : PHASE_INPUT_GRAD;
}

static uint32_t *routine_of(const Program *program, const StageProgram *stage, uint32_t slot,
                            Pass pass)
{
    return &stage->passes[(slot * program->pipeline.chunks + pass.chunk) * PASS_KIND_COUNT +
                          pass.kind];
}

/* Makes a routine of the ops that were written since the last one. */
static uint32_t end_routine(Program *program)
{
    GArray *routines = program->routines;
    uint32_t first = routines->len ? span_end(g_array_index(routines, Span, routines->len - 1)) : 0;
    g_array_append_vals(routines, &(Span){first, program->ops->len - first}, 1);
    return routines->len - 1;
}

/* Whether a neighbouring position exists, and is on another stage. */
static bool is_remote(const RowOps *ops, uint32_t position)
{
    const Workload *workload = ops->emitter->workload;
    return position < workload_position_count(workload) &&
           workload_stage_at(workload, position) != ops->emitter->stage;
}

static void emit_send(const RowOps *ops, uint32_t to_position, PassKind kind)
{
    Emitter *emitter = ops->emitter;
    uint32_t account =
        emitter_account(emitter, ops->stage->line_count + LINE_PP_SEND, phase_of_message(kind));
    Op send =
        emitter_price_send(emitter, workload_stage_at(emitter->workload, to_position), account);
    send.stream = kind == PASS_FORWARD ? GROUP_PP : STREAM_PP_BACKWARD;
    send.channel = channel_into(to_position, kind);
    emit(emitter, send);
    if (!step_overlaps(ops->options, OVERLAP_PP))
        emit_drain(emitter, 1U << send.stream);
}

static uint32_t add_pass(Program *program, const RowOps *ops, PassRole role)
{
    const Workload *workload = program->workload;
    bool is_forward = role.pass.kind == PASS_FORWARD;
    uint32_t position = workload_position(workload, ops->emitter->stage, role.pass.chunk);
    /* Before position 0, these wrap to one that does not exist. */
    uint32_t source = is_forward ? position - 1 : position + 1;
    uint32_t target = is_forward ? position + 1 : position - 1;
    Span rows = workload_chunk(workload, ops->stage, role.variant, role.pass.chunk);
    bool has_loss = role.is_last && position + 1 == workload_position_count(workload);
    Span loss = has_loss ? ops->stage->loss : (Span){0};

    if (is_remote(ops, source))
        emit(ops->emitter,
             (Op){.kind = OP_RECEIVE, .channel = channel_into(position, role.pass.kind)});
    if (is_forward) {
        row_ops_forward(ops, rows, role.is_first || workload->gathers_every_pass);
        row_ops_forward(ops, loss, false);
    } else {
        row_ops_backward(ops, loss, false);
        row_ops_backward(ops, rows, role.is_last || workload->reduces_every_pass);
    }
    if (is_remote(ops, target))
        emit_send(ops, target, role.pass.kind);
    return end_routine(program);
}

static bool needs_own_routine(const RowOps *ops, PassRole role)
{
    if (role.is_last && ops->stage->loss.count > 0)
        return true;
    return role.pass.kind == PASS_FORWARD
               ? role.is_first && weight_sync_gathers_in_buckets(ops->sync)
               : role.is_last && weight_sync_reduces_in_buckets(ops->sync);
}

static uint32_t routine_for(Program *program, const RowOps *ops, PassRole role)
{
    if (needs_own_routine(ops, role))
        return add_pass(program, ops, role);
    uint32_t *shared = routine_of(program, &program->stages[ops->emitter->stage],
                                  SLOT_VARIANTS + role.variant, role.pass);
    if (*shared == NO_ROUTINE)
        *shared = add_pass(program, ops, (PassRole){role.pass, role.variant, false, false});
    return *shared;
}

static void add_routines_of_pass(Program *program, const RowOps *ops, Pass pass)
{
    const Workload *workload = program->workload;
    StageProgram *stage = &program->stages[ops->emitter->stage];
    uint32_t last = workload->micro_batches - 1;
    *routine_of(program, stage, SLOT_FIRST, pass) =
        routine_for(program, ops, (PassRole){pass, workload_variant(workload, 0), true, last == 0});
    if (last > 0)
        *routine_of(program, stage, SLOT_LAST, pass) = routine_for(
            program, ops, (PassRole){pass, workload_variant(workload, last), false, true});
    for (uint32_t variant = 0; last > 1 && variant < workload->variant_count; variant++)
        routine_for(program, ops, (PassRole){pass, variant, false, false});
}

static uint32_t add_closing(Program *program, const RowOps *ops)
{
    row_ops_backward(ops, ops->stage->frame, false);
    weight_sync_emit_reductions(ops->sync);
    emit_drain(ops->emitter, ALL_STREAMS);
    emit(ops->emitter, (Op){.kind = OP_BARRIER});
    row_ops_forward(ops, ops->stage->optimizer, false);
    row_ops_backward(ops, ops->stage->optimizer, false);
    emit_drain(ops->emitter, ALL_STREAMS);
    return end_routine(program);
}

static void add_stage(Program *program, Emitter *emitter, uint32_t index)
{
    const Workload *workload = program->workload;
    StageProgram *stage = &program->stages[index];
    size_t pass_count = (size_t)workload->chunks * PASS_KIND_COUNT;
    size_t slot_count = SLOT_VARIANTS + workload->variant_count;
    stage->next_batch = g_new0(uint32_t, pass_count);
    stage->passes = g_new(uint32_t, slot_count * pass_count);
    for (size_t i = 0; i < slot_count * pass_count; i++)
        stage->passes[i] = NO_ROUTINE;

    emitter_begin_stage(emitter, index, stage->first_account);
    g_autoptr(WeightSync) sync =
        weight_sync_new(emitter, step_overlaps(program->options, OVERLAP_DP));
    const RowOps ops = {emitter, program->options, &workload->stages[index], sync};
    weight_sync_emit_gathers(sync);
    row_ops_forward(&ops, ops.stage->frame, false);
    stage->opening = end_routine(program);
    for (uint32_t chunk = 0; chunk < workload->chunks; chunk++) {
        for (PassKind kind = 0; kind < PASS_KIND_COUNT; kind++) {
            add_routines_of_pass(program, &ops, (Pass){kind, chunk});
            program->channels[channel_into(workload_position(workload, index, chunk), kind)] =
                (Channel){index, emitter_account(emitter, ops.stage->line_count + LINE_PP_RECEIVE,
                                                 phase_of_message(kind))};
        }
    }
    stage->closing = add_closing(program, &ops);
}

Program *program_new(const Workload *workload, const Comm *comm, const StepOptions *options,
                     Notes *notes, GError **error)
{
    uint32_t stage_count = workload->layout.pp;
    g_autoptr(Program) program = g_new(Program, 1);
    *program = (Program){
        .workload = workload,
        .options = options,
        .pipeline = {stage_count, workload->chunks, workload->micro_batches},
        .overlap_slowdown = comm_overlap_slowdown(comm),
        .ops = g_array_new(FALSE, FALSE, sizeof(Op)),
        .routines = g_array_new(FALSE, FALSE, sizeof(Span)),
        .channels = g_new(Channel, (size_t)workload_position_count(workload) * PASS_KIND_COUNT),
        .stages = g_new0(StageProgram, stage_count + 1),
    };
    Emitter emitter = {.workload = workload, .comm = comm, .notes = notes, .ops = program->ops};
    for (uint32_t i = 0; i < stage_count && !emitter.is_full; i++) {
        program->stages[i + 1].first_account =
            program->stages[i].first_account +
            (workload->stages[i].line_count + PP_LINES) * PHASE_COUNT;
        add_stage(program, &emitter, i);
    }
    if (emitter.is_full) {
        g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                    "the job has too many different operations; the limit is %u", LIMIT_OPS);
        return NULL;
    }
    return g_steal_pointer(&program);
}

void program_free(Program *program)
{
    for (uint32_t i = 0; i < program->pipeline.stages; i++) {
        g_free(program->stages[i].passes);
        g_free(program->stages[i].next_batch);
    }
    g_array_unref(program->ops);
    g_array_unref(program->routines);
    g_free(program->channels);
    g_free(program->stages);
    g_free(program);
}

static bool next_pass(const Program *program, uint32_t index, uint32_t turn, Pass *pass)
{
    if (!program->workload->is_forward_only)
        return schedules[program->options->schedule].pass_at(&program->pipeline, index, turn, pass);
    *pass = (Pass){PASS_FORWARD, turn % program->pipeline.chunks};
    return turn < program->pipeline.micro_batches * program->pipeline.chunks;
}

static bool next_routine(void *script, uint32_t index, uint32_t *routine)
{
    const Program *program = script;
    StageProgram *stage = &program->stages[index];
    Pass pass;
    if (stage->has_closed)
        return false;
    if (stage->turn++ == 0) {
        *routine = stage->opening;
    } else if (next_pass(program, index, stage->turn - 2, &pass)) {
        uint32_t batch = stage->next_batch[pass.chunk * PASS_KIND_COUNT + pass.kind]++;
        uint32_t slot = SLOT_VARIANTS + workload_variant(program->workload, batch);
        if (batch == 0 || batch + 1 == program->pipeline.micro_batches)
            slot = batch == 0 ? SLOT_FIRST : SLOT_LAST;
        *routine = *routine_of(program, stage, slot, pass);
    } else {
        stage->has_closed = true;
        *routine = stage->closing;
    }
    return true;
}

EngineJob program_job(Program *program)
{
    uint32_t positions = workload_position_count(program->workload);
    return (EngineJob){
        .rank_count = program->pipeline.stages,
        .ops = &g_array_index(program->ops, Op, 0),
        .routines = &g_array_index(program->routines, Span, 0),
        .routine_count = program->routines->len,
        .channels = program->channels,
        .channel_count = positions * PASS_KIND_COUNT,
        .next_routine = next_routine,
        .script = program,
        .expected_routine_runs = UINT64_C(2) * positions * program->pipeline.micro_batches,
        .overlap_slowdown = program->overlap_slowdown,
        .without_shortcuts = program->options->without_shortcuts,
    };
}

uint32_t program_first_account(const Program *program, uint32_t stage)
{
    return program->stages[stage].first_account;
}
