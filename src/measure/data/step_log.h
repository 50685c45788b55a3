/* The step times of one job, and what its log says that the job is. */
#pragma once

#include "launch/translation.h"
#include "measure/data/spread.h"

typedef struct {
    StatedJob *job; /* its source is the log */
    /* Each is of double, for the reports after warm-up. */
    GArray *steps_us;
    GArray *tokens_per_s;     /* of one GPU */
    GArray *busy_us;          /* the last stage's passes and optimizer, by the framework's timers */
    double memory_bytes;      /* the fullest rank's peak; 0 if unknown */
    bool is_memory_allocated; /* or else reserved */
    /* From a trace or a benchmark, so that a training log's times are preferred. */
    bool is_indirect;
    uint32_t run; /* from 1, where its file holds several; else 0 */
} StepLog;

StepLog *step_log_new(const char *source);
void step_log_free(StepLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepLog, step_log_free)

void step_log_set_count(StepLog *log, const char *key, uint64_t count, uint64_t line);

/* States its job by a framework's vocabulary. A fault is only a note, and leaves the job unstated,
 * since the times are still of use. */
void step_log_describe(StepLog *log, void (*describe)(Translation *), Settings *settings,
                       Notes *notes);

static inline bool step_log_is_timed(const StepLog *log)
{
    return log->steps_us->len + log->tokens_per_s->len > 0;
}

/* Whether it is of a job that had said what it is, but reports no step after warm-up. */
bool step_log_died_early(const StepLog *log);

/* After warm-up. A log with rates but no times needs `tokens_per_gpu`, those of a step, or has
 * none. */
Spread step_log_spread(const StepLog *log, double tokens_per_gpu);

/* Leaves one log for each job. The files of a job's nodes belong together: one has the arguments,
 * and another the times. */
void step_logs_pool(GPtrArray *logs, Notes *notes);
