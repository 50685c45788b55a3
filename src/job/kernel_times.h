/* A simulated job's compute as a profiler would see it: kernels of each class, and two waits. */
#pragma once

#include "job/outcome.h"

/* The parts of compute. The first are the classes of kernels, on a GPU of typical speed. */
enum {
    COMPUTE_SLOWEST_RANK = KERNEL_CLASS_COUNT, /* that GPU waits for it, inside collectives */
    COMPUTE_HOST,                              /* launches, and the step's fixed overhead */
    COMPUTE_PART_COUNT,
};

/* How the compute of a line divides in each phase. The shares add up to 1. */
typedef struct {
    double shares[PHASE_COUNT][COMPUTE_PART_COUNT];
    double alone_ns[PHASE_COUNT]; /* over a step, with no traffic beside it */
} LineParts;

/* For each line of the stage's result, in an array that the caller frees. A workload file does not
 * say what its rows compute, so all of that is KERNEL_OTHER. */
LineParts *line_parts_new(const JobOutcome *outcome, uint32_t stage);

/* Over a step. */
typedef struct {
    double part_ns[COMPUTE_PART_COUNT];   /* these add up to the stage's compute */
    double slowed_ns[KERNEL_CLASS_COUNT]; /* what traffic beside them, or a slow GPU, adds */
} KernelTimes;

KernelTimes kernel_times_of_stage(const JobOutcome *outcome, uint32_t stage);
