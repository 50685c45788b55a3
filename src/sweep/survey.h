/* The first pass of a sweep: drops what cannot run or does not fit, and bounds the rest. */
#pragma once

#include "sweep/candidates.h"

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Adds scenario `index` to `survey`, which starts zeroed and takes the scenarios in their order. */
bool survey_take(const SurveyPlan *plan, uint32_t index, Survey *survey, GError **error);

/* Whether any layout of `job` runs and fits that has the axes of `choice` before `from`. True also
 * where it is stopped. */
bool survey_finds_fit(const SurveyPlan *whole_plan, const JobInputs *job, Choice choice, int from);

/* The fewest GPUs, above those of scenario `index`, at which one of its layouts fits; 0 where none
 * is found.
 */
uint32_t survey_fewest_gpus(const SurveyPlan *plan, uint32_t index);
