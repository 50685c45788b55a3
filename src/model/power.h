/* A GPU's power limit holds on average, so kernels that draw less leave power to the others. */
#pragma once

#include "model/operators.h"

/* The `sustained_clock` that holds while these operators run in turn. */
double power_mixed_clock(const Operators *ops, const Kernels *kernels);
