/* Tables of training runs: a job in each row, and perhaps what was measured of it. */
#pragma once

#include "base/table.h"
#include "measure/compare/run.h"

/* With the default spec, and nothing else. */
Run *run_new(void);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* An empty list that owns its runs. */
GPtrArray *run_list_new(void);

/* Adds a planned run for each row. The table must outlive them. */
bool runs_add_table(GPtrArray *runs, const Table *table, const RunContext *context, Notes *notes,
                    GError **error);

/* Simulates on all cores, with the clusters as they are now. */
bool runs_predict(const GPtrArray *runs, Progress *progress, GError **error);

/* One of them. */
bool run_simulate(Run *run, GError **error);
