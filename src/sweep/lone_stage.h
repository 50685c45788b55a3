/* The least that a stage's passes take: the longest path through their real ops, where every
 * message is there in time, and each pass starts with nothing in flight. */
#pragma once

#include "step/emitter.h"
#include "step/options.h"

/* From the start of its first pass until its last one has sent its message, or has ended. */
double lone_stage_ns(const Workload *workload, const Comm *comm, const StepOptions *options,
                     uint32_t stage);
