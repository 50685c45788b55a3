/* The arithmetic of NCCL's topology search: it fills links with channels of a few fixed speeds. */
#pragma once

#include "comm/nccl_graph.h"

enum { MAX_SEARCH_CHANNELS = 16 };

/* The speeds that the search tries, in GB/s, fastest first. The list ends in 0. */
const double *nccl_speeds(Generation generation, bool spans_nodes);

/* The fastest speed within the limit; the limit itself where even the slowest exceeds it. */
double nccl_speed_within(const double *speeds, double limit_GBps);

/* Equal links, of which a channel uses one. */
typedef struct {
    uint32_t count;
    double each_GBps;
    double total_GBps;   /* a further bound on all channels together */
    double channel_GBps; /* and on one channel */
} Capacity;

/* The channels that carry most. Both of the graph's rates are set, and neither of its paths. */
Graph nccl_fill(const double *speeds, Capacity capacity);

/* NCCL splits fast channels in two, so that more SMs drive them. */
Graph nccl_split_channels(Graph graph, uint32_t cc);
