/* Describes a rank, and sets one up again from a description. */
#pragma once

#include "engine/rank.h"
#include "engine/state.h"

uint32_t rank_transfers_in_flight(const Rank *rank);

/* Adds them to a state, with times counted from `now_ns`. */
void rank_describe_transfers(const Rank *rank, int64_t now_ns, State *state);

void rank_drop_transfers(Rank *rank);

/* Puts described ones in their place, with times counted from the rank's clock. None may meet. */
void rank_restore_transfers(Rank *rank, const StateWord *words);

/* Adds to a state all that decides how the rank goes on, with times counted from `now_ns`. */
void rank_describe(const Rank *rank, int64_t now_ns, State *state);
