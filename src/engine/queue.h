/* The event queue: each rank's next event, ordered by time and then by when it was scheduled. */
#pragma once

#include "engine/state.h"

typedef struct EventQueue EventQueue;

EventQueue *event_queue_new(uint32_t rank_count);
void event_queue_free(EventQueue *queue);

/* Sets a rank's next event, in place of any that it had. NEVER_NS leaves it none. */
void event_queue_schedule(EventQueue *queue, uint32_t rank, int64_t time_ns);

/* NEVER_NS when the queue is empty. */
int64_t event_queue_next_ns(const EventQueue *queue);

/* Adds its events and their order to a state, with times counted from `now_ns`. */
void event_queue_describe(const EventQueue *queue, int64_t now_ns, State *state);

/* Whose event is the first. It stays so until that rank is scheduled again. */
uint32_t event_queue_next_rank(const EventQueue *queue);
