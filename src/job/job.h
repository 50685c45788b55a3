/* One job, from its options to its result. */
#pragma once

#include "job/options.h"
#include "model/memory.h"
#include "step/critical_path.h"
#include "step/step.h"
#include "workload/fold.h"

/* Starts zeroed, but for the first three members. It must not move, as it points into itself. */
typedef struct {
    JobOptions *options; /* what was left open gets the value that was used */
    Progress *progress;  /* may be NULL */
    Notes *notes;        /* may be NULL */

    Allocation allocation;
    Comm comm;
    WorkloadFile *file;
    Folding *folding;
    bool borrows_file; /* and the folding */
    Training training; /* of a model; it has no layers for a file */
    Blocks *blocks;
    Memory memory;
    Workload *workload;
    Result *result;
    /* Where they were asked for. */
    CriticalPath *critical_path;
    GArray *what_ifs; /* of WhatIf, the shortest step first */
} Job;

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Sets up the cluster and the cost model. It comes before the others. */
bool job_prepare(Job *job, GError **error);

/* Starts another job from a prepared one, on the same cluster and with the same file or model, and
 * with neither notes nor progress. It borrows the file and the options' texts. */
void job_start_variant(const Job *job, JobOptions *options, Job *variant);

/* Reads a workload file and simulates it. */
bool job_run_file(Job *job, TextReader *reader, GError **error);

/* Its two halves. */
bool job_read_file(Job *job, TextReader *reader, GError **error);
bool job_simulate_file(Job *job, GError **error);

/* Reads and plans the model that the options name. */
bool job_load_model(Job *job, GError **error);

/* That, and the simulation. */
bool job_run_model(Job *job, GError **error);

/* The steps of that, for a caller that has set `training.shape` and the cluster itself. The first
 * checks the rules and makes the blocks; the second may be repeated after they have changed.
 * Their errors have no place. */
bool job_plan_model(Job *job, GError **error);
bool job_simulate_model(Job *job, GError **error);

/* The start of job_plan_model(): the rules and defaults alone. */
bool job_settle_model(Job *job, GError **error);

/* 0 for a file, unless the options give its batch. */
double job_step_tokens(const Job *job);

/* The whole run, which must have been asked for, with steps of that length. */
Campaign job_campaign(const Job *job, uint32_t gpus, int64_t step_ns);

static inline bool job_is_model(const Job *job)
{
    return job->blocks != NULL;
}

/* For a job that has been simulated. */
static inline Playback job_playback(const Job *job)
{
    return (Playback){job->workload, &job->comm, &job->options->step, job->result};
}

/* For a model that has been simulated. */
double job_tokens_per_s(const Job *job);
double job_mfu(const Job *job);
