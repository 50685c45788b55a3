/* For a sweep whose GPUs and batch do not go together: the nearest that do. */
#pragma once

#include "sweep/survey.h"

/* `survey` is of the whole sweep, and has no feasible layout. Each count that is named has one that
 * runs and fits. NULL where that is not what is wrong, or none is found. The caller frees it. */
char *nearby_advice(const SurveyPlan *plan, const Survey *survey);
