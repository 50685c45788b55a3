/* A job with every default settled and every rule checked. It is cheap: a sweep makes thousands. */
#pragma once

#include "job/platform.h"
#include "job/source.h"
#include "model/blocks.h"
#include "workload/translate.h"

/* All that a plan is made from. */
typedef struct {
    const JobSpec *spec;
    const Platform *platform;
    const JobSource *source;
    BlockCache *blocks; /* saves building them to balance the stages; may be NULL */
} JobInputs;

/* It borrows the platform, the source and the spec's texts. */
typedef struct {
    JobSpec settings; /* the spec, with the value that is used wherever it left one open */
    const Platform *platform;
    const JobSource *source;
    const Notes *not_modelled; /* see JobSource */
    Layout layout;
    Training training;  /* of a model */
    bool is_balanced;   /* its split is not the even one, since that takes longer */
    FilePlan file_plan; /* of a file */
} JobPlan;

/* `plan` need not be initialised, and is to be cleared even after a failure. `notes` may be NULL.
 */
bool job_plan_settle(JobInputs inputs, Notes *notes, JobPlan *plan, GError **error);
void job_plan_clear(JobPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobPlan, job_plan_clear)

static inline bool job_plan_is_model(const JobPlan *plan)
{
    return plan->source->file == NULL;
}

static inline const Comm *job_plan_comm(const JobPlan *plan)
{
    return &plan->platform->comm;
}

static inline const Cluster *job_plan_cluster(const JobPlan *plan)
{
    return &plan->platform->allocation.cluster;
}

/* 0 for a file, unless the spec gives its batch. */
double job_plan_step_tokens(const JobPlan *plan);

/* The whole run, which must have been asked for, with steps of that length. */
Campaign job_plan_campaign(const JobPlan *plan, int64_t step_ns);
