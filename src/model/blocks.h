/* A block for each piece of a model. */
#pragma once

#include "comm/comm.h"
#include "model/block.h"
#include "model/piece.h"

typedef struct {
    uint32_t count;
    uint32_t copies[MOST_PIECES]; /* in the model; where it is 0, the block has no rows */
    Block of[];
} Blocks;

/* They depend on neither the stages' chunks nor the schedule. The caller frees them. */
Blocks *blocks_new(const Training *training, const Comm *comm);
