/* A workload as the engine takes it: a routine for each kind of pass, and their order. The engine's
 * rank for a stage of a lane is lane x stages + stage. */
#pragma once

#include "comm/comm.h"
#include "engine/engine.h"
#include "step/lanes.h"
#include "step/options.h"

typedef struct Program Program;

typedef enum {
    PART_OF_OPENING, /* parameter gathers, and rows that come before the first pass */
    PART_OF_PASSES,
    PART_OF_CLOSING, /* gradient reductions, up to the barrier */
    PART_OF_OPTIMIZER,
} StepPart;

/* What a rank does in one routine. */
typedef struct {
    StepPart part;
    uint32_t pass_count; /* 2 where a forward and a backward pass run together */
    Pass passes[2];
} Turn;

/* It borrows `workload` and `options`, which must be settled. Its errors have no place. */
Program *program_new(const Workload *workload, const Comm *comm, const StepOptions *options,
                     Notes *notes, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Runs it, once. With `tells_every_op` the observer, which may be NULL, hears all events, and that
 * takes longer. The outcome belongs to the program. */
const EngineOutcome *program_run(Program *program, const Observer *observer, bool tells_every_op,
                                 Progress *progress, GError **error);

const Lanes *program_lanes(const Program *program);

/* Where a rank's accounts start (see emitter.h); for one past the last rank, their count. */
uint32_t program_first_account(const Program *program, uint32_t rank);

/* The account for the waits for a transfer's message. */
uint32_t program_receiver_account(const Program *program, const Op *transfer);

/* While it runs: the routine that a rank is in. */
const Turn *program_turn(const Program *program, uint32_t rank);
