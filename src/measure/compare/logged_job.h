/* A job that a log describes, and that flags complete or override. */
#pragma once

#include "measure/compare/run.h"
#include "measure/data/log_text.h"
#include "measure/data/step_log.h"

/* Adds what the log says to the run's spec, but for the flags named in `typed`, and gives it that
 * share of its platform. */
bool logged_job_apply(const StepLog *log, GHashTable *typed, Run *run, GError **error);

/* The flags that it would still take to simulate the job, without their dashes. `vocab` is that
 * flag's value, or 0. */
GPtrArray *logged_job_missing(const StepLog *log, const JobSpec *spec, uint32_t vocab);

/* Once none is missing: gives the run its source and its plan. */
bool logged_job_plan(const StepLog *log, uint32_t vocab, Notes *notes, Run *run, GError **error);

/* `plan` may be NULL. */
Spread logged_job_steps(const StepLog *log, const JobPlan *plan);
