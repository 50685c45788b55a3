#include "engine/rank.h"

#include <glib.h>
#include <math.h>

#include "base/bounds.h"

enum { FIRST_CAPACITY = 8 };

static inline unsigned lowest_stream(uint32_t streams)
{
    return (unsigned)__builtin_ctz(streams);
}

static inline const Transfer *head_of(const Stream *stream)
{
    return &stream->ring[stream->finished & (stream->capacity - 1)];
}

static inline void tell(const Rank *rank, EventKind kind, const Op *op, int64_t start_ns)
{
    if (G_UNLIKELY(rank->observer))
        rank->observer->tell(rank->observer->context,
                             &(Event){kind, rank->index, op, start_ns, rank->now_ns});
}

void rank_clear(Rank *rank)
{
    for (size_t i = 0; i < ENGINE_STREAMS; i++)
        g_clear_pointer(&rank->streams[i].ring, g_free);
}

static void push(Stream *stream, Transfer transfer)
{
    if (G_UNLIKELY(stream->pending == stream->capacity)) {
        uint32_t capacity = MAX(2 * stream->capacity, FIRST_CAPACITY);
        stream->ring = g_renew(Transfer, stream->ring, capacity);
        /* With a copy in the new half, every index finds its transfer under the wider mask. */
        for (uint32_t i = 0; i < stream->capacity; i++)
            stream->ring[stream->capacity + i] = stream->ring[i];
        stream->capacity = capacity;
    }
    stream->ring[(stream->finished + stream->pending++) & (stream->capacity - 1)] = transfer;
}

/* k transfers on a link each advance at 1/k, so a change of k moves their ends. */
static inline void set_link_users(Rank *rank, uint8_t link, uint32_t users)
{
    int64_t before = rank->link_users[link];
    rank->link_users[link] = users;
    if (before == 0 || users == 0)
        return;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        Stream *stream = &rank->streams[lowest_stream(left)];
        if (stream->holds_link && head_of(stream)->op->link == link)
            stream->due_ns =
                rank->now_ns + ((stream->due_ns - rank->now_ns) * users + before - 1) / before;
    }
}

static inline double hbm_parts(const Rank *rank, const Op *op)
{
    return (double)op->footprint.hbm / rank->link_users[op->link];
}

/* Sets the end of the compute under way, by the transfers that now run beside it. */
static inline void pace_compute(Rank *rank)
{
    rank->paced_ns = rank->now_ns;
    rank->due_ns = rank->now_ns + rank->left_ns;
    if (!rank->slowing_streams)
        return;
    double sms = 0;
    double hbm = 0;
    for (uint32_t left = rank->slowing_streams; left; left &= left - 1) {
        const Op *op = head_of(&rank->streams[lowest_stream(left)])->op;
        sms += op->footprint.sms;
        hbm += hbm_parts(rank, op);
    }
    rank->loss = MIN(footprint_loss(sms, hbm), rank->most_loss);
    rank->due_ns = rank->now_ns + (int64_t)ceil((double)rank->left_ns / (1 - rank->loss));
}

static inline double parts_held(const Rank *rank, const Op *op)
{
    return op->footprint.sms + hbm_parts(rank, op);
}

/* Divides compute's loss among the transfers beside it, by what each holds, to the nanosecond. */
static void charge_loss(Rank *rank, int64_t lost_ns)
{
    double parts = 0;
    for (uint32_t left = rank->slowing_streams; left; left &= left - 1)
        parts += parts_held(rank, head_of(&rank->streams[lowest_stream(left)])->op);
    for (uint32_t left = rank->slowing_streams; left; left &= left - 1) {
        const Op *op = head_of(&rank->streams[lowest_stream(left)])->op;
        int64_t own_ns = lost_ns;
        if (left & (left - 1)) {
            own_ns = (int64_t)((double)lost_ns * parts_held(rank, op) / parts);
            parts -= parts_held(rank, op);
        }
        rank->tallies[op->account].slowed_ns += rank->weight * own_ns;
        lost_ns -= own_ns;
    }
}

/* Divides the time since pace_compute() into work done and time lost. */
static inline void settle_compute(Rank *rank)
{
    int64_t passed_ns = rank->now_ns - rank->paced_ns;
    int64_t done_ns = passed_ns;
    if (rank->slowing_streams && passed_ns > 0) {
        done_ns = rank->now_ns == rank->due_ns
                      ? rank->left_ns
                      : MIN((int64_t)((double)passed_ns * (1 - rank->loss)), rank->left_ns);
        charge_loss(rank, passed_ns - done_ns);
    }
    rank->left_ns -= done_ns;
}

