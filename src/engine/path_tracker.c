#include "engine/path_tracker.h"

#include <glib.h>

enum { LEAST_LINKS_TO_FOLD = 1 << 16 };

/* An op on a chain. It lasts from the end of the one before. */
typedef struct ChainLink {
    struct ChainLink *before; /* NULL for the root, which has been counted */
    int64_t end_ns;
    uint32_t account;
    uint32_t holders;
    bool is_transfer;
} ChainLink;

typedef struct {
    ChainLink *compute;
    GQueue transfers[ENGINE_STREAMS]; /* what each pending one starts from, as far as is known */
} RankChains;

struct PathTracker {
    Tally *tallies;
    RankChains *ranks;
    uint32_t rank_count;
    ChainLink *last_transfer;
    uint64_t link_count;
    uint64_t count_to_fold_at;
};

static ChainLink *hold(ChainLink *link)
{
    link->holders++;
    return link;
}

static void let_go(PathTracker *tracker, ChainLink *link)
{
    while (link && --link->holders == 0) {
        ChainLink *before = link->before;
        g_free(link);
        tracker->link_count--;
        link = before;
    }
}

/* Returns `link`, held in place of `own`. */
static ChainLink *replace(PathTracker *tracker, ChainLink *own, ChainLink *link)
{
    hold(link);
    let_go(tracker, own);
    return link;
}

/* The new link takes over the caller's hold on `before`. */
static ChainLink *extend(PathTracker *tracker, ChainLink *before, const Event *event)
{
    ChainLink *link = g_new(ChainLink, 1);
    *link =
        (ChainLink){before, event->end_ns, event->op->account, 1, event->kind == EVENT_TRANSFER};
    tracker->link_count++;
    return link;
}

/* Counts a chain, and makes its last link the root. */
static void count_up_to(PathTracker *tracker, ChainLink *last)
{
    for (const ChainLink *link = last; link->before; link = link->before) {
        Tally *tally = &tracker->tallies[link->account];
        *(link->is_transfer ? &tally->comm_ns : &tally->compute_ns) +=
            link->end_ns - link->before->end_ns;
    }
    let_go(tracker, g_steal_pointer(&last->before));
}

/* Before the oldest fork of any one chain, all chains are the same. */
static void fold(PathTracker *tracker)
{
    ChainLink *fork = tracker->ranks[0].compute;
    for (ChainLink *link = fork; link; link = link->before)
        fork = link->holders > 1 ? link : fork;
    count_up_to(tracker, fork);
    tracker->count_to_fold_at = MAX(2 * tracker->link_count, LEAST_LINKS_TO_FOLD);
}

PathTracker *path_tracker_new(uint32_t rank_count, Tally *tallies)
{
    PathTracker *tracker = g_new(PathTracker, 1);
    ChainLink *root = g_new0(ChainLink, 1);
    *tracker = (PathTracker){
        tallies, g_new0(RankChains, rank_count), rank_count, hold(root), 1, LEAST_LINKS_TO_FOLD};
    for (uint32_t i = 0; i < rank_count; i++)
        tracker->ranks[i].compute = hold(root);
    return tracker;
}

static GQueue *stream_of(RankChains *rank, const Event *event)
{
    return &rank->transfers[event->op->stream];
}

static void start_head_from(PathTracker *tracker, GQueue *stream, ChainLink *link)
{
    stream->head->data = replace(tracker, stream->head->data, link);
}

static void end_transfer(PathTracker *tracker, GQueue *stream, const Event *event)
{
    ChainLink *link = extend(tracker, g_queue_pop_head(stream), event);
    let_go(tracker, tracker->last_transfer);
    tracker->last_transfer = link;
    if (stream->head)
        start_head_from(tracker, stream, link);
}

void path_tracker_hear(void *tracker, const Event *event)
{
    PathTracker *self = tracker;
    RankChains *rank = &self->ranks[event->rank];
    RankChains *other = &self->ranks[event->other_rank];
    switch (event->kind) {
    case EVENT_COMPUTE:
        rank->compute = extend(self, rank->compute, event);
        break;
    case EVENT_QUEUED:
        g_queue_push_tail(stream_of(rank, event), hold(rank->compute));
        break;
    case EVENT_MET:
        start_head_from(self, stream_of(rank, event), g_queue_peek_head(stream_of(other, event)));
        break;
    case EVENT_TRANSFER:
        end_transfer(self, stream_of(rank, event), event);
        break;
    case EVENT_WAITED:
    case EVENT_RECEIVED:
        rank->compute = replace(self, rank->compute, self->last_transfer);
        break;
    case EVENT_BARRIER:
        rank->compute = replace(self, rank->compute, other->compute);
        break;
    case EVENT_ROUTINE:
    case EVENT_MESSAGE:
        break;
    }
    if (self->link_count >= self->count_to_fold_at)
        fold(self);
}

void path_tracker_finish(PathTracker *tracker)
{
    ChainLink *last = tracker->ranks[0].compute;
    for (uint32_t i = 1; i < tracker->rank_count; i++)
        last = tracker->ranks[i].compute->end_ns > last->end_ns ? tracker->ranks[i].compute : last;
    count_up_to(tracker, last);
    for (RankChains *rank = tracker->ranks; rank < tracker->ranks + tracker->rank_count; rank++) {
        let_go(tracker, rank->compute);
        for (size_t i = 0; i < ENGINE_STREAMS; i++)
            while (!g_queue_is_empty(&rank->transfers[i]))
                let_go(tracker, g_queue_pop_head(&rank->transfers[i]));
    }
    let_go(tracker, tracker->last_transfer);
    g_free(tracker->ranks);
    g_free(tracker);
}
