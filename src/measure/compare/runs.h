/* Tables of training runs: a job in each row, and perhaps what was measured of it. */
#pragma once

#include "base/table.h"
#include "measure/compare/run.h"

/* An empty list that owns its runs. */
GPtrArray *run_list_new(void);

/* Adds one with the default options. */
Run *run_list_add(GPtrArray *runs);

/* Adds a planned run for each row. The table must outlive them. */
bool runs_add_table(GPtrArray *runs, const Table *table, const RunContext *context, Notes *notes,
                    GError **error);

/* Simulates on all cores, with the clusters as they are now. */
bool runs_predict(const GPtrArray *runs, Progress *progress, GError **error);

/* One of them. */
bool run_simulate(Run *run, GError **error);
