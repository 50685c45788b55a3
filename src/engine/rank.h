/* One rank by itself: its compute stream, its communication streams, and the links they share. */
#pragma once

#include "engine/event.h"
#include "engine/stream.h"

typedef enum {
    RANK_READY,     /* takes its next op */
    RANK_COMPUTING, /* until `due_ns` */
    RANK_WAITING,   /* for its own streams */
    RANK_SKIPPING,  /* ops whose outcome is known, or a known wait, until `due_ns` */
    RANK_BLOCKED,   /* on other ranks, or at its end */
} RankState;

/* A transfer with a channel that has ended. */
typedef struct {
    const Op *op;
    int64_t queued_ns;
    int64_t began_ns;
    int64_t ended_ns;
} Sent;

typedef void RankSentFunc(void *context, uint32_t rank, const Sent *sent);
typedef void RankMeetFunc(void *context, uint32_t rank, uint8_t stream);

/* Starts zeroed, but for the members above `state`. */
typedef struct {
    uint32_t index;
    Tally *tallies;
    int64_t weight;        /* how many times each event counts in the tallies */
    double most_loss;      /* see EngineJob */
    RankSentFunc *on_sent; /* for transfers that have a channel */
    RankMeetFunc *on_meet; /* for those that meet, at the head of their stream */
    void *context;
    const Observer *observer; /* may be NULL */

    RankState state;
    int64_t now_ns;
    const Op *op; /* that the compute stream is at */
    int64_t since_ns;
    int64_t due_ns;
    /* Of the compute under way: `left_ns` of work remained at `paced_ns`, and `loss` holds since.
     */
    int64_t paced_ns;
    int64_t left_ns;
    double loss;
    uint32_t busy_streams; /* a bit each */
    uint32_t link_users[ENGINE_LINKS];
    uint32_t slowing_streams;  /* whose heads hold a link and have a footprint, a bit each */
    uint32_t shared_transfers; /* pending ones that concern other ranks */
    uint32_t meetings;         /* those of them that meet */
    Stream streams[ENGINE_STREAMS];
} Rank;

void rank_clear(Rank *rank);

/* Starts an op at `now_ns`. The rank must be ready. Receives and barriers are the engine's. */
void rank_execute(Rank *rank, const Op *op);

/* Lets the transfer that waits to meet at the head of a stream start at `time_ns`. Returns it. */
const Op *rank_meet(Rank *rank, uint8_t stream, int64_t time_ns);

/* When something next happens on the rank if no other rank acts; NEVER_NS if nothing does. */
int64_t rank_next_event_ns(const Rank *rank);

/* Moves the clock to a time no later than the next event, and ends all that is due then. */
void rank_advance(Rank *rank, int64_t time_ns);

/* Advances until the rank, which must not be blocked, is ready. False past the limit on time. */
bool rank_finish_op(Rank *rank);

/* Whether a rank can take an op without the others. */
static inline bool op_is_in_stretch(const Op *op)
{
    return op->kind == OP_TRANSFER ? !op->meets : op_is_local(op);
}

/* Takes such ops to their ends, from `op` on, on a ready rank with no observer. Returns the first
 * that it left. It stops past the limit on time, and if asked, once the last transfer in flight has
 * ended. */
const Op *rank_run(Rank *rank, const Op *op, const Op *end, bool stops_when_quiet);

/* With nothing in flight, what a rank's next ops take depends on those ops alone. */
static inline bool rank_is_quiet(const Rank *rank)
{
    return rank->busy_streams == 0;
}

static inline bool slows_compute(const Rank *rank, const Op *op)
{
    return op->footprint.sms + op->footprint.hbm > 0 && rank->most_loss > 0;
}
