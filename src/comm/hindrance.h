/* What a described network does to one call, beside a full fat tree. */
#pragma once

#include "comm/communicator.h"
#include "comm/models.h"

typedef struct {
    double nic_share; /* of its NICs' rate, what is left to it */
    double latency_ns;
} Hindrance;

Hindrance hindrance_on_network(const Cluster *cluster, const CommCall *call, Algorithm algorithm);

static inline Hindrance hindrance_of(const Cluster *cluster, const CommCall *call,
                                     Algorithm algorithm)
{
    return call->shape.communicator ? hindrance_on_network(cluster, call, algorithm)
                                    : (Hindrance){1, 0};
}

/* For a model that knows no network: the call takes at least as long as its slowest flow. */
void hindrance_add(const Cluster *cluster, const CommCall *call, CommCost *cost);

/* Says which link holds the call back, if any does. */
void hindrance_note(const Cluster *cluster, const CommCall *call, const CommCost *cost,
                    Notes *notes);

/* The functions below are for a call whose shape has a communicator. */
Pattern call_pattern(const CommCall *call, Algorithm algorithm);

/* What a flow of weight 1 carries. */
double call_flow_bytes(const Cluster *cluster, const CommCall *call, Pattern pattern);

enum { MOST_SITE_LEGS = 4 };

/* The same call as rings inside each site and across the sites, which then carry only shards.
 * Returns how many there are: none where the call cannot be split so. */
uint32_t call_site_legs(const CommCall *call, CommCall legs[MOST_SITE_LEGS]);
