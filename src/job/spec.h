/* A job as the user stated it, in tables of fields. Once it is put together, nothing writes to it.
 */
#pragma once

#include "cluster/allocation.h"
#include "comm/comm.h"
#include "job/campaign.h"
#include "job/conditions.h"
#include "model/recipe.h"
#include "network/options.h"
#include "step/options.h"

/* 0 where it is left to the workload or a default. */
typedef struct {
    uint32_t tp;
    uint32_t pp;
    uint32_t vpp;
    uint32_t cp;
    uint32_t ep;
    uint32_t etp;
} ParallelOptions;

extern const Field parallel_fields[];

typedef enum { GATHER_SIZE_WHOLE, GATHER_SIZE_SHARD } GatherSize;

typedef struct {
    uint64_t pp_bytes;
    int gather_size; /* GatherSize */
    bool repair;
} FileOptions;

extern const Field file_fields[];

typedef struct {
    AllocationOptions allocation;
    CommOptions comm;
    ParallelOptions parallel;
    StepOptions step;
    FileOptions file;
    Recipe recipe;
    Conditions conditions;
    CampaignOptions campaign;
    NetworkOptions network;
} JobSpec;

/* Each table of fields, and where its structure sits in JobSpec. Ends in a row with no fields.
 */
typedef struct {
    const Field *fields;
    size_t offset;
} JobTable;

extern const JobTable job_tables[];

/* Gives every option its default. */
void job_spec_init(JobSpec *spec);
void job_spec_clear(JobSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobSpec, job_spec_clear)

/* Gives an initialised `to` the values of `from`, with texts of its own. */
void job_spec_copy(const JobSpec *from, JobSpec *to);

/* Sets the option that has that flag's name, which must exist. */
bool job_spec_set(JobSpec *spec, const char *name, const char *text, const char *shown_as,
                  Place place, GError **error);

/* The option of that name or alias, or NULL. */
const Field *job_spec_find(const char *name);

/* Its value, as field_format() gives it. The option must exist. */
char *job_spec_format(const JobSpec *spec, const char *name);
