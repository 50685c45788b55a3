/* Judges a survey's layouts, a family at a time: those that have the same blocks. */
#pragma once

#include "sweep/bound.h"
#include "sweep/candidates.h"
#include "sweep/ladder.h"

/* The blocks that one way to save memory gives a family of layouts, and their times. */
typedef struct {
    Choice choice; /* any that has them */
    BlockCache blocks;
    Bounder *bounder;
    uint64_t bounder_builds; /* of the blocks, when it took them */
} Shelf;

typedef struct {
    const SurveyPlan *plan;
    const JobInputs *job;
    Candidate candidate; /* the one at hand */
    uint64_t family;     /* counts the sets of layouts that share their shelves */
    Survey *survey;
    bool stops_at_fit;
    bool has_fit;
    Ladder ladder;
    Shelf shelves[LADDER_MOST_RUNGS];
    uint32_t shelf_count;
    Choice shelved; /* the last family, with `ep` overlap, since blocks serve with and without */
} Surveyor;

void surveyor_clear(Surveyor *surveyor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surveyor, surveyor_clear)

/* A ChoiceFunc for a Surveyor. `choice` is set up to AXIS_AFTER_BLOCKS. */
bool surveyor_visit_family(void *context, const Choice *choice);

/* Whether they agree on the axes before `end`, but for their count of stages. */
bool choices_agree_before(int end, const Choice *a, const Choice *b);
