/* The ops of rows going forward and backward: this is where overlap is derived. */
#pragma once

#include "step/options.h"
#include "step/weight_sync.h"

typedef struct {
    Emitter *emitter;
    const StepOptions *options;
    const Stage *stage;
    WeightSync *sync;
} RowOps;

/* With `awaits_weights`, each bucket's first row waits for its parameters. */
void row_ops_forward(const RowOps *ops, Span rows, bool awaits_weights);

/* Last row first. With `reduces_gradients`, each bucket leaves after its first row. */
void row_ops_backward(const RowOps *ops, Span rows, bool reduces_gradients);
