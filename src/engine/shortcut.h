/*
 * Shortcuts through a routine that runs many times. Between two points at which a rank has nothing
 * in flight, and with no op in between that concerns another rank, the same ops always take the
 * same time. So they are simulated once, and later visits jump, with the very same result.
 */
#pragma once

#include "engine/rank.h"

/* One for each op of a routine. */
typedef struct {
    uint32_t skipped_ops; /* 0 where no shortcut starts */
    int64_t duration_ns;
    int64_t taken;
} Shortcut;

/* `scratch` is a quiet rank to simulate on. The caller frees the result. */
Shortcut *shortcuts_find(Rank *scratch, const Op *ops, uint32_t op_count);

/* What local ops take from a quiet start, with no tallies. Past the limit on time, it stops. */
int64_t shortcut_time_ns(Rank *scratch, const Op *ops, uint32_t op_count);

/* Adds to the tallies of `scratch` what the jumps that were taken left out. */
void shortcuts_settle(Rank *scratch, const Op *ops, uint32_t op_count, const Shortcut *shortcuts);
