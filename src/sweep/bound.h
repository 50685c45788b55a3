/* Times that a model's simulated step cannot be below, at a small part of its cost. */
#pragma once

#include "sweep/positions.h"

/* From each stage's work, and the way there and back. Its cost does not grow with the batch. */
int64_t bound_by_stages(Bounder *bounder, const JobPlan *plan);

/* Closer: the longest path through all the passes, where nothing slows anything else; or through
 * the ops of the busiest stage, where passes are paired or split. */
int64_t bound_by_passes(Bounder *bounder, const JobPlan *plan);
