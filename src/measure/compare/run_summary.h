/* How well a set of runs is predicted. */
#pragma once

#include "measure/compare/runs.h"

/* Figures that have no runs behind them are not finite. */
typedef struct {
    uint32_t runs;
    uint32_t timed_runs;
    double mean_error; /* of the absolute errors, as the next two are */
    double median_error;
    double worst_error;
    double bias;
    double fitting_share;
    uint32_t oom_runs;      /* that ran out of memory */
    uint32_t oom_predicted; /* those of them that are predicted not to fit */
    double fits_agreement;  /* of those and the timed runs, the share whose `fits` is right */
    uint32_t memory_runs;   /* with allocated memory measured */
    double memory_error;
    uint32_t ranked_jobs; /* those with four high-trust layouts or more */
    double ranking_loss;  /* how much slower than the best the layout predicted best really is */
} RunSummary;

typedef bool RunFilter(const Run *run, const void *data);

/* Of the predicted runs that pass `filter`; of all for NULL. */
RunSummary run_summary_of(const GPtrArray *runs, RunFilter *filter, const void *data);

bool run_is_in_suite(const Run *run, const void *suite);
bool run_is_high_trust(const Run *run, const void *unused);

/* The suites' names, in the order in which they first occur. */
GPtrArray *runs_suites(const GPtrArray *runs);

/* The same for runs that differ only in their layout. The caller frees it. */
char *run_job_key(const Run *run);
