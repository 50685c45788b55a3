/* The layouts worth keeping: the top, the front of time against memory, and each scenario's best.
 */
#pragma once

#include "sweep/entry.h"

typedef struct {
    uint32_t top_count;
    GPtrArray *entries; /* of Entry *, owned; the lists below borrow them, and are best first */
    GPtrArray *top;
    GPtrArray *front;         /* each needs less memory than all that are faster */
    GPtrArray *scenario_best; /* by scenario; NULL where one has none */
} Ranking;

Ranking *ranking_new(uint32_t top_count);
void ranking_free(Ranking *ranking);

/* Sorts what was added to `entries`, frees those that are on no list, and renews the lists. */
void ranking_settle(Ranking *ranking);

/* Whether a layout with this score or a higher one could still get on a list. */
bool ranking_admits(const Ranking *ranking, uint32_t scenario, double score,
                    uint64_t peak_memory_bytes);
