/* The step time of a training log that is being followed, beside its prediction. */
#pragma once

#include "job/outcome.h"
#include "watch/follower.h"

enum { STEPS_RECENT = 20 };

/* Simulates the job of the measurements' first log, which it may complete. The outcome is borrowed
 * until the next call. NULL, with a note, where there is none. */
typedef const JobOutcome *StepPredictor(void *data, Measurements *measurements, Notes *notes);

typedef struct {
    bool has_log;
    bool has_changed; /* in the last update */
    uint32_t count;   /* of reports after warm-up */
    double median_us; /* of the recent ones; these three are 0 where unknown */
    double latest_us;
    double predicted_us;

    StepPredictor *predict;
    void *data;
    const JobOutcome *outcome;
    char *job;        /* what the log stated when it was predicted */
    Notes *job_notes; /* which wait for a step, since the log may be in the middle of its job */
    uint64_t lines_read;
    int64_t next_reading_us;
} Steps;

/* Reads the logs again if they have grown, unless that would take over a tenth of the time. */
void steps_update(Steps *steps, const Follower *follower, Notes *notes);

void steps_clear(Steps *steps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Steps, steps_clear)
