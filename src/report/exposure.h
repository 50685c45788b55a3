/* Exposed time, summed over the rows that have one name, phase and kind of collective. */
#pragma once

#include "step/result.h"

/* Times and calls are means over the stages, as in the breakdown. */
typedef struct {
    const char *name;
    Phase phase;
    CollectiveKind kind;
    Group group;
    uint64_t least_bytes;
    uint64_t most_bytes;
    double calls;
    double comm_ns;
    double exposed_ns;
} Exposure;

/* Of Exposure *, the most exposed first, and none that is wholly hidden. */
GPtrArray *exposures_rank(const Result *result);
