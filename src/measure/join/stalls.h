/* The calls that ranks have long been in, each with the stance of every rank. */
#pragma once

#include "measure/data/hang.h"

typedef struct {
    GPtrArray *hangs;     /* of Hang *, whose kinds are not set yet */
    GHashTable *stuck_in; /* the first of them that a Party * is in */
} Stalls;

/* Of calls that the GPU has started; or else, with `trusts_queue`, of those that were only queued.
 * A call that can no longer end, or is in a dump, counts however short its wait. */
Stalls stalls_find(const Standings *standings, double least_wait_s, bool trusts_queue);
void stalls_clear(Stalls *stalls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stalls, stalls_clear)
