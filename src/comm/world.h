/* The group of all the GPUs that the flags ask for, which is what nccl-tests runs on. */
#pragma once

#include "comm/wiring.h"

/* Where the flags give no count of GPUs or nodes, it takes one node. */
bool world_shape(const Allocation *allocation, Wiring *wiring, GroupShape *shape, GError **error);
