/* The least that a block's passes take: what step/row_ops.c makes of its rows, if nothing else is
 * in flight. */
#pragma once

#include "model/block.h"
#include "step/emitter.h"
#include "step/options.h"

typedef struct {
    double forward_ns;
    double backward_ns;
    double compute_ns; /* of both, unslowed */
    double blocked_ns; /* of both, spent on collectives with no compute beside them */
} BlockTimes;

/* Of a collective, or of several in a row. */
typedef struct {
    double all_ns;
    double work_ns; /* without the latency, which slows no compute */
} Transfer;

BlockTimes block_times_of(const Block *block, Emitter *emitter, const StepOptions *options);
