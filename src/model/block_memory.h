/* A block's weights and activations, from its operators. */
#pragma once

#include "model/block.h"
#include "model/recompute.h"

/* `offload` has a bit for each Offload. */
void block_add_memory(Block *block, const Operators *ops, Replay replay, int offload);
