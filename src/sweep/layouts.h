/* The layouts of a model that a sweep looks at. */
#pragma once

#include "job/plan.h"
#include "sweep/choice.h"
#include "sweep/spec.h"

/* The values that the user gave. */
typedef struct {
    GArray *listed[AXIS_COUNT]; /* of uint32_t; NULL where the axis is open */
    /* A launch file shows that its job can split this way, even if its stack usually cannot. */
    bool is_proven[AXIS_COUNT];
} LayoutLists;

/* Whether a flag is searched unless it is given. */
bool layouts_searches(const char *name);

/* Whether its values make layouts of one job. Those of any other flag make a job each. */
bool layouts_has_axis(const char *name);

/* Whether a sweep leaves a launch file's value of that flag behind, with the file's layout. */
bool layouts_replaces(const char *name);

void layout_lists_init(LayoutLists *lists, const SweepSpec *spec);
void layout_lists_clear(LayoutLists *lists);

typedef bool ChoiceFunc(void *context, const Choice *choice);

/* Calls `visit` with each way to set the axes from `from` up to `to`, until it is false. */
bool layouts_walk(const LayoutLists *lists, const JobInputs *job, Choice choice, int from, int to,
                  ChoiceFunc *visit, void *context);

/* Makes the spec of one layout. */
void layouts_apply(const Choice *choice, const JobInputs *job, JobSpec *spec);

/* Whether its plan came out as that of another choice. */
bool layouts_is_twin(const Choice *choice, const JobPlan *plan);

/* Appends a plan's layout as arguments of `run`. */
void layouts_add_flags(const Choice *choice, const JobPlan *plan, GPtrArray *flags);

/* Each flag of a plan's layout that acts, with a value that says it whatever the default is. */
Ini *layouts_spell_out(const JobPlan *plan);

/* Appends one of those as arguments of `run`. */
void layouts_add_spelled(const IniEntry *flag, GPtrArray *flags);
