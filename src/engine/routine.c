#include "engine/routine.h"

#include <string.h>

#include "base/bounds.h"

/* With more in flight, a state is dear to compare and seldom comes back. */
enum { MOST_RECORDINGS = 16, MOST_TRANSFERS_IN_FLIGHT = 8 };
enum { BLOCK_BYTES = 16384 };
enum { SENT_OP, SENT_QUEUED, SENT_BEGAN, SENT_ENDED, SENT_WORDS };

struct Recording {
    Recording *next;
    size_t capacity; /* in words */
    uint64_t hash;   /* of the transfers at the start */
    uint32_t first_op;
    uint32_t end_op;
    int64_t duration_ns;
    int64_t taken;
    /* The words: the transfers at the start, the messages sent, and the transfers at the end. */
    size_t first_sent;
    size_t end_sent;
    StateWord words[];
};

void recorder_clear(Recorder *recorder)
{
    rank_clear(&recorder->rank);
    g_free(recorder->state.words);
    g_slist_free_full(recorder->blocks, g_free);
}

/* Most recordings are small and are never used, so they are cut from blocks. One takes the place
 * of a `spare` that is large enough; else it is twice as large, which bounds the waste. */
static Recording *make_room(Recorder *recorder, Recording *spare, size_t words)
{
    if (spare && spare->capacity >= words)
        return spare;
    size_t capacity = spare ? MAX(words, 2 * spare->capacity) : words;
    size_t bytes = sizeof(Recording) + capacity * sizeof(StateWord);
    if (bytes > recorder->unused_bytes) {
        recorder->unused_bytes = MAX(bytes, BLOCK_BYTES);
        recorder->unused = g_malloc(recorder->unused_bytes);
        recorder->blocks = g_slist_prepend(recorder->blocks, recorder->unused);
    }
    Recording *recording = (void *)recorder->unused;
    recording->capacity = capacity;
    recorder->unused += bytes;
    recorder->unused_bytes -= bytes;
    return recording;
}

bool routine_take_shortcut(const Routine *routine, Rank *rank, uint32_t *at)
{
    if (!routine->shortcuts || !rank_is_quiet(rank))
        return false;
    Shortcut *shortcut = &routine->shortcuts[*at];
    if (shortcut->skipped_ops == 0)
        return false;
    shortcut->taken += rank->weight;
    *at += shortcut->skipped_ops;
    rank->state = RANK_SKIPPING;
    rank->due_ns = rank->now_ns + shortcut->duration_ns;
    return true;
}

static uint32_t simulate(const Routine *routine, Rank *rank, uint32_t at)
{
    const Op *ops = routine->ops;
    while (at < routine->op_count && op_is_in_stretch(&ops[at]) && rank->now_ns <= LIMIT_TIME_NS) {
        if (routine_take_shortcut(routine, rank, &at))
            rank_finish_op(rank);
        else
            at = (uint32_t)(rank_run(rank, ops + at, ops + routine->op_count,
                                     routine->shortcuts != NULL) -
                            ops);
    }
    return at;
}

static void note_sent(void *context, G_GNUC_UNUSED uint32_t rank, const Sent *sent)
{
    Recorder *recorder = context;
    StateWord *words = state_extend(&recorder->state, SENT_WORDS);
    words[SENT_OP].op = sent->op;
    words[SENT_QUEUED].number = sent->queued_ns - recorder->start_ns;
    words[SENT_BEGAN].number = sent->began_ns - recorder->start_ns;
    words[SENT_ENDED].number = sent->ended_ns - recorder->start_ns;
}

static void ignore_sent(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint32_t rank,
                        G_GNUC_UNUSED const Sent *sent)
{
}

static void send_again(const Recording *recording, const Rank *rank, int64_t start_ns)
{
    for (size_t i = recording->first_sent; i < recording->end_sent; i += SENT_WORDS) {
        const StateWord *words = &recording->words[i];
        rank->on_sent(rank->context, rank->index,
                      &(Sent){words[SENT_OP].op, start_ns + words[SENT_QUEUED].number,
                              start_ns + words[SENT_BEGAN].number,
                              start_ns + words[SENT_ENDED].number});
    }
}

