#include "comm/nccl_search.h"

#include <glib.h>
#include <math.h>

/* Lets a link that is full to the last digit count as fitting. */
#define SLACK (1 + 1e-9)

const double *nccl_speeds(Generation generation, bool spans_nodes)
{
    static const double early_intra[] = {40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 0};
    static const double early_inter[] = {48, 30, 28, 24, 20, 18,  15,  12,   10,   9,
                                         7,  6,  5,  4,  3,  2.4, 1.2, 0.24, 0.12, 0};
    static const double hopper_intra[] = {60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3, 0};
    static const double blackwell_intra[] = {90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18, 0};
    static const double hopper_inter[] = {48, 45, 42, 40, 30,  24,  22,   20,   17.5,
                                          15, 12, 6,  3,  2.4, 1.2, 0.24, 0.12, 0};
    static const double blackwell_inter[] = {96, 48, 45.1, 42, 40,  30,  24,   22,   20, 17.5,
                                             15, 12, 6,    3,  2.4, 1.2, 0.24, 0.12, 0};
    if (generation == GENERATION_BLACKWELL)
        return spans_nodes ? blackwell_inter : blackwell_intra;
    if (generation == GENERATION_HOPPER)
        return spans_nodes ? hopper_inter : hopper_intra;
    return spans_nodes ? early_inter : early_intra;
}

double nccl_speed_within(const double *speeds, double limit_GBps)
{
    for (; *speeds > 0; speeds++)
        if (*speeds <= limit_GBps * SLACK)
            return *speeds;
    return limit_GBps;
}

static uint32_t channels_at(double speed_GBps, Capacity capacity)
{
    double on_links = capacity.count * floor(capacity.each_GBps * SLACK / speed_GBps);
    double in_total = floor(capacity.total_GBps * SLACK / speed_GBps);
    return (uint32_t)fmin(fmin(on_links, in_total), MAX_SEARCH_CHANNELS);
}

Graph nccl_fill(const double *speeds, Capacity capacity)
{
    double fastest_GBps = nccl_speed_within(
        speeds, fmin(capacity.each_GBps, fmin(capacity.total_GBps, capacity.channel_GBps)));
    Graph best = {channels_at(fastest_GBps, capacity), fastest_GBps, fastest_GBps};
    /* The search gives up on slower channels at about half the speed of its first find. */
    for (; *speeds > 0.49 * fastest_GBps; speeds++) {
        uint32_t channels = *speeds < fastest_GBps ? channels_at(*speeds, capacity) : 0;
        if (channels * *speeds > best.channels * best.inter_GBps * SLACK)
            best = (Graph){channels, *speeds, *speeds};
    }
    return best;
}

Graph nccl_split_channels(Graph graph, uint32_t cc)
{
    bool has_enough = cc > CC_AMPERE && graph.intra_GBps < 50 && graph.channels > 4;
    if (graph.intra_GBps < 25 || has_enough || 2 * graph.channels > MAX_SEARCH_CHANNELS)
        return graph;
    graph.channels *= 2;
    graph.intra_GBps /= 2;
    graph.inter_GBps /= 2;
    return graph;
}
