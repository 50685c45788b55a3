/* Which operators of a layer run again going backward, and so what need not be kept. */
#pragma once

#include "model/operators.h"

typedef struct {
    bool is_full;
    bool by_policy;   /* PyTorch's selective kind: it keeps attention and every other product */
    unsigned modules; /* Megatron's selective kind, a bit for each Module */
    bool stops_early; /* once it has all that the backward pass needs: before the last row */
} Replay;

/* What the recipe asks of a layer. */
Replay replay_of(const Training *training);

/* The share of an operator's forward work that runs again. */
double replay_share(Replay replay, const Operator *op);

/* Whether a kept tensor stays from the forward pass on.  */
bool replay_holds(Replay replay, const Operator *kept);
