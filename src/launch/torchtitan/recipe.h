/* torchtitan's types, checkpointing, compilation and optimizer. */
#pragma once

#include "launch/translation.h"

/* The layout has been stated. */
void titan_describe_recipe(Translation *from, bool has_experts);
