/* The jobs of a sweep: one for each combination of the flags that are no part of a layout. */
#pragma once

#include "job/plan.h"
#include "sweep/entry.h"
#include "sweep/spec.h"

typedef struct {
    JobSpec spec;
    Platform platform;
    JobSource *model; /* NULL for a workload file, which scenarios share */
    JobInputs job;    /* points to those */
    const char *path; /* of its workload, or NULL */
    GPtrArray *flags; /* the arguments that set it apart from the others */
    Ini *varied;      /* the same, as keys of a table */
    /* With launch files: */
    JobSpec typed;     /* only what the axes give, but none that a sweep searches */
    GHashTable *given; /* from the name of each of those to its text */
    JobSpec own;       /* the job with the files' own layout */
} Scenario;

typedef struct {
    GPtrArray *list;  /* of Scenario * */
    GPtrArray *files; /* of JobSource * */
    GPtrArray *flags; /* the arguments that all share */
    const Launch *launch;
    uint32_t vocab;
} Scenarios;

/* `spec` and `launch`, which is empty or what its launch files hold, must outlive the result. */
Scenarios *scenarios_new(const SweepSpec *spec, const Launch *launch, Progress *progress,
                         Notes *notes, GError **error);
void scenarios_free(Scenarios *scenarios);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenarios, scenarios_free)

/* Fills in an entry for a simulated layout of the scenario, but for that layout's own flags. */
void scenario_describe(const Scenario *scenario, uint32_t index, const JobOutcome *outcome,
                       RankBy rank_by, Entry *entry);

void scenario_add_flags(const Scenario *scenario, GPtrArray *flags);

/* Adds what the flags alone do not show: the figures of the clusters, models and files. */
void scenarios_hash(const Scenarios *scenarios, const Progress *progress, GChecksum *checksum);
