/* The ops of a stage's routines: a pass with its messages, and what comes before and after them. */
#pragma once

#include "engine/engine.h"
#include "step/row_ops.h"

/* Which pass of which micro-batch a routine is for. */
typedef struct {
    PassKind kind;
    uint32_t chunk;
    uint32_t variant;
    bool is_first;
    bool is_last;
} PassRole;

/* Whether being first or last makes a pass differ from the others of its variant. */
bool pass_ops_differ(const RowOps *ops, PassRole role);

void pass_ops_emit(const RowOps *ops, PassRole role);

/* Before the first pass; after the last; and from the barrier on. */
void pass_ops_emit_opening(const RowOps *ops);
void pass_ops_emit_closing(const RowOps *ops);
void pass_ops_emit_optimizer(const RowOps *ops);

/* A lane has a channel into each position, for each direction. */
static inline uint32_t lane_channel_count(const Workload *workload)
{
    return workload_position_count(workload) * PASS_DIRECTIONS;
}

/* Fills in those channels, of all lanes', that lead to the emitter's stage. */
void pass_ops_describe_channels(const RowOps *ops, Channel *channels);
