/* A block's weights and activations, from its operators. */
#pragma once

#include "model/block.h"
#include "model/recompute.h"

void block_add_memory(Block *block, const Operators *ops, Replay replay);
