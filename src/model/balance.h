/* Splits the layers so that the stages take about the same time. */
#pragma once

#include "model/blocks.h"

/* Replaces the even `training->split`, and is true, where that shortens the slowest stage. The
 * embedding, the head and the like count too. */
bool balance_split(Training *training, BlockCache *cache, const Comm *comm);
