/* One piece of a model on one rank, for one micro-batch: its rows, weights and activations. */
#pragma once

#include "model/weights.h"
#include "workload/kernel_class.h"

enum { BLOCK_ROWS = 48 };

typedef struct {
    uint32_t piece;
    Weights weights[WEIGHTS_COUNT];
    Weights table;          /* of those, the embedding's or the head's, which another may lend it */
    double matrix_weights;  /* those of one of each of its trainable matrices */
    double held_bytes;      /* activations, from its forward to its backward pass */
    double offloaded_bytes; /* more of those, which wait in the host's memory */
    double working_bytes;   /* more, while its backward pass runs */
    double passing_bytes;   /* gradients that come and go meanwhile */
    double logit_bytes;     /* from the forward to the backward pass */
    double loss_bytes;      /* more, while the loss runs backward */
    double orthogonalise_ns; /* what Muon takes for its matrices, if one rank does them all */
    double time_ns;          /* of both passes, with what their own collectives expose */
    double pace; /* of the slowest rank, whose times the rows have, beside a typical one */
    uint32_t row_count;
    Row rows[BLOCK_ROWS];
    /* Each row's compute by its kernels. A row that has none waits for the host. */
    float class_ns[BLOCK_ROWS][PHASE_COUNT][KERNEL_CLASS_COUNT];
} Block;
