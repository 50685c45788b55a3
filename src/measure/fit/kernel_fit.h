/* Fits a constant to each class of a trace's kernels. */
#pragma once

#include "measure/compare/run.h"
#include "measure/fit/verdict.h"

/* `traces`, of TraceTimes, are of that run, whose cluster gets the fitted values. Returns them as
 * FittedValue: none, with a note, where the traces cannot be set beside the job. The errors are the
 * classes' own, added up, over the time of all kernels. */
GArray *kernel_fit(Run *run, const GArray *traces, FitOutcome *outcome, Progress *progress,
                   Notes *notes, GError **error);
