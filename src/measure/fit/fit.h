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
} FittedValue;

/* Of FittedValue. NULL only when asked to stop. */
GArray *fit_solve(const FitProblem *problem, Progress *progress, GError **error);
