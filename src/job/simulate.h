/* From a plan to its outcome. */
#pragma once

#include "job/outcome.h"

/* `progress` and `notes` may be NULL. */
JobOutcome *job_simulate(const JobPlan *plan, Progress *progress, Notes *notes, GError **error);
