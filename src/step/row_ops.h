/* The ops of rows going forward and backward: this is where overlap is derived. */
#pragma once

#include "step/options.h"
#include "step/weight_sync.h"
#include "step/written_rows.h"

typedef struct {
    Emitter *emitter;
    const StepOptions *options;
    const Stage *stage;
    WeightSync *sync;
    WrittenRows *written; /* may be NULL */
    bool is_last_pass;
} RowOps;

/* With `syncs_weights`, the rows are a chunk, and its buckets of parameters are awaited. */
void row_ops_forward(const RowOps *ops, Span rows, bool syncs_weights);

/* Last row first; `kind` says which gradients. With `syncs_weights`, each bucket of gradients
 * leaves after its first row. */
void row_ops_backward(const RowOps *ops, Span rows, PassKind kind, bool syncs_weights);
