/* A block's rows, from its operators: their times, their replay, and the wait for the host. */
#pragma once

#include "comm/comm.h"
#include "model/block.h"
#include "model/recompute.h"

void block_add_rows(Block *block, const Operators *ops, Replay replay, const Comm *comm);
