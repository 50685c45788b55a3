/* Simulates workload text inside the test's own process. */
#pragma once

#include "job/outcome.h"

typedef struct {
    JobSpec spec;
    Platform platform;
    JobSource *source;
    JobPlan plan;
    JobOutcome *outcome; /* NULL where there is an error */
    GError *error;
    char *notes;
    const Result *result; /* likewise */
} Simulation;

/* `flags` is like "busbw=200 overlap=none". The text is called w.txt in errors; with
 * NULL for it, the flags describe a model. */
Simulation *simulate(const char *text, const char *flags);
Simulation *simulate_without_shortcuts(const char *text, const char *flags);

void simulation_free(Simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

/* The step time; there must be no error. */
int64_t step_ns_of(const char *text, const char *flags);

/* A file with these header keys, which may start with a policy, and whose rows are `before`,
 * `block` `repeats` times, and `after`. The caller frees it. */
char *workload_text(const char *keys, const char *before, const char *block, unsigned repeats,
                    const char *after);

/* The first line of that name on a stage, or NULL. */
const Line *find_line(const Result *result, uint32_t stage, const char *name);

/* What one rank of a model's first stage sends over the whole step. `prefix` picks rows by name. */
double traffic_bytes(const char *flags, const char *prefix, Group group, CollectiveKind kind);
