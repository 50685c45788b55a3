#include "workload/kernel_class.h"

const char *const kernel_class_names[KERNEL_CLASS_COUNT] = {
    "gemm", "experts", "attention", "pointwise", "optimizer", "copy", "other"};
