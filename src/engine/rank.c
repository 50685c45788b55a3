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

static int64_t stretch(int64_t time_ns, double factor)
{
    return (int64_t)ceil((double)time_ns * factor);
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

static void set_slowing_transfers(Rank *rank, uint32_t count)
{
    bool was_slowed = rank->slowing_transfers > 0;
    rank->slowing_transfers = count;
    if (rank->state == RANK_COMPUTING && was_slowed != (count > 0))
        rank->due_ns =
            rank->now_ns + stretch(rank->due_ns - rank->now_ns,
                                   was_slowed ? rank->slowed_speed : 1 / rank->slowed_speed);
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
    set_link_users(rank, op->link, rank->link_users[op->link] + 1);
    if (op->slows_compute)
        set_slowing_transfers(rank, rank->slowing_transfers + 1);
    stream->holds_link = true;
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
    if (stream->holds_link) {
        stream->holds_link = false;
        set_link_users(rank, op->link, rank->link_users[op->link] - 1);
        if (op->slows_compute)
            set_slowing_transfers(rank, rank->slowing_transfers - 1);
    }
    Tally *tally = &rank->tallies[op->account];
    tally->comm_ns += rank->weight * (rank->now_ns - stream->began_ns);
    tally->calls += rank->weight * op->opens_call;
    tell(rank, EVENT_TRANSFER, op, stream->began_ns);
    rank->shared_transfers -= transfer_is_shared(op);
    if (op->channel != NO_CHANNEL)
        rank->on_sent(rank->context, rank->index, &transfer, stream->began_ns);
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
        rank->due_ns =
            rank->now_ns +
            (rank->slowing_transfers ? stretch(op->work_ns, 1 / rank->slowed_speed) : op->work_ns);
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
