/* Generations of training software, and the constants that tell them apart. */
#pragma once

#include "base/field.h"

typedef enum {
    STACK_MEGATRON_CORE,
    STACK_MEGATRON_LEGACY,
    STACK_TORCH_EAGER,
    STACK_TORCH_COMPILE,
    STACK_COUNT,
} StackId;

extern const char *const stack_names[STACK_COUNT + 1];

typedef struct {
    double launch_us;
    double step_overhead_ms;
    double memory_passes;
    double attention_share;
    double score_bytes;
    double logit_bytes;
    double optimizer_bytes;
    double fp8_cast_bytes;
    double tp_hidden_share;

    double collective_wait_us;
} Stack;

/* Keys of a cluster file, of the form STACK.KEY. */
extern const Field stack_fields[];

static inline bool stack_is_megatron(int stack)
{
    return stack == STACK_MEGATRON_CORE || stack == STACK_MEGATRON_LEGACY;
}
