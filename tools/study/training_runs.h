/* The published training runs of results/measured/, and their predictions. */
#pragma once

#include "measure/fit/run_fit.h"

#define TRAINING_FITTED_PATH "configs/fitted/training.ini"

typedef enum { TABLE_EARLIER, TABLE_RECENT, TABLE_COUNT } RunTable;

extern const char *const run_table_paths[TABLE_COUNT];

/* The few constants that ship, and must serve runs unlike any here. */
extern const RunFitPlan run_fit_of_presets;

/* The runs of both tables, in their order. */
typedef struct {
    Table *tables[TABLE_COUNT];
    GPtrArray *runs; /* of Run */
} PublishedRuns;

void published_runs_free(PublishedRuns *published);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PublishedRuns, published_runs_free)

/* Not yet predicted: with the constants that smaller measurements decide, and the starting values
 * of all others. */
PublishedRuns *published_runs_unfitted(void);

/* Predicted with the constants that ship. */
PublishedRuns *published_runs_predicted(void);

/* Each predicted by a fit that saw no run of its suite. */
PublishedRuns *published_runs_left_out(void);

RunTable published_run_table(const Run *run);
