/* Runs ranks against one clock, in whole nanoseconds. The same job always gives the same result. */
#pragma once

#include "base/progress.h"
#include "engine/job.h"

/* Fails when asked to stop, and past the limit on simulated time. */
bool engine_run(const EngineJob *job, Progress *progress, EngineOutcome *outcome, GError **error);

/* The error for a step that is longer than the limit. Always false. */
bool engine_fail_as_too_long(GError **error);
