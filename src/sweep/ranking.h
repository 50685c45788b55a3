/* The layouts worth keeping: the top and the front of time against memory, of all scenarios
 * together and of each alone. */
#pragma once

#include "sweep/entry.h"

/* Launch arguments are most of a layout, so only this many scenarios have them in their own lists.
 */
enum { LAUNCHED_SCENARIOS = 16 };

typedef struct {
    GPtrArray *top;
    GPtrArray *front;
} Shortlists;

typedef struct {
    uint32_t top_count;
    GPtrArray *entries; /* of Entry *, owned; the lists below borrow them, and are best first */
    GPtrArray *top;
    GPtrArray *front;          /* each needs less memory than all that are faster */
    GPtrArray *scenario_best;  /* by scenario; NULL where one has none */
    GPtrArray *scenario_lists; /* of Shortlists *; likewise */
} Ranking;

Ranking *ranking_new(uint32_t top_count);
void ranking_free(Ranking *ranking);

/* Sorts what was added to `entries`, frees those that are on no list, and renews the lists. Those
 * that only `scenario_lists` holds may lose their launch arguments. Of two copies the first stays.
 */
void ranking_settle(Ranking *ranking);

/* Moves the entries of `part`, which is left empty, to `whole`, which is left to be settled. */
void ranking_absorb(Ranking *whole, Ranking *part);

/* NULL where the scenario has no layout. */
const Shortlists *ranking_lists_of(const Ranking *ranking, uint32_t scenario);

/* Whether a layout with this score or a higher one could still get on a list. */
bool ranking_admits(const Ranking *ranking, uint32_t scenario, double score,
                    uint64_t peak_memory_bytes);
