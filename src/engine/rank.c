#include "engine/rank.h"

#include <glib.h>

#include "base/bounds.h"
#include "engine/stream.h"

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
    uint32_t users = rank->link_users[op->link];
    return users == 1 ? op->footprint.hbm : (double)op->footprint.hbm / users;
}

/* The share of its speed that compute loses to the transfers that now run beside it. */
static inline double present_loss(const Rank *rank)
{
    if (!rank->slowing_streams)
        return 0;
    double sms = 0;
    double hbm = 0;
    for (uint32_t left = rank->slowing_streams; left; left &= left - 1) {
        const Op *op = head_of(&rank->streams[lowest_stream(left)])->op;
        sms += op->footprint.sms;
        hbm += hbm_parts(rank, op);
    }
    return MIN(footprint_loss(sms, hbm), rank->most_loss);
}

/* What work takes at the rank's `loss`. */
static inline int64_t slowed_time_ns(const Rank *rank, int64_t work_ns)
{
    if (!rank->slowing_streams)
        return work_ns;
    /* Rounded up, without the call that ceil() costs. */
    double time_ns = (double)work_ns / (1 - rank->loss);
    int64_t whole_ns = (int64_t)time_ns;
    return whole_ns + ((double)whole_ns < time_ns);
}

/* Sets the end of the compute under way, by the transfers that now run beside it. */
static inline void pace_compute(Rank *rank)
{
    rank->paced_ns = rank->now_ns;
    rank->loss = present_loss(rank);
    rank->due_ns = rank->now_ns + slowed_time_ns(rank, rank->left_ns);
}

static inline double parts_held(const Rank *rank, const Op *op)
{
    return op->footprint.sms + hbm_parts(rank, op);
}

/* Divides compute's loss among the transfers beside it, by what each holds, to the nanosecond. */
static void charge_loss(Rank *rank, int64_t lost_ns)
{
    double parts = 0;
    bool are_several = rank->slowing_streams & (rank->slowing_streams - 1);
    for (uint32_t left = rank->slowing_streams; are_several && left; left &= left - 1)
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

static inline void execute(Rank *rank, const Op *op)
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

void rank_execute(Rank *rank, const Op *op)
{
    execute(rank, op);
}

static inline int64_t next_transfer_event_ns(const Rank *rank)
{
    int64_t next_ns = NEVER_NS;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1)
        next_ns = MIN(next_ns, rank->streams[lowest_stream(left)].due_ns);
    return next_ns;
}

static inline int64_t next_event_ns(const Rank *rank)
{
    if (rank->state == RANK_READY)
        return rank->now_ns;
    bool has_end = rank->state == RANK_COMPUTING || rank->state == RANK_SKIPPING;
    int64_t next_ns = next_transfer_event_ns(rank);
    return has_end ? MIN(next_ns, rank->due_ns) : next_ns;
}

int64_t rank_next_event_ns(const Rank *rank)
{
    return next_event_ns(rank);
}

static inline void advance(Rank *rank, int64_t time_ns)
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

void rank_advance(Rank *rank, int64_t time_ns)
{
    advance(rank, time_ns);
}

static inline bool finish_op(Rank *rank)
{
    while (rank->state != RANK_READY && rank->now_ns <= LIMIT_TIME_NS)
        advance(rank, next_event_ns(rank));
    return rank->now_ns <= LIMIT_TIME_NS;
}

bool rank_finish_op(Rank *rank)
{
    return finish_op(rank);
}

/* Compute that ends before `calm_until_ns` needs no events. */
static inline bool compute_undisturbed(Rank *rank, const Op *op, int64_t calm_until_ns)
{
    int64_t time_ns = slowed_time_ns(rank, op->work_ns);
    if (rank->now_ns + time_ns >= calm_until_ns)
        return false;
    if (time_ns > op->work_ns)
        charge_loss(rank, time_ns - op->work_ns);
    rank->tallies[op->account].compute_ns += rank->weight * time_ns;
    rank->now_ns += time_ns;
    return true;
}

/* Nor does such a transfer, if the next op waits for it alone. Others on its link end later for it.
 */
static inline bool transfer_undisturbed(Rank *rank, const Op *op, const Op *next,
                                        int64_t calm_until_ns)
{
    uint32_t others = rank->link_users[op->link];
    int64_t time_ns = op->latency_ns + op->work_ns * (others + 1);
    int64_t end_ns = rank->now_ns + time_ns;
    if (next->streams & rank->busy_streams || transfer_is_shared(op) || end_ns >= calm_until_ns)
        return false;
    if (others > 0 && op->work_ns > 0) {
        rank->now_ns += op->latency_ns;
        set_link_users(rank, op->link, others + 1);
        rank->now_ns = end_ns;
        set_link_users(rank, op->link, others);
    }
    Tally *tally = &rank->tallies[op->account];
    tally->comm_ns += rank->weight * time_ns;
    tally->exposed_ns += rank->weight * time_ns;
    tally->calls += rank->weight * op->opens_call;
    rank->streams[op->stream].finished++;
    rank->now_ns = end_ns;
    return true;
}

/* Takes ops for as long as the transfers in flight stay as they are. Returns the first that it
 * left. */
static inline const Op *run_undisturbed(Rank *rank, const Op *op, const Op *end)
{
    int64_t calm_until_ns = next_transfer_event_ns(rank);
    calm_until_ns = MIN(calm_until_ns, LIMIT_TIME_NS);
    rank->loss = present_loss(rank);
    while (op < end) {
        if (op->kind == OP_COMPUTE && compute_undisturbed(rank, op, calm_until_ns))
            op++;
        else if (is_awaited_transfer(op, end) &&
                 transfer_undisturbed(rank, op, op + 1, calm_until_ns))
            op += 2;
        else
            break;
    }
    return op;
}

/* Most of a simulation's time is spent here, so all that it calls is inlined. */
__attribute__((flatten)) const Op *rank_run(Rank *rank, const Op *op, const Op *end,
                                            bool stops_when_quiet)
{
    while (op < end && rank->now_ns <= LIMIT_TIME_NS) {
        if (op->kind == OP_COMPUTE || is_awaited_transfer(op, end))
            op = run_undisturbed(rank, op, end);
        if (op == end || !op_is_in_stretch(op))
            break;
        execute(rank, op++);
        finish_op(rank);
        if (stops_when_quiet && rank_is_quiet(rank))
            break;
    }
    return op;
}
