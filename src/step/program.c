#include "step/program.h"

#include "base/bounds.h"
#include "step/footprint.h"
#include "step/pairing.h"
#include "step/pass_ops.h"
#include "step/rounds.h"

#define NO_ROUTINE UINT32_MAX

/* The first and last micro-batch may have routines of their own; the rest have their variant's. */
enum { SLOT_FIRST, SLOT_LAST, SLOT_VARIANTS };

typedef struct {
    uint32_t first_account;
    uint32_t opening;
    uint32_t closing; /* the optimizer's routine is the next */
    uint32_t *passes; /* routines, by slot, chunk and kind */
    PassCursor cursor;
    Turn turn;
    bool has_opened;
} RankProgram;

typedef struct {
    uint64_t routines; /* of the forward pass, and in the upper half of the backward one */
    uint32_t joined;
} PairedRoutine;

struct Program {
    const Workload *workload;
    const StepOptions *options;
    const Schedule *schedule;
    Rounds rounds;
    double most_loss;
    Lanes *lanes;
    uint32_t rank_count;
    OpList ops;
    GArray *routines;
    GHashTable *pairs; /* a set of PairedRoutine */
    Channel *channels;
    RankProgram *ranks; /* with one more, for the count of accounts */
    EngineOutcome outcome;
};

static bool next_forward_pass(const Pipeline *pipeline, G_GNUC_UNUSED uint32_t stage,
                              const PassCounts *taken, Pass *pass)
{
    *pass = (Pass){PASS_FORWARD, taken->all % pipeline->chunks};
    return taken->all < pipeline->micro_batches * pipeline->chunks;
}

static const Schedule forward_only_schedule = {next_forward_pass};

static uint32_t *routine_in(const Program *program, const RankProgram *rank, uint32_t slot,
                            uint32_t chunk, PassKind kind)
{
    return &rank->passes[(slot * program->workload->chunks + chunk) * PASS_KIND_COUNT + kind];
}

static uint32_t routine_of(const Program *program, const RankProgram *rank, const Pass *pass)
{
    uint32_t slot = SLOT_VARIANTS + workload_variant(program->workload, pass->micro_batch);
    if (pass->micro_batch == 0 || pass->micro_batch + 1 == program->workload->micro_batches)
        slot = pass->micro_batch == 0 ? SLOT_FIRST : SLOT_LAST;
    return *routine_in(program, rank, slot, pass->chunk, pass->kind);
}

/* Makes a routine of the ops that were written since the last one. */
static uint32_t end_routine(Program *program)
{
    GArray *routines = program->routines;
    uint32_t first = routines->len ? span_end(g_array_index(routines, Span, routines->len - 1)) : 0;
    g_array_append_vals(routines, &(Span){first, program->ops.count - first}, 1);
    return routines->len - 1;
}

static uint32_t routine_for(Program *program, const RankProgram *rank, const RowOps *ops,
                            PassRole role)
{
    if (pass_ops_differ(ops, role)) {
        pass_ops_emit(ops, role);
        return end_routine(program);
    }
    uint32_t *shared =
        routine_in(program, rank, SLOT_VARIANTS + role.variant, role.chunk, role.kind);
    if (*shared == NO_ROUTINE) {
        pass_ops_emit(ops, (PassRole){role.kind, role.chunk, role.variant});
        *shared = end_routine(program);
    }
    return *shared;
}

static void add_routines_of_pass(Program *program, const RankProgram *rank, const RowOps *ops,
                                 uint32_t chunk, PassKind kind)
{
    const Workload *workload = program->workload;
    uint32_t last = workload->micro_batches - 1;
    *routine_in(program, rank, SLOT_FIRST, chunk, kind) =
        routine_for(program, rank, ops,
                    (PassRole){kind, chunk, workload_variant(workload, 0), true, last == 0});
    if (last > 0)
        *routine_in(program, rank, SLOT_LAST, chunk, kind) =
            routine_for(program, rank, ops,
                        (PassRole){kind, chunk, workload_variant(workload, last), false, true});
    for (uint32_t variant = 0; last > 1 && variant < workload->variant_count; variant++)
        routine_for(program, rank, ops, (PassRole){kind, chunk, variant});
}

static bool take_passes(PassCursor *cursor, Turn *turn)
{
    if (!pass_cursor_next(cursor, &turn->passes[0]))
        return false;
    turn->pass_count = 1;
    if (turn->passes[0].joins_next)
        turn->pass_count += pass_cursor_next(cursor, &turn->passes[1]);
    return true;
}

static uint64_t pair_key(const Program *program, const RankProgram *rank, const Turn *turn)
{
    return routine_of(program, rank, &turn->passes[0]) |
           (uint64_t)routine_of(program, rank, &turn->passes[1]) << 32;
}

/* A stage has the same routines, in the same order, in every lane and in `even`. */
static PassToPair pass_to_pair(const Program *program, const Program *even, const RankProgram *rank,
                               uint32_t stage, uint32_t routine)
{
    PassToPair pass = {g_array_index(program->routines, Span, routine)};
    if (even) {
        uint32_t twin = even->ranks[stage].opening + (routine - rank->opening);
        pass.even_ops = even->ops.at + g_array_index(even->routines, Span, twin).first;
    }
    return pass;
}

