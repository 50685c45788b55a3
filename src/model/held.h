/* The most activations that a schedule keeps on a stage. */
#pragma once

#include "model/stage_load.h"
#include "step/options.h"

/* Of the passes that are between their forward and their backward work. */
typedef struct {
    double bytes;
    double offloaded_bytes;
    double logit_bytes;
} Held;

Held held_at_most(const Training *training, const Chunk *chunks, const StepOptions *step,
                  uint32_t stage);
