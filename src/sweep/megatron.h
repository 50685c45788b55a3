/* A layout as Megatron-LM takes it. */
#pragma once

#include "sweep/layouts.h"

/* Why Megatron would refuse a settled job, or its arguments cannot state it; or NULL. */
const char *megatron_objection(const JobPlan *plan);

/* A bit for each axis of the search that has a part in a refusal. */
unsigned megatron_blamed_axes(const JobPlan *plan);

/* Every argument that is not Megatron's own default, quoted for a shell. The caller frees it. */
char *megatron_arguments(const JobPlan *plan);

/* What the environment must hold, as NAME=VALUE; NULL for nothing. */
const char *megatron_environment(const JobPlan *plan);
