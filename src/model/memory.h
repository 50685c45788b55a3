/* What a rank of each stage has allocated at its peak. */
#pragma once

#include "model/stage_peak.h"

typedef struct {
    StageMemory *stages;
    uint32_t fullest;
    double peak_bytes;
    double reserve_bytes; /* what the runtime takes besides: context, NCCL, fragmentation */
    double capacity_bytes;
} Memory;

Memory memory_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                 const Cluster *cluster);
void memory_clear(Memory *memory);

/* The same but faster, without `stages`. */
Memory memory_peak_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Cluster *cluster);

/* It stops at the first stage that exceeds the GPU by more than that. */
Memory memory_peak_up_to(const Training *training, const Blocks *blocks, const StepOptions *step,
                         const Cluster *cluster, double most_excess_bytes);

uint64_t memory_whole_peak_bytes(const Memory *memory);

/* At or below 0 where the job fits. */
static inline double memory_excess_bytes(const Memory *memory)
{
    return memory->peak_bytes + memory->reserve_bytes - memory->capacity_bytes;
}
