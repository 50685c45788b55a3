/* What fuzzers do with a model's plan, short of the simulation, which would take their time. */
#pragma once

#include <math.h>

#include "job/plan.h"
#include "model/memory.h"

static inline void check_memory(const JobPlan *plan)
{
    g_autofree Blocks *blocks = blocks_new(&plan->training, job_plan_comm(plan));
    Memory memory =
        memory_of(&plan->training, blocks, &plan->settings.step, job_plan_cluster(plan));
    g_assert(isfinite(memory.peak_bytes));
    memory_clear(&memory);
}
