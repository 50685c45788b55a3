/* A job that a log describes, and that flags complete or override. */
#pragma once

#include "launch/completion.h"
#include "measure/compare/run.h"
#include "measure/data/log_text.h"
#include "measure/data/step_log.h"

/* Adds what is stated to the run's spec, and gives the run that share of its platform. */
bool logged_job_apply(Completion job, Run *run, GError **error);

/* Once no flag is missing: gives the run its source and its plan. */
bool logged_job_plan(const StepLog *log, Completion job, Notes *notes, Run *run, GError **error);

/* `plan` may be NULL. */
Spread logged_job_steps(const StepLog *log, const JobPlan *plan);
