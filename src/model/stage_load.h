/* What each chunk, and each stage, holds of the model. */
#pragma once

#include "model/blocks.h"

/* Copies of a block, one after another. */
typedef struct {
    const Block *block;
    uint32_t copies;
    Weights weights[WEIGHTS_COUNT]; /* of one copy, less a table that another block lends it */
} Stretch;

typedef struct {
    Weights weights[WEIGHTS_COUNT];
    double held_bytes;      /* for one micro-batch */
    double offloaded_bytes; /* likewise */
    double logit_bytes;     /* likewise */
    double orthogonalise_ns;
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

static inline Weights weights_of_both(const Weights weights[WEIGHTS_COUNT])
{
    Weights sum = weights[WEIGHTS_DENSE];
    weights_add(&sum, &weights[WEIGHTS_EXPERT], 1);
    return sum;
}
