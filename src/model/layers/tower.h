/* A vision tower: an encoder of the patches behind a micro-batch's image tokens. See Piece. */
#pragma once

#include "model/operators.h"

void tower_list_patches(Operators *ops);
void tower_list_layer(Operators *ops);
void tower_list_window_layer(Operators *ops);
void tower_list_merger(Operators *ops);
