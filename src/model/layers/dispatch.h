/* How tokens travel to the ranks of their experts, and back. */
#pragma once

#include "model/operators.h"

/* A token's experts lie in at most `chosen` of `groups` consecutive blocks; 0 for anywhere. */
typedef struct {
    uint32_t groups;
    uint32_t chosen;
} GroupLimit;

/* Whether the library sorts tokens by expert on the way. */
bool dispatch_is_fused(const Operators *ops);

/* Adds the exchange of `values` to the last row. It goes towards the experts in `to_experts`, and
 * the other way in the other direction. */
void dispatch_exchange(Operators *ops, double values, Phase to_experts, GroupLimit limit);
