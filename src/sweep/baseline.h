/* A launch file's own layout, beside those that a sweep finds. */
#pragma once

#include "sweep/outcome.h"

/* The launcher that the files are for, if it can write their own job; else NULL. */
const Launcher *baseline_launcher(const Scenarios *scenarios);

/* Adds to the flags of a layout those that must override the files for `run` to give `plan`. */
void baseline_add_overrides(const Scenarios *scenarios, const JobPlan *plan, GPtrArray *flags);

/* Simulates the files' layout in the job of the outcome's winner, whose plan is `best`, and says
 * what to change. Without a winner, `best` is NULL, and the job is the first. */
void baseline_compare(const Scenarios *scenarios, const JobPlan *best, Notes *notes,
                      SweepOutcome *outcome);

/* Simulates the files' layout in scenario `index`. NULL where it cannot run there. */
Entry *baseline_of(const Scenarios *scenarios, uint32_t index, RankBy rank_by, GError **error);
