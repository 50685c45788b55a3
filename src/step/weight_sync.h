/*
 * A stage's parameter all-gathers and gradient reductions. With `dp` overlap they go in buckets,
 * during the first forward and the last backward pass; without it, whole, before and after.
 * Where a workload shards them, they go in buckets in every pass, and then `dp` overlap decides
 * only whether compute waits. An offloaded bucket comes from the host before it is gathered; after
 * its reduction may follow one over the replicas, and a copy to the host.
 */
#pragma once

#include "step/emitter.h"

typedef struct WeightSync WeightSync;

/* For the stage that the emitter is at. */
WeightSync *weight_sync_new(Emitter *emitter, bool overlaps);
void weight_sync_free(WeightSync *sync);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeightSync, weight_sync_free)

/* Whether this collective of a row is run here, and so not with the row's other work. */
bool weight_sync_owns(const Row *row, Phase phase);

/* Of uint64_t: the pieces that buckets would cut such a collective into, on the emitter's stage. */
GArray *weight_sync_bucket_bytes(Emitter *emitter, const Row *row, Phase phase);

/* Whether the first forward, or the last backward, pass differs from the others. */
bool weight_sync_gathers_in_buckets(const WeightSync *sync);
bool weight_sync_reduces_in_buckets(const WeightSync *sync);

/* At the step's start. It must be written before any wait for it. */
void weight_sync_emit_gathers(WeightSync *sync);

/* Round the work of a row of `chunk`, in the passes that move weights, in the order of running. */
void weight_sync_before_forward(WeightSync *sync, Span chunk, uint32_t row_index);
void weight_sync_before_backward(WeightSync *sync, Span chunk, uint32_t row_index);
void weight_sync_after_backward(WeightSync *sync, Span chunk, uint32_t row_index,
                                bool is_last_pass);

/* After the last pass: the reductions that did not go in buckets. */
void weight_sync_emit_reductions(WeightSync *sync);
