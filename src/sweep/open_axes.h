/* The values worth trying on an axis that the user left open. */
#pragma once

#include "job/plan.h"
#include "sweep/choice.h"

/* Appends those, as uint32_t, that suit the axes of `choice` before it. With `is_proven`, the job
 * can split that way even if its stack usually cannot. */
void open_axis_add_values(const JobInputs *job, const Choice *choice, LayoutAxis axis,
                          bool is_proven, GArray *values);
