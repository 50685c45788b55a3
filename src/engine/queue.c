#include "engine/queue.h"

#include <glib.h>

/* Enough for the most stages times the most slow ranks, and it leaves room for 10^12 events. */
enum { RANK_BITS = 24 };

typedef struct {
    uint64_t time_ns; /* unsigned, so that 1 can be added to NEVER_NS */
    uint64_t ticket;  /* the sequence number, and the rank in the bits below it */
} Wakeup;

/*
 * A tournament: a rank's event is at `rank_count` + its index, and node i holds the earlier of
 * nodes 2i and 2i + 1. Unlike a heap's, its updates have no branch that depends on the times.
 */
struct EventQueue {
    Wakeup *nodes;
    uint32_t rank_count;
    uint64_t next_sequence;
};

EventQueue *event_queue_new(uint32_t rank_count)
{
    g_assert(rank_count > 0 && rank_count <= 1U << RANK_BITS);
    EventQueue *queue = g_new(EventQueue, 1);
    *queue = (EventQueue){g_new(Wakeup, 2 * (size_t)rank_count), rank_count};
    for (size_t i = 0; i < 2 * (size_t)rank_count; i++)
        queue->nodes[i] = (Wakeup){NEVER_NS};
    return queue;
}

void event_queue_free(EventQueue *queue)
{
    g_free(queue->nodes);
    g_free(queue);
}

void event_queue_schedule(EventQueue *queue, uint32_t rank, int64_t time_ns)
{
    Wakeup *nodes = queue->nodes;
    uint64_t time = (uint64_t)time_ns;
    uint64_t ticket = queue->next_sequence++ << RANK_BITS | rank;
    size_t node = (size_t)queue->rank_count + rank;
    for (; node > 1; node /= 2) {
        nodes[node] = (Wakeup){time, ticket};
        Wakeup rival = nodes[node ^ 1];
        bool loses = rival.time_ns < time + (rival.ticket < ticket);
        time = MIN(time, rival.time_ns);
        ticket = loses ? rival.ticket : ticket;
    }
    nodes[1] = (Wakeup){time, ticket};
}

int64_t event_queue_next_ns(const EventQueue *queue)
{
    return (int64_t)queue->nodes[1].time_ns;
}

uint32_t event_queue_next_rank(const EventQueue *queue)
{
    return (uint32_t)(queue->nodes[1].ticket & ((1U << RANK_BITS) - 1));
}

void event_queue_describe(const EventQueue *queue, int64_t now_ns, State *state)
{
    for (uint32_t i = 0; i < queue->rank_count; i++) {
        Wakeup wakeup = queue->nodes[queue->rank_count + i];
        bool is_due = wakeup.time_ns != NEVER_NS;
        uint64_t age = queue->next_sequence - (wakeup.ticket >> RANK_BITS);
        state_add(state, is_due ? (int64_t)wakeup.time_ns - now_ns : NEVER_NS);
        state_add(state, is_due ? (int64_t)age : 0);
    }
}
