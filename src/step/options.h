/* How a step is run: its schedule, and the overlap mechanisms that are switched on. */
#pragma once

#include "cluster/layout.h"
#include "step/schedule.h"

typedef enum { OVERLAP_DP, OVERLAP_WG, OVERLAP_PP, OVERLAP_TP, OVERLAP_EP, OVERLAP_COUNT } Overlap;
extern const char *const overlap_names[OVERLAP_COUNT + 1];

typedef struct {
    int schedule;           /* ScheduleId */
    int overlap;            /* a bit for each Overlap */
    bool without_shortcuts; /* see EngineJob */
    int added_overlap;      /* to the default, where `overlap` is unset */
    Pipeline pipeline;      /* once they are settled */
} StepOptions;

extern const Field step_fields[];

/* Fills in what was left open, and checks that the schedule can run the pipeline. Its errors have
 * no place. */
bool step_options_settle(StepOptions *options, const Layout *layout, uint32_t chunks,
                         uint32_t micro_batches, GError **error);

/* This may be asked before they are settled. */
static inline bool step_is_folded(const StepOptions *options)
{
    return options->schedule != CHOICE_UNSET && schedules[options->schedule]->is_folded;
}

static inline bool step_overlaps(const StepOptions *options, Overlap mechanism)
{
    return options->overlap & 1 << mechanism;
}
