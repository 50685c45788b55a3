/* A job that a log describes, and that flags complete or override. */
#pragma once

#include "job/job.h"
#include "measure/data/log_text.h"
#include "measure/data/step_log.h"

/* Gives the job's options what the log says, but for the flags named in the set `typed`. The job
 * must be prepared. */
bool logged_job_apply(const StepLog *log, GHashTable *typed, Job *job, GError **error);

/* The flags that it would still take to simulate the job, without their dashes. `vocab` is that
 * flag's value, or 0. */
GPtrArray *logged_job_missing(const StepLog *log, const JobOptions *options, uint32_t vocab);

/* Once none is missing. It ends as a row of a table of runs does, in job_plan_model(). */
bool logged_job_plan(const StepLog *log, uint32_t vocab, Job *job, GError **error);

/* For a job that is planned. */
Spread logged_job_steps(const StepLog *log, const Job *job);
