/* A layout as Megatron-LM takes it. */
#pragma once

#include "sweep/layouts.h"

/* Why Megatron would refuse a settled job, or NULL. `axes` gets a bit for each axis to blame. */
const char *megatron_objection(const JobPlan *plan, unsigned *axes);

/* Every argument that is not Megatron's own default, quoted for a shell. The caller frees it. */
char *megatron_arguments(const JobPlan *plan);

/* What the environment must hold, as NAME=VALUE; NULL for nothing. */
const char *megatron_environment(const JobPlan *plan);
