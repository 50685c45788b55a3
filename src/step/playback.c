#include "step/playback.h"

#include "step/emitter.h"

typedef struct {
    const Program *program;
    const Result *result;
    Detail detail;
    SliceFunc *take;
    void *context;
    Progress *progress; /* the caller's */
    Progress *own;      /* the engine's, so that it can be stopped for a reason of ours */
    bool has_enough;
    int64_t *busy_until_ns; /* by stage */
} Player;

static void give(Player *player, Slice slice)
{
    bool may_be_empty = slice.kind == SLICE_TURN || slice.kind == SLICE_MESSAGE;
    if (!player->has_enough &&
        (may_be_empty || (player->detail == DETAIL_OPERATIONS && slice.end_ns > slice.start_ns)))
        player->has_enough = !player->take(player->context, &slice);
}

static void give_charged(Player *player, const Event *event, Slice slice, SliceKind kind,
                         uint32_t account)
{
    uint32_t cell = account - program_first_account(player->program, event->rank);
    slice.kind = kind;
    slice.line = cell / PHASE_COUNT;
    slice.phase = (Phase)(cell % PHASE_COUNT);
    slice.stream = event->op->stream;
    give(player, slice);
}

static void translate(Player *player, const Event *event, Slice slice)
{
    const Op *op = event->op;
    switch (event->kind) {
    case EVENT_ROUTINE:
        player->busy_until_ns[slice.stage] = slice.end_ns;
        /* A stage may have nothing to do before its first pass, or after its last. */
        if (slice.end_ns > slice.start_ns || slice.turn->part == PART_OF_PASSES)
            give(player, slice);
        break;
    case EVENT_RECEIVED:
        give(player,
             (Slice){SLICE_BUBBLE, slice.stage, slice.start_ns, event->ready_ns, slice.turn});
        slice.start_ns = event->ready_ns;
        give_charged(player, event, slice, SLICE_EXPOSED,
                     program_receiver_account(player->program, op));
        break;
    case EVENT_BARRIER:
        slice.kind = SLICE_BUBBLE;
        give(player, slice);
        break;
    case EVENT_MESSAGE:
        give_charged(player, event, slice, SLICE_MESSAGE,
                     program_receiver_account(player->program, op));
        break;
    case EVENT_COMPUTE:
        give_charged(player, event, slice, SLICE_COMPUTE, op->account);
        break;
    case EVENT_TRANSFER:
        give_charged(player, event, slice, SLICE_TRANSFER, op->account);
        break;
    case EVENT_WAITED:
        give_charged(player, event, slice, SLICE_EXPOSED, op->account);
        break;
    case EVENT_QUEUED:
    case EVENT_MET:
        break;
    }
}

static void hear(void *context, const Event *event)
{
    Player *player = context;
    uint32_t stages = player->result->layout.pp;
    if (event->rank / stages == player->result->lane)
        translate(player, event,
                  (Slice){SLICE_TURN, event->rank % stages, event->start_ns, event->end_ns,
                          program_turn(player->program, event->rank),
                          .from_stage = event->other_rank % stages});
    if (event->kind == EVENT_ROUTINE &&
        (!progress_report(player->progress, (uint64_t)event->end_ns, NULL) || player->has_enough))
        atomic_store(&player->own->stop, true);
}

bool playback_run(const Playback *playback, Detail detail, SliceFunc *take, void *context,
                  Progress *progress, GError **error)
{
    const Result *result = playback->result;
    g_autoptr(Program) program =
        program_new(playback->workload, playback->comm, playback->options, NULL, error);
    if (!program)
        return false;
    g_autofree int64_t *busy_until_ns = g_new0(int64_t, result->layout.pp);
    Progress own = {.stop = false};
    Player player = {program, result, detail, take, context, progress, &own, false, busy_until_ns};
    progress_begin(progress, "playing the step", (uint64_t)result->step_ns);
    if (program_run(program, &(Observer){hear, &player}, detail == DETAIL_OPERATIONS, &own, NULL))
        for (uint32_t i = 0; i < result->layout.pp; i++)
            give(&player, (Slice){SLICE_BUBBLE, i, busy_until_ns[i], result->step_ns,
                                  &(Turn){PART_OF_OPTIMIZER}});
    return progress_check(progress, error);
}

uint64_t playback_estimate_slices(const Playback *playback, Detail detail)
{
    const Result *result = playback->result;
    uint64_t passes = (uint64_t)result->layout.pp * result->chunks * result->micro_batches *
                      (schedules[playback->options->schedule]->splits_backward ? 3 : 2);
    uint64_t count = passes * (result->layout.pp > 1 ? 2 : 1);
    for (uint32_t stage = 0; detail == DETAIL_OPERATIONS && stage < result->layout.pp; stage++) {
        for (uint32_t i = 0; i < result->stages[stage].line_count; i++) {
            const Line *line = &result->stages[stage].lines[i];
            for (const Cell *cell = line->cells; cell < line->cells + PHASE_COUNT; cell++)
                count += line->count *
                         (uint64_t)((cell->tally.compute_ns > 0) + (cell->tally.comm_ns > 0) +
                                    (cell->tally.exposed_ns > 0));
        }
    }
    return count;
}

const char *playback_stream_name(uint32_t stream)
{
    return stream == STREAM_PP_BACKWARD ? "pp_back" : group_name((Group)stream);
}
