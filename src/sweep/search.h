/* A whole sweep: simulates the feasible layouts in the order of their bounds, while they can
 * matter. */
#pragma once

#include "sweep/outcome.h"

typedef struct {
    uint32_t top;
    bool is_exhaustive;
    uint32_t threads; /* 0 for all cores */
    Shard shard;
} SearchOptions;

/* Where it is stopped after the listing of layouts has begun, the outcome is partial. */
SweepOutcome *sweep_search(const SweepSpec *spec, const Launch *launch,
                           const SearchOptions *options, Progress *progress, Notes *notes,
                           GError **error);
