/* The moment of a step at which a rank of one stage has the most allocated. */
#pragma once

#include "model/stage_load.h"
#include "step/options.h"

typedef enum {
    MEMORY_WEIGHTS,
    MEMORY_GRADIENTS,
    MEMORY_OPTIMIZER,
    MEMORY_ACTIVATIONS,
    MEMORY_LOGITS,
    MEMORY_BUFFERS,
    MEMORY_KIND_COUNT,
} MemoryKind;

extern const char *const memory_kind_names[MEMORY_KIND_COUNT];

typedef struct {
    double bytes[MEMORY_KIND_COUNT];
    double total_bytes;
    double host_bytes; /* what --offload keeps there */
} StageMemory;

StageMemory stage_peak(const Training *training, const Stack *stack, const Chunk *chunks,
                       const StepOptions *step, uint32_t stage);
