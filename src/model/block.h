/* One piece of a model on one rank, for one micro-batch: its rows, weights and activations. */
#pragma once

#include "comm/comm.h"
#include "model/training.h"
#include "workload/workload.h"

enum { BLOCK_ROWS = 32 };

typedef struct {
    Row rows[BLOCK_ROWS];
    uint32_t row_count;
    double weights[WEIGHTS_COUNT]; /* parameters on this rank, before any ZeRO sharding */
    double matrix_weights;         /* those of one of each of its matrices */
    double held_bytes;             /* activations, from its forward to its backward pass */
    double working_bytes;          /* more, while its backward pass runs */
} Block;

typedef enum { BLOCK_EMBEDDING, BLOCK_DENSE, BLOCK_EXPERT, BLOCK_HEAD, BLOCK_COUNT } BlockKind;

/* A kind of layer that the model lacks is left empty. */
typedef struct {
    Block of[BLOCK_COUNT];
} Blocks;

void blocks_build(const Training *training, const Comm *comm, Blocks *blocks);
