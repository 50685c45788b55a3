/* A maximum flow, by Dinic's method. */
#include "network/bisection.h"

#include <math.h>

#define UNREACHED UINT32_MAX

typedef struct {
    const Network *network;
    uint32_t senders;   /* the hosts before this one */
    double *spare_GBps; /* of each link */
    uint32_t *levels;   /* of each vertex: links from a sender */
    uint32_t *tried;    /* of each vertex's links, in this round */
    uint32_t *work;     /* a queue of vertices, and then a path of links */
} Flow;

static bool is_sender(const Flow *flow, uint32_t vertex)
{
    return network_vertex(flow->network, vertex)->host < flow->senders;
}

static bool is_receiver(const Flow *flow, uint32_t vertex)
{
    return network_vertex(flow->network, vertex)->host != NO_HOST && !is_sender(flow, vertex);
}

/* What rounding leaves of a full link is no room. */
static bool has_room(const Flow *flow, LinkId link)
{
    return flow->spare_GBps[link] > 1e-12 * link_cable(flow->network, link)->GBps;
}

/* False once no receiver can be reached. */
static bool find_levels(const Flow *flow)
{
    const Network *network = flow->network;
    uint32_t queued = 0;
    for (guint i = 0; i < network->vertices->len; i++) {
        flow->tried[i] = 0;
        flow->levels[i] = is_sender(flow, i) ? 0 : UNREACHED;
        if (is_sender(flow, i))
            flow->work[queued++] = i;
    }
    bool reaches = false;
    for (uint32_t next = 0; next < queued; next++) {
        const Span links = network_vertex(network, flow->work[next])->links;
        for (uint32_t i = links.first; i < span_end(links); i++) {
            uint32_t peer = link_to(network, network->outgoing[i]);
            if (flow->levels[peer] != UNREACHED || !has_room(flow, network->outgoing[i]))
                continue;
            flow->levels[peer] = flow->levels[flow->work[next]] + 1;
            reaches |= is_receiver(flow, peer);
            if (!is_receiver(flow, peer))
                flow->work[queued++] = peer;
        }
    }
    return reaches;
}

/* Fills one path that rises a level with each link, and returns what it took; 0 if there is none.
 */
static double fill_path(const Flow *flow, uint32_t sender)
{
    const Network *network = flow->network;
    uint32_t length = 0;
    for (uint32_t at = sender; !is_receiver(flow, at);) {
        const Span links = network_vertex(network, at)->links;
        if (flow->tried[at] == links.count) {
            if (length == 0)
                return 0;
            at = link_from(network, flow->work[--length]);
            flow->tried[at]++;
            continue;
        }
        LinkId link = network->outgoing[links.first + flow->tried[at]];
        if (has_room(flow, link) && flow->levels[link_to(network, link)] == length + 1) {
            flow->work[length++] = link;
            at = link_to(network, link);
        } else {
            flow->tried[at]++;
        }
    }
    double GBps = HUGE_VAL;
    for (uint32_t i = 0; i < length; i++)
        GBps = MIN(GBps, flow->spare_GBps[flow->work[i]]);
    for (uint32_t i = 0; i < length; i++) {
        flow->spare_GBps[flow->work[i]] -= GBps;
        flow->spare_GBps[flow->work[i] ^ 1] += GBps;
    }
    return GBps;
}

double network_bisection_GBps(const Network *network)
{
    guint vertices = network->vertices->len;
    g_autofree double *spare_GBps = g_new0(double, network_link_count(network));
    g_autofree uint32_t *levels = g_new0(uint32_t, vertices);
    g_autofree uint32_t *tried = g_new0(uint32_t, vertices);
    g_autofree uint32_t *work = g_new0(uint32_t, vertices);
    const Flow flow = {network, network->hosts->len / 2, spare_GBps, levels, tried, work};
    for (LinkId link = 0; link < network_link_count(network); link++)
        spare_GBps[link] = link_cable(network, link)->GBps;
    double total_GBps = 0;
    while (find_levels(&flow))
        for (guint i = 0; i < vertices; i++)
            for (double GBps = 0; is_sender(&flow, i) && (GBps = fill_path(&flow, i)) > 0;)
                total_GBps += GBps;
    return total_GBps;
}
