/* The ways to save memory that are tried on one layout. A dearer way cannot win where a cheaper one
 * fits, and none fits where the strongest does not, so most layouts get one or two. */
#pragma once

#include "model/savings.h"
#include "sweep/layouts.h"

/* No layout gets more rungs than this. */
enum { LADDER_MOST_RUNGS = 32 };

typedef enum {
    RUNG_FITS,
    RUNG_TOO_LARGE,
    RUNG_LEFT_OUT, /* for a reason that need not hold on another rung */
    RUNG_CANNOT_RUN,
} RungVerdict;

typedef struct Ladder Ladder;

/* Judges one rung, and gives ladder_learn() its plan. A probe does not become a candidate. */
typedef RungVerdict RungFunc(void *context, const Choice *choice, bool is_probe);

/* All after `context` starts zeroed. It serves the layouts of one family. */
struct Ladder {
    const LayoutLists *lists;
    RungFunc *try_rung;
    void *context;
    bool has_learned;
    bool has_plain_selective;
    uint32_t module_set_count;
    unsigned module_sets[MOST_MODULE_SETS];
    uint32_t loss_chunks;
    uint32_t longest_chunk;
};

void ladder_learn(Ladder *ladder, const JobPlan *plan);

/* `choice` is set up to AXIS_FIRST_SAVING. */
void ladder_climb(Ladder *ladder, Choice choice);