static inline bool slows_compute(const Rank *rank, const Op *op)
{
    return op->footprint.sms + op->footprint.hbm > 0 && rank->most_loss > 0;
}

/* A transfer takes its link or lets go of it, which changes the speed of all that runs. */
static void set_holds_link(Rank *rank, Stream *stream, bool holds)
{
    const Op *op = head_of(stream)->op;
    bool is_computing = rank->state == RANK_COMPUTING;
    if (is_computing)
        settle_compute(rank);
    stream->holds_link = false;
    set_link_users(rank, op->link, rank->link_users[op->link] + (holds ? 1U : -1U));
    stream->holds_link = holds;
    if (slows_compute(rank, op))
        rank->slowing_streams ^= 1U << op->stream;
    if (is_computing)
        pace_compute(rank);
}

static bool wait_is_over(const Rank *rank, const Op *op)
{
    if (op->kind == OP_DRAIN)
        return (rank->busy_streams & op->streams) == 0;
    const Stream *stream = &rank->streams[op->stream];
    return op->kind == OP_WAIT ? stream->pending <= op->count : stream->finished >= op->count;
}

static void take_link(Rank *rank, Stream *stream)
{
    const Op *op = head_of(stream)->op;
    set_holds_link(rank, stream, true);
    stream->due_ns = rank->now_ns + op->work_ns * rank->link_users[op->link];
}

static inline void begin_head(Rank *rank, Stream *stream)
{
    const Op *op = head_of(stream)->op;
    stream->began_ns = rank->now_ns;
    stream->due_ns = op->meets ? NEVER_NS : rank->now_ns + op->latency_ns;
    if (op->meets)
        rank->on_meet(rank->context, rank->index, op->stream);
}

const Op *rank_meet(Rank *rank, uint8_t stream, int64_t time_ns)
{
    const Op *op = head_of(&rank->streams[stream])->op;
    rank->streams[stream].due_ns = time_ns + op->latency_ns;
    return op;
}

static void finish_head(Rank *rank, Stream *stream)
{
    Transfer transfer = *head_of(stream);
    const Op *op = transfer.op;
    if (stream->holds_link)
        set_holds_link(rank, stream, false);
    Tally *tally = &rank->tallies[op->account];
    tally->comm_ns += rank->weight * (rank->now_ns - stream->began_ns);
    tally->calls += rank->weight * op->opens_call;
    tell(rank, EVENT_TRANSFER, op, stream->began_ns);
    rank->shared_transfers -= transfer_is_shared(op);
    rank->meetings -= op->meets;
    if (op->channel != NO_CHANNEL)
        rank->on_sent(rank->context, rank->index,
                      &(Sent){op, transfer.queued_ns, stream->began_ns, rank->now_ns});
    stream->finished++;
    if (--stream->pending == 0)
        rank->busy_streams &= ~(1U << op->stream);
    if (rank->state == RANK_WAITING && wait_is_over(rank, rank->op)) {
        tally->exposed_ns += rank->weight * (rank->now_ns - rank->since_ns);
        tell(rank, EVENT_WAITED, op, rank->since_ns);
        rank->state = RANK_READY;
    }
    if (stream->pending > 0)
        begin_head(rank, stream);
}

/* Takes a stream through all that is due now, phases of no length included. */
static inline void catch_up(Rank *rank, Stream *stream)
{
    while (stream->pending > 0 && stream->due_ns == rank->now_ns) {
        if (!stream->holds_link && head_of(stream)->op->work_ns > 0)
            take_link(rank, stream);
        else
            finish_head(rank, stream);
    }
}

static void queue_transfer(Rank *rank, const Op *op)
{
    Stream *stream = &rank->streams[op->stream];
    push(stream, (Transfer){op, rank->now_ns});
    rank->shared_transfers += transfer_is_shared(op);
    rank->meetings += op->meets;
    tell(rank, EVENT_QUEUED, op, rank->now_ns);
    if (stream->pending > 1)
        return;
    rank->busy_streams |= 1U << op->stream;
    begin_head(rank, stream);
    catch_up(rank, stream);
}

void rank_execute(Rank *rank, const Op *op)
{
    rank->op = op;
    rank->since_ns = rank->now_ns;
    switch (op->kind) {
    case OP_COMPUTE:
        rank->state = RANK_COMPUTING;
        rank->left_ns = op->work_ns;
        pace_compute(rank);
        break;
    case OP_TRANSFER:
        queue_transfer(rank, op);
        break;
    case OP_WAIT:
    case OP_WAIT_NTH:
    case OP_DRAIN:
        if (!wait_is_over(rank, op))
            rank->state = RANK_WAITING;
        break;
    case OP_RECEIVE:
    case OP_BARRIER:
        g_assert_not_reached();
    }
}

