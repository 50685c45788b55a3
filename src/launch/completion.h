/* Makes a whole job of what files or a log state, and of the flags, which override them. */
#pragma once

#include "job/source.h"
#include "launch/stated_job.h"

typedef struct {
    const StatedJob *stated;
    GHashTable *typed; /* from the name of each flag that was typed to its text */
    uint32_t vocab;    /* that flag's value, or 0 */
} Completion;

/* Adds what is stated to a spec that holds the typed flags, for a job on that cluster. */
bool completion_apply(Completion job, const Cluster *cluster, JobSpec *spec, GError **error);

/* The flags that it would then still take to simulate the job, without their dashes. */
GPtrArray *completion_missing(Completion job, const JobSpec *spec);

/* Once none is missing: the job's model. The errors of its plans have no place. */
JobSource *completion_source(Completion job, JobSpec *spec, Notes *notes, GError **error);