static void settle(const Routine *routine, Recorder *recorder, const Recording *recording)
{
    if (recording->taken == 0)
        return;
    Rank *rank = &recorder->rank;
    rank->on_sent = ignore_sent;
    rank->state = RANK_READY;
    rank->now_ns = 0;
    rank->weight = recording->taken;
    rank_restore_transfers(rank, recording->words);
    simulate(routine, rank, recording->first_op);
}

/* Takes the one that fits out of the list. If none does, a full list gives up its last as a
 * `spare`. */
static Recording *take_recording(Routine *routine, Recorder *recorder, uint32_t at, uint64_t hash,
                                 Recording **spare)
{
    Recording **link = &routine->recordings;
    for (uint32_t count = 1; *link; count++, link = &(*link)->next) {
        Recording *recording = *link;
        if (recording->hash == hash && recording->first_op == at &&
            state_equals(&recorder->state, recording->words, recording->first_sent)) {
            *link = recording->next;
            return recording;
        }
        if (count == MOST_RECORDINGS) {
            settle(routine, recorder, recording);
            *spare = g_steal_pointer(link);
            break;
        }
    }
    return NULL;
}

static uint32_t simulate_anew(Routine *routine, Recorder *recorder, Rank *rank, uint32_t at)
{
    /* Shortcuts cost a run of the routine to settle, so it must have had one already. */
    if (!routine->shortcuts && routine->simulated_ops >= routine->op_count)
        routine->shortcuts = shortcuts_find(&recorder->rank, routine->ops, routine->op_count);
    uint32_t end = simulate(routine, rank, at);
    routine->simulated_ops += end - at;
    return end;
}

/* Simulates the stretch, but holds its messages back. The recorder has the state at its start. */
static Recording *record(Routine *routine, Recorder *recorder, Rank *rank, uint32_t at,
                         Recording *spare)
{
    State *state = &recorder->state;
    Recording head = {.first_op = at, .first_sent = state->length};
    RankSentFunc *on_sent = rank->on_sent;
    void *context = rank->context;
    rank->on_sent = note_sent;
    rank->context = recorder;
    head.end_op = simulate_anew(routine, recorder, rank, at);
    rank->on_sent = on_sent;
    rank->context = context;
    head.duration_ns = rank->now_ns - recorder->start_ns;
    head.end_sent = state->length;
    rank_describe_transfers(rank, rank->now_ns, state);
    Recording *recording = make_room(recorder, spare, state->length);
    head.capacity = recording->capacity;
    *recording = head;
    memcpy(recording->words, state->words, state->length * sizeof(StateWord));
    return recording;
}

uint32_t routine_run_stretch(Routine *routine, Recorder *recorder, Rank *rank, uint32_t at)
{
    if (rank_transfers_in_flight(rank) > MOST_TRANSFERS_IN_FLIGHT)
        return simulate_anew(routine, recorder, rank, at);
    recorder->start_ns = rank->now_ns;
    recorder->state.length = 0;
    rank_describe_transfers(rank, rank->now_ns, &recorder->state);
    uint64_t hash = state_hash(&recorder->state);
    Recording *spare = NULL;
    Recording *recording = take_recording(routine, recorder, at, hash, &spare);
    if (recording) {
        recording->taken += rank->weight;
        rank->now_ns += recording->duration_ns;
        rank_restore_transfers(rank, recording->words + recording->end_sent);
    } else {
        recording = record(routine, recorder, rank, at, spare);
        recording->hash = hash;
    }
    recording->next = routine->recordings;
    routine->recordings = recording;
    send_again(recording, rank, recorder->start_ns);
    return recording->end_op;
}

void routine_settle(Routine *routine, Recorder *recorder)
{
    for (const Recording *recording = routine->recordings; recording; recording = recording->next)
        settle(routine, recorder, recording);
    if (routine->shortcuts)
        shortcuts_settle(&recorder->rank, routine->ops, routine->op_count, routine->shortcuts);
}

void routine_clear(Routine *routine)
{
    g_clear_pointer(&routine->shortcuts, g_free);
}
