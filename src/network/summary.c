#include "network/summary.h"

#include "network/bisection.h"

static void add_switch(NetworkSummary *summary, const Network *network, uint32_t index)
{
    const Vertex *vertex = network_vertex(network, index);
    TierSummary *tier = &summary->tiers[vertex->tier - 1];
    if (tier->switches++ == 0)
        tier->ends[0] = index;
    tier->ends[1] = index;
    double down_GBps = 0;
    double up_GBps = 0;
    uint32_t uplinks = 0;
    for (uint32_t i = vertex->links.first; i < span_end(vertex->links); i++) {
        LinkId link = network->outgoing[i];
        double GBps = link_cable(network, link)->GBps;
        uint32_t peer_tier = network_vertex(network, link_to(network, link))->tier;
        if (peer_tier > vertex->tier) {
            uplinks++;
            up_GBps += GBps;
        } else if (peer_tier < vertex->tier || link % 2 == 0) {
            tier->cables++;
            extent_add(&tier->cable_GBps, GBps);
            down_GBps += peer_tier < vertex->tier ? GBps : 0;
        }
    }
    if (uplinks > 0 && vertex->tier < summary->tier_count) {
        extent_add(&tier->uplinks, uplinks);
        extent_add(&tier->oversubscription, down_GBps / up_GBps);
    }
}

NetworkSummary *network_summarise(const Network *network, uint32_t gpus_per_node)
{
    /* Each site's border, and what joins those. */
    enum { TIERS_BETWEEN_SITES = 2 };
    NetworkSummary *summary = g_malloc0(sizeof *summary + network->tiers * sizeof *summary->tiers);
    summary->hosts = network->hosts->len;
    for (guint i = 0; i < network->hosts->len; i++) {
        const Span nics = network_host(network, i)->nics;
        summary->nics += nics.count;
        summary->sites = MAX(summary->sites, network_vertex(network, nics.first)->site + 1);
        extent_add(&summary->host_nics, nics.count);
    }
    summary->tier_count = network->tiers - (summary->sites > 1 ? TIERS_BETWEEN_SITES : 0);
    for (guint i = 0; i < network->vertices->len; i++)
        if (network_vertex(network, i)->tier > 0)
            add_switch(summary, network, i);
    for (guint i = 0; i < network->cables->len; i++)
        summary->dead_cables += link_cable(network, 2 * i)->GBps <= 0;
    const NetworkFile *file = &network->file;
    summary->endpoints =
        summary->hosts * (file->path ? MAX(file->gpus_per_host, 1) : gpus_per_node);
    summary->switches = file->path ? file->switches : network->vertices->len - summary->nics;
    summary->links = file->path ? file->links : network->cables->len;
    summary->bisection_GBps = network_bisection_GBps(network);
    return summary;
}
