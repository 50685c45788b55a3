/* The presets for a GPU as its driver names it, such as NVIDIA A100-SXM4-80GB. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *gpu;     /* NULL for one that has no preset */
    const char *cluster; /* its usual one */
    bool is_foreign;     /* that cluster has another GPU */
} NamedGpu;

NamedGpu named_gpu_find(const char *driver_name);
