/* The kinds of work that a GPU's kernels are sorted into, in a trace and in a prediction alike. */
#pragma once

typedef enum {
    KERNEL_GEMM,
    KERNEL_EXPERTS,
    KERNEL_ATTENTION,
    KERNEL_POINTWISE,
    KERNEL_OPTIMIZER,
    KERNEL_COPY,
    KERNEL_OTHER,
    KERNEL_CLASS_COUNT,
} KernelClass;

extern const char *const kernel_class_names[KERNEL_CLASS_COUNT];
