/* Between warm-up and cool-down, a stage takes the same passes round after round. */
#pragma once

#include "step/options.h"
#include "workload/workload.h"

typedef struct {
    uint32_t micro_batches; /* of a round */
    uint32_t passes;        /* of a round, on each stage; 0 where the schedule has no rounds */
    Span alike;             /* micro-batches that have the same ops */
} Rounds;

Rounds rounds_of(const Workload *workload, const StepOptions *options);

/* How many whole rounds lie ahead whose passes are all of micro-batches that are alike. */
uint32_t rounds_left(const Rounds *rounds, const PassCursor *cursor);

/* Moves on by no more rounds than are left. */
void rounds_skip(const Rounds *rounds, PassCursor *cursor, uint32_t count);
