/* The one job of `run` or `gen`, from its flags and its files. */
#pragma once

#include "command/megatron_flags.h"
#include "job/plan.h"
#include "launch/launch.h"

/* A command's options start with these. */
typedef struct {
    JobSpec job;
    MegatronFlags megatron;
    LaunchOptions launch;
} JobOptions;

/* Starts zeroed. It must not move. */
typedef struct {
    TextReader *workload; /* until it is read */
    Launch launch;
    Platform platform;
    JobSource *source;
    JobPlan plan;
} PlannedJob;

/* Opens the invocation's argument, if it has one, and reads its launch files. */
bool planned_job_open(const Invocation *invocation, Progress *progress, PlannedJob *job,
                      GError **error);

/* Then completes the invocation's spec, and plans it. */
bool planned_job_settle(const Invocation *invocation, PlannedJob *job, GError **error);

void planned_job_clear(PlannedJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlannedJob, planned_job_clear)
