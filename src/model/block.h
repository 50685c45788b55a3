/* One piece of a model on one rank, for one micro-batch: its rows, weights and activations. */
#pragma once

#include "workload/workload.h"

enum { BLOCK_ROWS = 48 };

typedef struct {
    uint32_t piece;
    /* Parameters on this rank, before any ZeRO sharding. */
    double weights[WEIGHTS_COUNT];
    double trainable[WEIGHTS_COUNT];
    double table_weights;  /* of those, the embedding's or the head's, which another may lend it */
    double matrix_weights; /* those of one of each of its trainable matrices */
    double held_bytes;     /* activations, from its forward to its backward pass */
    double working_bytes;  /* more, while its backward pass runs */
    double logit_bytes;
    double time_ns; /* of both passes, with what their own collectives expose */
    uint32_t row_count;
    Row rows[BLOCK_ROWS];
} Block;
