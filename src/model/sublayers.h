/* The parts of a transformer as operators, with the activations that each saves. */
#pragma once

#include "model/operators.h"

void sublayer_attention(Operators *ops);
void sublayer_dense_mlp(Operators *ops);
void sublayer_experts(Operators *ops);
void sublayer_embedding(Operators *ops);
void sublayer_head(Operators *ops);

/* What they share. */
void sublayer_norm(Operators *ops);
void sublayer_residual(Operators *ops);

/* The bytes saved for each value that goes into a matrix product: 1 once it is cast to fp8. */
double sublayer_input_bytes(const Operators *ops);
