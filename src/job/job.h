/* One job, from its options to its result. */
#pragma once

#include "job/options.h"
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
    Workload *workload;
    Result *result;
} Job;

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* Sets up the cluster and the cost model. It comes before the others. */
bool job_prepare(Job *job, GError **error);

/* Reads a workload file and simulates it. */
bool job_run_file(Job *job, TextReader *reader, GError **error);
