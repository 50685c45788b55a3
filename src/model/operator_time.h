/* The kernels that an operator launches in each phase. */
#pragma once

#include "model/operators.h"
#include "workload/kernel_class.h"

enum { MOST_LAUNCHES = 12 };

typedef struct {
    Phase phase;
    double time_ns;
    double host_calls; /* 0 for a kernel that the host launches as part of another call */
    KernelClass class;
    bool is_product;
} Launch;

typedef struct {
    uint32_t count;
    Launch list[MOST_LAUNCHES];
} Launches;

void operator_launches(const Operator *op, const Training *training, const Kernels *kernels,
                       Launches *launches);
