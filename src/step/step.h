/* Simulates one step: Workload, to the engine, to Result. */
#pragma once

#include "base/progress.h"
#include "comm/comm.h"
#include "step/options.h"
#include "step/result.h"

/* `options` must be settled. `progress` and `notes` may be NULL. Its errors have no place. */
Result *step_simulate(const Workload *workload, const Comm *comm, const StepOptions *options,
                      Progress *progress, Notes *notes, GError **error);
