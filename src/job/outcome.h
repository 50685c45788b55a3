/* A simulated job: all that a report may read. */
#pragma once

#include "job/plan.h"
#include "model/memory.h"
#include "step/critical_path.h"
#include "step/network_use.h"

typedef struct {
    const JobPlan *plan; /* borrowed */
    Blocks *blocks;      /* these two only for a model */
    Memory memory;
    Workload *workload;
    Result *result;
    /* From job_explain(), where the job crosses a described network. */
    NetworkUse *network;
    int64_t network_cost_ns; /* against a full fat tree */
    /* Where they were asked for. */
    CriticalPath *critical_path;
    GArray *what_ifs; /* of WhatIf, the shortest step first */
} JobOutcome;

void job_outcome_free(JobOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobOutcome, job_outcome_free)

static inline Playback job_outcome_playback(const JobOutcome *outcome)
{
    return (Playback){outcome->workload, job_plan_comm(outcome->plan),
                      &outcome->plan->settings.step, outcome->result};
}

/* For a model. */
double job_outcome_tokens_per_s(const JobOutcome *outcome);
double job_outcome_mfu(const JobOutcome *outcome);
