/* What the network leaves to the groups of one kind, while those of all stages and of the
 * neighbours run the same pattern. Each pattern is solved once, by whichever thread asks first. */
#pragma once

#include "comm/patterns.h"
#include "network/loads.h"

typedef struct {
    double rank_GBps; /* of the stage's slowest flow, over its weight */
    PipeId pipe;      /* that bounds it, of pattern_router() */
    Laid laid;
} Crossing;

Communicator *communicator_new(Siblings siblings);
void communicator_free(Communicator *communicator);

const Siblings *communicator_siblings(const Communicator *communicator);
const Crossing *communicator_crossing(Communicator *communicator, Pattern pattern, uint32_t stage);

/* Adds the flows of a stage and its neighbours to loads of pattern_router(), with `flow_bytes` for
 * a weight of 1. They are routed again, unless the siting kept flows when they were solved. */
void communicator_add_loads(Communicator *communicator, Pattern pattern, uint32_t stage,
                            double flow_bytes, Loads *loads);