int64_t rank_next_event_ns(const Rank *rank)
{
    if (rank->state == RANK_READY)
        return rank->now_ns;
    bool has_end = rank->state == RANK_COMPUTING || rank->state == RANK_SKIPPING;
    int64_t next_ns = has_end ? rank->due_ns : NEVER_NS;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1)
        next_ns = MIN(next_ns, rank->streams[lowest_stream(left)].due_ns);
    return next_ns;
}

void rank_advance(Rank *rank, int64_t time_ns)
{
    rank->now_ns = time_ns;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1)
        if (rank->streams[lowest_stream(left)].due_ns == time_ns)
            catch_up(rank, &rank->streams[lowest_stream(left)]);
    if (rank->due_ns != time_ns)
        return;
    if (rank->state == RANK_COMPUTING) {
        settle_compute(rank);
        rank->tallies[rank->op->account].compute_ns += rank->weight * (time_ns - rank->since_ns);
        tell(rank, EVENT_COMPUTE, rank->op, rank->since_ns);
    }
    if (rank->state == RANK_COMPUTING || rank->state == RANK_SKIPPING)
        rank->state = RANK_READY;
}

bool rank_finish_op(Rank *rank)
{
    while (rank->state != RANK_READY && rank->now_ns <= LIMIT_TIME_NS)
        rank_advance(rank, rank_next_event_ns(rank));
    return rank->now_ns <= LIMIT_TIME_NS;
}

/* Most of a simulation's time is spent here, so all that it calls is inlined. */
__attribute__((flatten)) bool rank_run_op(Rank *rank, const Op *op)
{
    rank_execute(rank, op);
    return rank_finish_op(rank);
}

uint32_t rank_transfers_in_flight(const Rank *rank)
{
    uint32_t count = 0;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1)
        count += rank->streams[lowest_stream(left)].pending;
    return count;
}

void rank_describe_transfers(const Rank *rank, int64_t now_ns, State *state)
{
    state_add(state, rank->busy_streams);
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        const Stream *stream = &rank->streams[lowest_stream(left)];
        StateWord *word = state_extend(state, 3 + 2 * (size_t)stream->pending);
        word++->number = 2 * (int64_t)stream->pending + stream->holds_link;
        word++->number = stream->began_ns - now_ns;
        word++->number = stream->due_ns == NEVER_NS ? NEVER_NS : stream->due_ns - now_ns;
        for (uint32_t i = 0; i < stream->pending; i++) {
            Transfer transfer = stream->ring[(stream->finished + i) & (stream->capacity - 1)];
            *word++ = state_word_of(transfer.op);
            word++->number = transfer.queued_ns - now_ns;
        }
    }
}

void rank_drop_transfers(Rank *rank)
{
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        rank->streams[lowest_stream(left)].pending = 0;
        rank->streams[lowest_stream(left)].holds_link = false;
    }
    for (size_t i = 0; i < ENGINE_LINKS; i++)
        rank->link_users[i] = 0;
    rank->busy_streams = rank->slowing_streams = rank->shared_transfers = 0;
}

void rank_restore_transfers(Rank *rank, const StateWord *words)
{
    rank_drop_transfers(rank);
    rank->busy_streams = (uint32_t)words++->number;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        Stream *stream = &rank->streams[lowest_stream(left)];
        uint32_t pending = (uint32_t)(words->number >> 1);
        stream->holds_link = words++->number & 1;
        stream->began_ns = rank->now_ns + words++->number;
        stream->due_ns = rank->now_ns + words++->number;
        for (; pending > 0; pending--, words += 2) {
            push(stream, (Transfer){words[0].op, rank->now_ns + words[1].number});
            rank->shared_transfers += transfer_is_shared(words[0].op);
        }
        if (!stream->holds_link)
            continue;
        const Op *head = head_of(stream)->op;
        rank->link_users[head->link]++;
        rank->slowing_streams |= (uint32_t)slows_compute(rank, head) << head->stream;
    }
}

/* What is left out follows from the rest, or is set anew before it is next read. */
void rank_describe(const Rank *rank, int64_t now_ns, State *state)
{
    state_add(state, rank->state);
    state_add(state, rank->now_ns - now_ns);
    if (rank->state != RANK_READY && rank->state != RANK_SKIPPING) {
        state_add_op(state, rank->op);
        state_add(state, rank->since_ns - now_ns);
    }
    if (rank->state == RANK_COMPUTING || rank->state == RANK_SKIPPING)
        state_add(state, rank->due_ns - now_ns);
    if (rank->state == RANK_COMPUTING) {
        state_add(state, rank->paced_ns - now_ns);
        state_add(state, rank->left_ns);
    }
    rank_describe_transfers(rank, now_ns, state);
}
