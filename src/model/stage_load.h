/* What a stage, or one of its chunks, holds of the model. */
#pragma once

#include "model/block.h"

typedef struct {
    uint32_t blocks[BLOCK_COUNT]; /* how many of each */
    double weights[WEIGHTS_COUNT];
    double held_bytes; /* for one micro-batch */
} Load;

/* By position, in an array that the caller frees. */
Load *loads_of_positions(const Training *training, const Blocks *blocks);

Load load_of_stage(const Training *training, const Load *positions, uint32_t stage);

/* The parameters of a block. A tied head has none of its own where the embedding is on its rank. */
double block_weights(const Training *training, const Blocks *blocks, BlockKind kind, WeightSet set);

/* The parameters that one rank's optimizer updates. */
double load_optimized_weights(const Training *training, const Load *stage);