/* Only the schedule knows which routines come together. */
static void add_pairs(Program *program, const Program *even, const RankProgram *rank,
                      Emitter *emitter)
{
    g_auto(PassCursor) cursor =
        pass_cursor_start(program->schedule, &program->options->pipeline, emitter->stage);
    uint32_t round_end = 0;
    bool was_steady = false;
    for (Turn turn; take_passes(&cursor, &turn) && !emitter->is_full;) {
        if (cursor.taken.all >= round_end && !program->options->without_shortcuts) {
            /* One steady round shows the pairs of them all. */
            uint32_t left = rounds_left(&program->rounds, &cursor);
            if (was_steady)
                rounds_skip(&program->rounds, &cursor, left);
            was_steady = left > 0;
            round_end = cursor.taken.all + program->rounds.passes;
        }
        if (turn.pass_count == 1)
            continue;
        PairedRoutine pair = {pair_key(program, rank, &turn)};
        if (g_hash_table_contains(program->pairs, &pair))
            continue;
        pairing_emit(
            emitter, pass_to_pair(program, even, rank, emitter->stage, (uint32_t)pair.routines),
            pass_to_pair(program, even, rank, emitter->stage, (uint32_t)(pair.routines >> 32)));
        pair.joined = end_routine(program);
        g_hash_table_add(program->pairs, g_memdup2(&pair, sizeof pair));
    }
}

static void add_rank(Program *program, const Program *even, RankProgram *rank, Emitter *emitter,
                     uint32_t stage)
{
    const Workload *workload = program->workload;
    size_t slot_count =
        (size_t)(SLOT_VARIANTS + workload->variant_count) * workload->chunks * PASS_KIND_COUNT;
    rank->cursor = pass_cursor_start(program->schedule, &program->options->pipeline, stage);
    rank->passes = g_new(uint32_t, slot_count);
    for (size_t i = 0; i < slot_count; i++)
        rank->passes[i] = NO_ROUTINE;

    emitter_begin_stage(emitter, stage, rank->first_account);
    g_autoptr(WeightSync) sync =
        weight_sync_new(emitter, step_overlaps(program->options, OVERLAP_DP));
    WrittenRows written = {0};
    const RowOps ops = {emitter, program->options, &workload->stages[stage], sync,
                        program->options->without_shortcuts ? NULL : &written};
    pass_ops_describe_channels(&ops, program->channels);
    pass_ops_emit_opening(&ops);
    rank->opening = end_routine(program);
    PassKind last_kind = program->schedule->splits_backward ? PASS_WEIGHT_GRAD : PASS_BACKWARD;
    for (uint32_t chunk = 0; chunk < workload->chunks; chunk++)
        for (PassKind kind = 0; kind <= last_kind; kind++)
            add_routines_of_pass(program, rank, &ops, chunk, kind);
    if (program->options->pipeline.pairs_passes)
        add_pairs(program, even, rank, emitter);
    pass_ops_emit_closing(&ops);
    rank->closing = end_routine(program);
    pass_ops_emit_optimizer(&ops);
    end_routine(program);
}

/* Roughly, so that the list of them seldom has to move. */
static uint64_t expected_ops(const Workload *workload)
{
    enum { OPS_PER_ROW = 12 };
    uint64_t rows = 0;
    for (uint32_t i = 0; i < workload->layout.pp; i++)
        rows += workload->stages[i].rows->len;
    return rows * OPS_PER_ROW;
}

static guint hash_pair(const void *data)
{
    uint64_t routines = ((const PairedRoutine *)data)->routines;
    return (guint)routines * 31 + (guint)(routines >> 32);
}

/* `even` is the same job without its slow ranks, where pairs need that; else NULL. */
static Program *write_program(const Workload *workload, const Comm *comm,
                              const StepOptions *options, const Program *even, Notes *notes,
                              GError **error)
{
    uint32_t stages = workload->layout.pp;
    Lanes *lanes = lanes_new(workload);
    uint32_t rank_count = lanes_count(lanes) * stages;
    bool is_too_large = (uint64_t)lanes_count(lanes) * lane_channel_count(workload) > LIMIT_OPS;
    g_autoptr(Program) program = g_new(Program, 1);
    *program = (Program){
        .workload = workload,
        .options = options,
        .schedule =
            workload->is_forward_only ? &forward_only_schedule : schedules[options->schedule],
        .rounds = rounds_of(workload, options),
        .most_loss = footprint_most_loss(comm),
        .lanes = lanes,
        .rank_count = rank_count,
        .ops = op_list_new(),
        .routines = g_array_new(FALSE, FALSE, sizeof(Span)),
        .pairs = g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL),
        .channels = g_new(
            Channel, is_too_large ? 0 : (size_t)lanes_count(lanes) * lane_channel_count(workload)),
        .ranks = g_new0(RankProgram, rank_count + 1),
    };
    op_list_reserve(&program->ops, expected_ops(workload));
    Emitter emitter = {workload,
                       comm,
                       notes,
                       &program->ops,
                       workload->slow_ranks ? lanes : NULL,
                       .is_full = is_too_large};
    for (uint32_t i = 0; i < rank_count && !emitter.is_full; i++) {
        RankProgram *rank = &program->ranks[i];
        rank[1].first_account = rank->first_account +
                                (workload->stages[i % stages].line_count + PP_LINES) * PHASE_COUNT;
        emitter.lane = i / stages;
        add_rank(program, even, rank, &emitter, i % stages);
        emitter.is_full |= rank[1].first_account > LIMIT_OPS;
    }
    if (emitter.is_full) {
        g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                    "the job has too many different operations; the limit is %u", LIMIT_OPS);
        return NULL;
    }
    return g_steal_pointer(&program);
}

