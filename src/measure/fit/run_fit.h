/*
 * Fits the constants of GPUs and stacks to measured runs. A simulation is too slow for the inner
 * loop of a fit, so the fit works on each run's slopes, which are then measured anew.
 */
#pragma once

#include "measure/compare/runs.h"
#include "measure/fit/fit.h"

typedef struct RunFit RunFit;

typedef struct {
    FitConstant fit;
    const char *sharers[STACK_COUNT]; /* other stacks, whose same key has the same value */
    bool (*is_for)(const Gpu *gpu);   /* NULL for all */
} RunConstant;

typedef struct {
    const RunConstant *constants; /* up to one with no key */
    double pull;                  /* this and the next are a FitProblem's */
    double least_gain;
    bool (*is_doubtful)(const Run *run); /* and so weighs as one of low trust; may be NULL */
} RunFitPlan;

/* For a user's own runs, whose constants need not serve any others. */
extern const RunFitPlan run_fit_of_site;

/* The same, once a trace has settled the kernels: only the waits between them. */
extern const RunFitPlan run_fit_of_waits;

/* The runs' clusters hold the values that the fit is pulled towards. */
RunFit *run_fit_new(const GPtrArray *runs, const RunFitPlan *plan);
void run_fit_free(RunFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFit, run_fit_free)

/* Leaves the fitted values in the runs' clusters, and returns them as FittedValue. It may be called
 * again with `left_out`, a suite that then counts for nothing. */
GArray *run_fit_solve(RunFit *fit, const char *left_out, Progress *progress, GError **error);

/* The same for all the runs, and checks the fit on the last slopes. */
GArray *run_fit_solve_checked(RunFit *fit, FitCheck *check, Progress *progress, GError **error);
