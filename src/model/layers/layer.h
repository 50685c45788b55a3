/* A whole layer: its mixer and its MLP, each between a norm and a residual sum. */
#pragma once

#include "model/operators.h"

void layer_list(Operators *ops, Layer layer);
