/* Whether a fit is worth keeping, and what its user should know of it. */
#pragma once

#include "base/notes.h"
#include "measure/fit/fit.h"

typedef struct {
    const char *unit; /* what was fitted to: "run" or "point" */
    double error_before;
    double error_after;
    FitCheck check;
} FitOutcome;

/* False where the fit does not help; `values`, of FittedValue, are then put back as they started.
 */
bool verdict_keeps_fit(const FitOutcome *outcome, GArray *values, Notes *notes);
