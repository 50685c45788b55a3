/*
 * Follows the engine's events, and finds the critical path: from the end, back through whatever let
 * each op start. Every stream holds the chain that leads to where it is. Chains share their past,
 * and the part that all share is summed up and let go.
 */
#pragma once

#include "engine/event.h"

typedef struct PathTracker PathTracker;

/* It adds the path's times to `compute_ns` and `comm_ns` of `tallies`, which is by account. */
PathTracker *path_tracker_new(uint32_t rank_count, Tally *tallies);

/* An Observer's function. It must hear every op. */
void path_tracker_hear(void *tracker, const Event *event);

/* Adds the rest of the path, and frees the tracker. */
void path_tracker_finish(PathTracker *tracker);
