/* A workload as the engine takes it: a routine for each kind of pass, and their order. */
#pragma once

#include "comm/comm.h"
#include "engine/engine.h"
#include "step/options.h"
#include "workload/workload.h"

typedef struct Program Program;

/* It borrows `workload` and `options`, which must be settled. Its errors have no place. */
Program *program_new(const Workload *workload, const Comm *comm, const StepOptions *options,
                     Notes *notes, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Good for one run, while the program lasts. */
EngineJob program_job(Program *program);

/* Where a stage's accounts start (see emitter.h); for one past the last stage, their count. */
uint32_t program_first_account(const Program *program, uint32_t stage);
