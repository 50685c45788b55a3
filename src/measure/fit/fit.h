/*
 * Fits constants of clusters to measurements, with cminpack. The loss is the error's size, not its
 * square, so that outliers cannot steer it, and each constant is pulled towards where it started.
 */
#pragma once

#include "base/progress.h"
#include "measure/fit/fit_problem.h"

typedef struct {
    char family[LABEL_BYTES]; /* "" where all share it */
    const char *key;
    double before;
    double after; /* the same where the measurements cannot decide it */
    bool has_moved;
    bool is_at_bound;
} FittedValue;

/* To the digits that a fitted value keeps. */
double fit_round(double value);

/* Of FittedValue. NULL only when asked to stop. */
GArray *fit_solve(const FitProblem *problem, Progress *progress, GError **error);

enum { LEAST_CHECKED_OBSERVATIONS = 6 };

/* The mean absolute errors of the same observations. Not finite where they are too few. */
typedef struct {
    uint32_t count;
    double start_error;    /* by the values that the fit starts from */
    double left_out_error; /* each by a fit that did not see it */
} FitCheck;

/* Fits three times, each without a third of the observations. The sites end as they were. */
bool fit_check(const FitProblem *problem, Progress *progress, FitCheck *check, GError **error);
