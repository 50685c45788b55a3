/* The engine's own state, for its files alone. */
#pragma once

#include "engine/job.h"
#include "engine/mailbox.h"
#include "engine/period.h"
#include "engine/queue.h"
#include "engine/routine.h"

#define NEVER_LOOK UINT32_MAX

/* A rank, and where it is in its program. */
typedef struct {
    Rank rank;
    Routine *routine;
    uint32_t at;
    int64_t routine_start_ns;
    bool has_ended;
} Runner;

typedef struct {
    const EngineJob *job;
    EngineOutcome *outcome;
    bool runs_freely; /* nobody needs the events in the order of time */
    EventQueue *queue;
    Runner *runners;
    Routine *routines;
    Mailbox *mailboxes;  /* by channel */
    uint32_t *ranks_met; /* by cohort and stream */
    Recorder recorder;
    int64_t now_ns;
    uint32_t ranks_at_barrier;
    uint64_t routine_runs;
    PeriodFinder finder;
    uint32_t next_look; /* the first rank's place at which to look for a period */
    int64_t weight;     /* how many periods the present one stands for */
    int64_t skipped_ns; /* the clock leaves this out */
} Engine;

/* Follows the event in which the first rank has reached `next_look`. Once it finds a period, the
 * next one stands for all that are left. */
void engine_look_for_period(Engine *engine);
