/* The jobs of a sweep: one for each combination of the flags that are no part of a layout. */
#pragma once

#include "job/plan.h"
#include "sweep/spec.h"

typedef struct {
    JobSpec spec;
    Platform platform;
    JobSource *model; /* NULL for a workload file, which scenarios share */
    JobInputs job;    /* points to those */
    const char *path; /* of its workload, or NULL */
    GPtrArray *flags; /* the arguments that set it apart from the others */
} Scenario;

typedef struct {
    GPtrArray *list;  /* of Scenario * */
    GPtrArray *files; /* of JobSource * */
    GPtrArray *flags; /* the arguments that all share */
} Scenarios;

/* `spec` must outlive the result. */
Scenarios *scenarios_new(const SweepSpec *spec, Progress *progress, Notes *notes, GError **error);
void scenarios_free(Scenarios *scenarios);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenarios, scenarios_free)

/* Adds what the flags alone do not show: the figures of the clusters, models and files. */
void scenarios_hash(const Scenarios *scenarios, GChecksum *checksum);
