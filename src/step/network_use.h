/* What a step puts on the links of a described network, with its neighbours' steps. */
#pragma once

#include "comm/comm.h"
#include "step/result.h"

/* A tier of switches, and the cables that lead up to it. A link's utilisation is the payload that
 * it carries in a step, over what it could carry in that time. */
typedef struct {
    const char *name; /* static */
    uint32_t switches;
    uint32_t cables;
    double GBps; /* of all those, in one direction */
    double mean_utilisation;
    double peak_utilisation;
} TierUse;

typedef struct {
    char *busiest_link; /* NULL where nothing is sent */
    double utilisation;
    uint32_t busiest_tier; /* of `tiers` */
    uint32_t hosts;
    GArray *tiers; /* of TierUse, from the leaves up */
} NetworkUse;

/* NULL where no network is described, or NVLink joins all ranks. `result` is that of `workload`
 * under `comm`. */
NetworkUse *network_use_new(const Result *result, const Workload *workload, const Comm *comm);
void network_use_free(NetworkUse *use);
