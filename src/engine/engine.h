/* Runs ranks against one clock, in whole nanoseconds. The same job always gives the same result. */
#pragma once

#include "base/progress.h"
#include "base/span.h"
#include "engine/event.h"

/* Carries messages, in order, to one rank. */
typedef struct {
    uint32_t receiver;
    uint32_t account; /* for the receiver's wait while a message is on its way */
} Channel;

/* Gives the index of the routine that a rank runs next; false when it has no more. */
typedef bool NextRoutineFunc(void *script, uint32_t rank, uint32_t *routine);

typedef struct {
    uint32_t rank_count;
    uint32_t cohort_count; /* ranks that are equal modulo this form a cohort; 0 where none meet */
    const Op *ops;
    const Span *routines; /* of ops */
    uint32_t routine_count;
    const Channel *channels;
    uint32_t channel_count;
    NextRoutineFunc *next_routine;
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
} EngineOutcome;

/* Fails when asked to stop, and past the limit on simulated time. */
bool engine_run(const EngineJob *job, Progress *progress, EngineOutcome *outcome, GError **error);

/* The error for a step that is longer than the limit. Always false. */
bool engine_fail_as_too_long(GError **error);
