/* How tokens travel to the ranks of their experts, and back. */
#pragma once

#include "model/operators.h"

/* A token's experts lie in at most `chosen` of `groups` consecutive blocks; 0 for anywhere. */
typedef struct {
    uint32_t groups;
    uint32_t chosen;
} GroupLimit;

/* The rows that a rank's permutation reads, for each of its own tokens. */
double dispatch_unsorted_copies(const Training *training, GroupLimit limit);

/* Adds the exchange to the last row, for tokens that have `values` in all before they are routed.
 * It goes towards the experts in `to_experts`, and back in the other direction. */
void dispatch_exchange(Operators *ops, double values, Phase to_experts, GroupLimit limit);
