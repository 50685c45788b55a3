/* What each chunk, and each stage, holds of the model. */
#pragma once

#include "model/blocks.h"

/* Copies of a block, one after another. */
typedef struct {
    const Block *block;
    uint32_t copies;
    /* Of one copy, less a table that another block on its rank lends it. */
    double weights[WEIGHTS_COUNT];
    double trainable[WEIGHTS_COUNT];
} Stretch;

typedef struct {
    double weights[WEIGHTS_COUNT];
    double trainable[WEIGHTS_COUNT];
    double held_bytes;  /* for one micro-batch */
    double logit_bytes; /* likewise */
} Load;

typedef struct {
    const Stretch *first;
    const Stretch *layers; /* past what comes before the model's first layer */
    const Stretch *after_layers;
    const Stretch *end;
    Load load;
} Chunk;

/* By position, in an array that the caller frees. It holds their stretches too. */
Chunk *chunks_new(const Training *training, const Blocks *blocks);

bool chunks_are_alike(const Chunk *a, const Chunk *b);

Load load_of_stage(const Training *training, const Chunk *chunks, uint32_t stage);

/* The table that the first and the last stage both hold, and must keep equal; 0 for none. */
double load_mirrored_weights(const Training *training, const Blocks *blocks);

/* The parameters that one rank's optimizer updates. */
double load_optimized_weights(const Training *training, const Load *stage);

static inline double weights_in_all(const double weights[WEIGHTS_COUNT])
{
    return weights[WEIGHTS_DENSE] + weights[WEIGHTS_EXPERT];
}
