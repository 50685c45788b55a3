/* Rules that put layers into chunks, for settings that must wait for the model's count of layers.
 */
#pragma once

#include "job/spec.h"
#include "launch/stated_job.h"

/* How many layers the embedding and the head each count as. */
typedef struct {
    uint32_t first;
    uint32_t last;
} EndPlaces;

/* The layers of each of `positions` chunks that share the places evenly, the earlier ones taking
 * what is over, as --layer-split takes them. NULL where an end does not fit its chunk, or a chunk
 * is left without a place. The caller frees it. */
char *placement_split(uint32_t layers, EndPlaces ends, uint32_t positions);

/* What stands for every Nth layer, as --recompute-layers: those of a chunk, at least 1. */
uint32_t placement_recomputed_layers(uint32_t layers, uint32_t positions, uint32_t every);

/* Gives the spec what follows from such keys of a stated job, unless flags have set it. `typed` has
 * their names. */
bool placement_apply(const StatedJob *job, GHashTable *typed, uint32_t layers, JobSpec *spec,
                     GError **error);
