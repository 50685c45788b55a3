/* What a language model has round its layers. See Piece. */
#pragma once

#include "model/operators.h"

void ends_list_embedding(Operators *ops);
void ends_list_head(Operators *ops);
void ends_list_mtp_table(Operators *ops);
void ends_list_mtp_join(Operators *ops);
void ends_list_mtp_head(Operators *ops);
