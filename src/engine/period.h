/*
 * Finds the period of a steady state. The engine's state, with its times counted from the present,
 * decides all that follows. So once a state comes back, what happened in between repeats.
 */
#pragma once

#include "engine/state.h"

/* A moment of a run, or the distance between two. */
typedef struct {
    uint32_t rounds;
    int64_t time_ns;
} Moment;

/* Starts zeroed. */
typedef struct {
    State state; /* the present one, for the caller to describe */
    GArray *sightings;
    size_t held_bytes;
    uint32_t thinnings; /* each halves how often it looks */
} PeriodFinder;

void period_finder_clear(PeriodFinder *finder);

/* Whether to describe this round's state. It looks less and less often where nothing repeats. */
static inline bool period_finder_wants(const PeriodFinder *finder, uint32_t round)
{
    return (round & ((1U << finder->thinnings) - 1)) == 0;
}

/* Ends the description. Returns how long ago the same state was seen; no rounds if it is new. */
Moment period_finder_look(PeriodFinder *finder, Moment now);
