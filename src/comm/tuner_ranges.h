/* The ranges of sizes over which a tuner's choice stays the same. */
#pragma once

#include "comm/tuner.h"

typedef struct {
    uint64_t min_bytes; /* both ends belong to the range */
    uint64_t max_bytes;
    Pair pair; /* PAIR_NONE where a plugin defers */
} SizeRange;

typedef enum { RANGES_ANSWERED, RANGES_RESOLVED } RangesView;

/* An array of SizeRange that covers the sizes, by tuner_answer() or by tuner_resolve(). */
GArray *tuner_ranges(const Tuner *tuner, const NcclTable *table, RangesView view,
                     uint64_t min_bytes, uint64_t max_bytes);