Program *program_new(const Workload *workload, const Comm *comm, const StepOptions *options,
                     Notes *notes, GError **error)
{
    if (!workload->slow_ranks || !options->pipeline.pairs_passes)
        return write_program(workload, comm, options, NULL, notes, error);
    Workload even_workload = *workload;
    even_workload.slow_ranks = NULL;
    g_autoptr(Program) even = write_program(&even_workload, comm, options, NULL, NULL, error);
    return even ? write_program(workload, comm, options, even, notes, error) : NULL;
}

void program_free(Program *program)
{
    for (uint32_t i = 0; i < program->rank_count; i++) {
        g_free(program->ranks[i].passes);
        pass_cursor_clear(&program->ranks[i].cursor);
    }
    lanes_free(program->lanes);
    op_list_clear(&program->ops);
    g_array_unref(program->routines);
    g_hash_table_unref(program->pairs);
    g_free(program->channels);
    g_free(program->ranks);
    g_free(program->outcome.tallies);
    g_free(program->outcome.idle_ns);
    g_free(program);
}

static bool next_routine(void *script, uint32_t index, uint32_t *routine)
{
    const Program *program = script;
    RankProgram *rank = &program->ranks[index];
    Turn *turn = &rank->turn;
    if (!rank->has_opened) {
        rank->has_opened = true;
        *routine = rank->opening;
    } else if (turn->part >= PART_OF_CLOSING) {
        *routine = rank->closing + 1;
        bool is_next = turn->part == PART_OF_CLOSING;
        turn->part = PART_OF_OPTIMIZER;
        return is_next;
    } else if (!take_passes(&rank->cursor, turn)) {
        *turn = (Turn){PART_OF_CLOSING};
        *routine = rank->closing;
    } else if (turn->pass_count == 1) {
        turn->part = PART_OF_PASSES;
        *routine = routine_of(program, rank, turn->passes);
    } else {
        turn->part = PART_OF_PASSES;
        const PairedRoutine *pair =
            g_hash_table_lookup(program->pairs, &(PairedRoutine){pair_key(program, rank, turn)});
        *routine = pair->joined;
    }
    return true;
}

static uint32_t passes_taken(void *script, uint32_t rank)
{
    return ((const Program *)script)->ranks[rank].cursor.taken.all;
}

static uint32_t steady_rounds_left(void *script, uint32_t rank)
{
    const Program *program = script;
    return rounds_left(&program->rounds, &program->ranks[rank].cursor);
}

static void skip_rounds(void *script, uint32_t rank, uint32_t count)
{
    Program *program = script;
    rounds_skip(&program->rounds, &program->ranks[rank].cursor, count);
}

const EngineOutcome *program_run(Program *program, const Observer *observer, bool tells_every_op,
                                 Progress *progress, GError **error)
{
    const Workload *workload = program->workload;
    uint32_t channel_count = lanes_count(program->lanes) * lane_channel_count(workload);
    const EngineJob job = {
        .rank_count = program->rank_count,
        .cohort_count = workload->layout.pp,
        .ops = program->ops.at,
        .routines = &g_array_index(program->routines, Span, 0),
        .routine_count = program->routines->len,
        .channels = program->channels,
        .channel_count = channel_count,
        .next_routine = next_routine,
        .rounds = {program->rounds.passes, passes_taken, steady_rounds_left, skip_rounds},
        .script = program,
        .expected_routine_runs = (uint64_t)channel_count * workload->micro_batches,
        .most_loss = program->most_loss,
        .without_shortcuts = tells_every_op || program->options->without_shortcuts,
        .observer = observer,
    };
    program->outcome.tallies = g_new0(Tally, program_first_account(program, program->rank_count));
    program->outcome.idle_ns = g_new0(int64_t, program->rank_count);
    return engine_run(&job, progress, &program->outcome, error) ? &program->outcome : NULL;
}

const Lanes *program_lanes(const Program *program)
{
    return program->lanes;
}

uint32_t program_first_account(const Program *program, uint32_t rank)
{
    return program->ranks[rank].first_account;
}

uint32_t program_receiver_account(const Program *program, const Op *transfer)
{
    return program->channels[transfer->channel].account;
}

const Turn *program_turn(const Program *program, uint32_t rank)
{
    return &program->ranks[rank].turn;
}
