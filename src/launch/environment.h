/* The environment variables of a job that change its cost. */
#pragma once

#include "launch/translation.h"

/* Reads those whose keys start with `prefix`. What they force on NCCL is stated, and the rest is
 * not modelled. */
void environment_describe(Translation *from, const char *prefix);
