/* The one job that the flags of `run`, `gen` or `watch` describe, as far as its plan. */
#pragma once

#include "job/plan.h"

/* Starts zeroed, and must not move. */
typedef struct {
    Platform platform;
    JobSource *source;
    JobPlan plan;
} PlannedJob;

/* Of the workload file at `path`, or for NULL of the spec's model. */
bool planned_job_load(const JobSpec *spec, const char *path, Progress *progress, Notes *notes,
                      PlannedJob *job, GError **error);
void planned_job_clear(PlannedJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlannedJob, planned_job_clear)
