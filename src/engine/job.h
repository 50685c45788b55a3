/* What the engine is given, and what it gives back. */
#pragma once

#include "base/span.h"
#include "engine/event.h"

/* Carries messages, in order, to one rank. */
typedef struct {
    uint32_t receiver;
    uint32_t account; /* for the receiver's wait while a message is on its way */
} Channel;

/* Gives the index of the routine that a rank runs next; false when it has no more. */
typedef bool NextRoutineFunc(void *script, uint32_t rank, uint32_t *routine);

/* A part of the script in which every rank repeats a round of routines. */
typedef struct {
    uint32_t length; /* of a round, in places; 0 where there is no such part */
    uint32_t (*place)(void *script, uint32_t rank);
    uint32_t (*left)(void *script, uint32_t rank); /* whole rounds; 0 outside that part */
    void (*skip)(void *script, uint32_t rank, uint32_t rounds);
} ScriptRounds;

typedef struct {
    uint32_t rank_count;
    uint32_t cohort_count; /* ranks that are equal modulo this form a cohort; 0 where none meet */
    const Op *ops;         /* OP_WAIT_NTH may wait only for transfers of a rank's first routine */
    const Span *routines;  /* of ops */
    uint32_t routine_count;
    const Channel *channels;
    uint32_t channel_count;
    NextRoutineFunc *next_routine;
    ScriptRounds rounds; /* used only with shortcuts and with no observer */
    void *script;
    uint64_t expected_routine_runs; /* for the progress display */
    double most_loss;               /* of compute's speed, to the transfers beside it; below 1 */
    bool without_shortcuts;         /* slower, for the same result */
    const Observer *observer;       /* may be NULL */
} EngineJob;

/* All of it is added to, so it starts zeroed. */
typedef struct {
    Tally *tallies;   /* by account */
    int64_t *idle_ns; /* by rank: waiting for other ranks' work, at barriers, and after its end */
    int64_t end_ns;
    uint32_t skipped_rounds; /* counted in, but not simulated */
} EngineOutcome;
