/* A network in figures, tier by tier. */
#pragma once

#include "network/graph.h"
#include "network/tally.h"

typedef struct {
    uint32_t switches;
    uint32_t ends[2]; /* its first and last switch */
    uint32_t cables;  /* to the tier below or within this one, that are up */
    Extent cable_GBps;
    /* Of each switch that has cables to the tier above: */
    Extent uplinks;
    Extent oversubscription;
} TierSummary;

typedef struct {
    uint32_t hosts;
    uint32_t endpoints; /* GPUs, or hosts where a file has no GPUs */
    uint32_t switches;  /* as a file counts them */
    uint32_t links;     /* likewise */
    uint32_t nics;
    uint32_t dead_cables;
    uint32_t sites;
    Extent host_nics;
    double bisection_GBps;
    uint32_t tier_count; /* inside a site */
    TierSummary tiers[]; /* from the leaves up */
} NetworkSummary;

/* `gpus_per_node` counts for a network that was made from keys. The caller frees it with g_free().
 */
NetworkSummary *network_summarise(const Network *network, uint32_t gpus_per_node);
