/* Times that a model's simulated step cannot be below, at a small part of its cost. */
#pragma once

#include "job/plan.h"
#include "model/block.h"
#include "model/blocks.h"

/* Prices of collectives, and times of blocks, that layouts share. */
typedef struct Bounder Bounder;

Bounder *bounder_new(void);
void bounder_free(Bounder *bounder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bounder, bounder_free)

/* Must come before the bounds, and again whenever the blocks change. */
void bounder_take_blocks(Bounder *bounder, const JobPlan *plan, const Blocks *blocks);

/* From each stage's work, and the way there and back. Its cost does not grow with the batch. */
int64_t bound_by_stages(Bounder *bounder, const JobPlan *plan);

/* Closer: the longest path through all the passes, where nothing slows anything else. */
int64_t bound_by_passes(Bounder *bounder, const JobPlan *plan);
