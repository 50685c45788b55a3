/*
 * Runs a routine a stretch at a time: up to the next op that depends on another rank. From the same
 * transfers in flight, a stretch always goes the same way. So it is recorded, and a later visit
 * takes the outcome from there, with the very same result.
 */
#pragma once

#include "engine/rank_state.h"
#include "engine/shortcut.h"

typedef struct Recording Recording;

/* Starts zeroed, but for its ops. */
typedef struct {
    const Op *ops;
    uint32_t op_count;
    bool was_visited;
    Shortcut *shortcuts;    /* NULL until they seem worth finding */
    uint64_t simulated_ops; /* for want of a recording */
    Recording *recordings;  /* a list, the one that was used last first */
} Routine;

/* Scratch space, and the memory of all routines' recordings. Starts zeroed, but for its rank. */
typedef struct {
    Rank rank;
    State state;
    int64_t start_ns;
    GSList *blocks;
    char *unused; /* in the first of them */
    size_t unused_bytes;
} Recorder;

void recorder_clear(Recorder *recorder);

/* Jumps from op `*at`, if there is a shortcut and the rank is quiet. */
bool routine_take_shortcut(const Routine *routine, Rank *rank, uint32_t *at);

/* Takes a rank that is ready, and waits to meet nobody, through the stretch from op `at` on.
 * Returns the next op. It stops early once the rank's clock is past the limit. */
uint32_t routine_run_stretch(Routine *routine, Recorder *recorder, Rank *rank, uint32_t at);

/* Adds to the tallies what recordings and shortcuts left out. */
void routine_settle(Routine *routine, Recorder *recorder);

void routine_clear(Routine *routine);
