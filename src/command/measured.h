/* What `compare` and `calibrate` share: the flags for measurements and their job, and reading
 * those.
 */
#pragma once

#include "command/idle_flags.h"
#include "command/planned_job.h"
#include "launch/completion.h"
#include "measure/compare/runs.h"
#include "measure/data/measurements.h"

typedef struct {
    char *collective;
    uint32_t ranks;
    char *datatype;
    bool include_last_step;
    double hang_after_s;
} LogOptions;

/* The flag of both `compare` and `watch`, for a double at that offset. */
#define HANG_AFTER_FIELD(offset)                                                                   \
    {                                                                                              \
        "hang-after", FIELD_REAL, offset, 0.001, 86400, "10",                                      \
            "how long a recorded call must have waited to count as hung", .value_name = "SECONDS"  \
    }

extern const Field log_fields[];

/* A command's options start with these. */
typedef struct {
    JobOptions own;
    LogOptions log;
} MeasuredOptions;

/* clang-format off */
#define MEASURED_FLAG_GROUPS(cluster_title) \
    {cluster_title, allocation_fields, offsetof(JobOptions, job.allocation)}, \
    {NULL, comm_fields, offsetof(JobOptions, job.comm)}, \
    {"Network", network_fields, offsetof(JobOptions, job.network)}, \
    {"Logs", log_fields, offsetof(MeasuredOptions, log)}, \
    {"The job, where a log lacks it or is to be overridden", launch_fields, \
     offsetof(JobOptions, launch)}, \
    {NULL, recipe_fields, offsetof(JobOptions, job.recipe)}, \
    {NULL, megatron_fields, offsetof(JobOptions, megatron)}, \
    {NULL, parallel_fields, offsetof(JobOptions, job.parallel)}, \
    {NULL, step_fields, offsetof(JobOptions, job.step)}, \
    {NULL, condition_fields, offsetof(JobOptions, job.conditions)}
/* clang-format on */

/* Starts zeroed, but for the invocation. It must not move. */
typedef struct {
    const Invocation *invocation;
    Platform platform; /* of the flags alone */
    Measurements *measurements;
    Launch launch; /* what it states is added to the job of each log */
} Measured;

void measured_clear(Measured *measured);

/* Loads the platform, and reads what the invocation's arguments name. */
bool measured_load(Measured *measured, Progress *progress, GError **error);

/* Likewise for measurements that are already in `measured`. The options need only be JobOptions. */
bool measured_adopt(Measured *measured, GError **error);

void measured_note_unnamed_hardware(const Measured *measured);

/* The first flag that was typed and describes a job, or NULL. */
const char *measured_job_flag(const Measured *measured);

/* The job of a log, with the invocation's flags. */
Completion measured_completion(const Measured *measured, const StepLog *log);

/* Gives a new run the spec that the flags and its log make, and a platform on `cluster`. Returns
 * the flags that are then missing, as completion_missing() does, or NULL with an error. */
GPtrArray *measured_describe_run(const Measured *measured, const StepLog *log,
                                 const Cluster *cluster, Run *run, GError **error);

/* What the comparison or the fit of these measurements does not have. `plan` and `runs` may be
 * NULL. */
Lacks measured_lacks(const Measured *measured, const JobPlan *plan, const GPtrArray *runs);

/* The rows of the tables and the jobs of the logs, planned; those of logs on `cluster`. A log whose
 * job lacks flags is left out with a note; with `needs_one`, it is an error if no run is left. */
GPtrArray *measured_runs(const Measured *measured, const Cluster *cluster, bool needs_one,
                         GError **error);
