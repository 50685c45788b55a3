/* Where the chunks of a model sit. A position is a chunk's place in the model, from 0 to stages x
 * chunks - 1. Chunks go round the stages; folded, every second round runs back, as in a V. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t stages;
    bool is_folded;
} Placement;

static inline uint32_t placement_position(Placement placement, uint32_t stage, uint32_t chunk)
{
    bool runs_back = placement.is_folded && chunk % 2 == 1;
    return chunk * placement.stages + (runs_back ? placement.stages - 1 - stage : stage);
}

static inline uint32_t placement_stage_at(Placement placement, uint32_t position)
{
    uint32_t offset = position % placement.stages;
    bool runs_back = placement.is_folded && position / placement.stages % 2 == 1;
    return runs_back ? placement.stages - 1 - offset : offset;
}
