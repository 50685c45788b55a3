/* The links that adaptive routing uses as one.
 *
 * A block is all that hangs together up to some level: a NIC, a leaf, the two leaves of dual-homed
 * NICs, a pod, a site. A block's links upward are one pool, and those down into it another. Links
 * within a level are pooled for each pair of blocks. A pool is a cut that a flow's every shortest
 * path crosses, so on a fat tree the rates are those of perfect spraying.
 *
 * Where only some of a leaf's uplinks lead to another leaf, those are a further, narrow pool. Above
 * the leaves there is no such pool: pods that share only some cores are taken to share all. */
#pragma once

#include "network/switch_graph.h"

typedef struct {
    double GBps;
    uint32_t ends[2]; /* of one of its links; of a narrow pool, two leaves */
    uint32_t tier;
    bool several[2]; /* whether its links have other vertices at that end too */
    bool is_narrow;
} Pool;

typedef struct {
    GArray *pools;      /* of Pool */
    uint32_t *of_link;  /* for live links */
    GHashTable *narrow; /* from a pair of families to the first of their pools */
} Pools;

Pools *pools_new(const SwitchGraph *graph);
void pools_free(Pools *pools);

/* The narrow pool out of `leaf` toward `other`; the one after it is for the way back. False where
 * nearly all its uplinks lead there. */
bool pools_find_narrow(const Pools *pools, const SwitchGraph *graph, uint32_t leaf, uint32_t other,
                       uint32_t *pool);
