#include "engine/queue.h"

#include <glib.h>

typedef struct {
    int64_t time_ns;
    uint64_t sequence;
    uint32_t rank;
} Wakeup;

/* A binary heap from index 1, so that position 0 can mean "not queued". */
struct EventQueue {
    Wakeup *heap;
    uint32_t *position_of_rank;
    uint32_t size;
    uint64_t next_sequence;
};

EventQueue *event_queue_new(uint32_t rank_count)
{
    EventQueue *queue = g_new0(EventQueue, 1);
    queue->heap = g_new(Wakeup, rank_count + 1);
    queue->position_of_rank = g_new0(uint32_t, rank_count);
    return queue;
}

void event_queue_free(EventQueue *queue)
{
    g_free(queue->heap);
    g_free(queue->position_of_rank);
    g_free(queue);
}

static inline bool comes_before(const Wakeup *a, const Wakeup *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->sequence < b->sequence);
}

static inline void put(EventQueue *queue, uint32_t position, Wakeup wakeup)
{
    queue->heap[position] = wakeup;
    queue->position_of_rank[wakeup.rank] = position;
}

/* Puts `wakeup` where it belongs, starting from a free position. */
static void settle(EventQueue *queue, uint32_t position, Wakeup wakeup)
{
    for (; position > 1 && comes_before(&wakeup, &queue->heap[position / 2]); position /= 2)
        put(queue, position, queue->heap[position / 2]);
    for (uint32_t child = 2 * position; child <= queue->size; child = 2 * position) {
        child += child < queue->size && comes_before(&queue->heap[child + 1], &queue->heap[child]);
        if (!comes_before(&queue->heap[child], &wakeup))
            break;
        put(queue, position, queue->heap[child]);
        position = child;
    }
    put(queue, position, wakeup);
}

void event_queue_schedule(EventQueue *queue, uint32_t rank, int64_t time_ns)
{
    uint32_t position = queue->position_of_rank[rank];
    settle(queue, position ? position : ++queue->size,
           (Wakeup){time_ns, queue->next_sequence++, rank});
}

int64_t event_queue_next_ns(const EventQueue *queue)
{
    return queue->size > 0 ? queue->heap[1].time_ns : NEVER_NS;
}

uint32_t event_queue_pop(EventQueue *queue)
{
    uint32_t rank = queue->heap[1].rank;
    queue->position_of_rank[rank] = 0;
    Wakeup last = queue->heap[queue->size--];
    if (queue->size > 0)
        settle(queue, 1, last);
    return rank;
}
