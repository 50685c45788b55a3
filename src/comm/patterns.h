/* The flows that NCCL's algorithms put on a network. */
#pragma once

#include "cluster/layout.h"
#include "network/siting.h"

/* NCCL opens this many channels of a ring between racks, each on a NIC. */
#define RACK_CHANNELS 16.0

typedef enum {
    PATTERN_RING,
    PATTERN_RING_IN_SITES,     /* of a group's ranks in each site */
    PATTERN_RING_ACROSS_SITES, /* of each rank and its peers in the other sites */
    PATTERN_TREES,
    PATTERN_ALL_TO_ALL,
    PATTERN_NEXT_RANK,
    PATTERN_PIPELINE,
    PATTERN_COUNT
} Pattern;

/* All groups of one kind, on all stages. */
typedef struct {
    Siting *siting;
    const Cluster *cluster;
    Layout layout;
    Group group;
    uint32_t stage_shift; /* of GROUP_PP: each rank sends so many stages on, round the ring */
} Siblings;

/* How a stage's groups lie over the sites. */
typedef struct {
    uint32_t sites; /* the most that one spans */
    /* Of one group in one site: */
    uint32_t most_ranks;
    uint32_t most_domains;
    uint32_t fewest_ranks;
} SiteSpread;

typedef struct {
    double latency_ns; /* that cables add on the longest way through the pattern */
    double chain_ns;   /* of a ring: likewise, from its first rank to its last */
    SiteSpread spread; /* only of PATTERN_RING_IN_SITES */
} Laid;

/* A weight of 1 is all that one rank sends while the pattern runs at full speed. */
typedef struct {
    void (*add)(void *context, const Path *path, double weight);
    void *context;
} FlowSink;

/* Whose pipes the pattern's paths are made of. */
const Router *pattern_router(const Siblings *siblings, Pattern pattern);

/* Lays the groups of one stage of one copy of the job. */
Laid pattern_lay(const Siblings *siblings, Pattern pattern, uint32_t stage, uint32_t copy,
                 FlowSink sink);

/* The most ranks of one NVLink domain that send, where the domain is a rack. */
double pattern_rack_channels(const Cluster *cluster, Pattern pattern);
