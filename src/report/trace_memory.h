/*
 * A model's memory over the step. What a forward pass keeps counts from its start until the end of
 * the pass that frees it. The rest of a stage's peak counts throughout, so the highest value is it.
 */
#pragma once

#include "job/outcome.h"
#include "report/trace_events.h"

typedef struct TraceMemory TraceMemory;

TraceMemory *trace_memory_new(const JobOutcome *outcome);
void trace_memory_free(TraceMemory *memory);

/* Adds the changes that a SLICE_TURN makes. A stage's turns must come in order. */
void trace_memory_add_turn(TraceMemory *memory, const Slice *slice, TraceBatch *batch);
