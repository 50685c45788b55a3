#include "network/siting.h"

static void list_nics(Siting *siting, const uint32_t *hosts)
{
    const Network *network = siting->network;
    uint32_t count = siting->copies * siting->nodes;
    GArray *nics = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    siting->node_nics = g_new0(Span, count);
    for (uint32_t node = 0; node < count; node++) {
        const Span all = network_host(network, hosts[node])->nics;
        uint32_t first = nics->len;
        for (uint32_t nic = all.first; nic < span_end(all); nic++)
            if (network_vertex(network, nic)->links.count > 0)
                g_array_append_val(nics, nic);
        /* A job on one node needs no cable. */
        if (nics->len == first)
            g_array_append_val(nics, all.first);
        siting->node_nics[node] = (Span){first, nics->len - first};
    }
    siting->nics = (uint32_t *)(void *)g_array_free(nics, FALSE);
}

static bool find_between(const Siting *siting, const Router *router, NodeNic from, NodeNic to,
                         uint64_t label, Path *path)
{
    return router_find_for_stream(
        router, siting->nics[siting->node_nics[from.node].first + from.nic],
        siting->nics[siting->node_nics[to.node].first + to.nic], label, path);
}

bool siting_find(const Siting *siting, const Router *router, NodeNic from, NodeNic to,
                 uint64_t label, Path *path)
{
    if (find_between(siting, router, from, to, label, path))
        return true;
    uint32_t from_nics = siting->node_nics[from.node].count;
    uint32_t to_nics = siting->node_nics[to.node].count;
    for (uint32_t i = 1; i < from_nics * to_nics; i++)
        if (find_between(siting, router, (NodeNic){from.node, (from.nic + i) % from_nics},
                         (NodeNic){to.node, (to.nic + i / from_nics) % to_nics}, label, path))
            return true;
    return false;
}

Siting *siting_new(const Network *network, Routing routing, const HostRequest *request,
                   Notes *notes, GError **error)
{
    g_autofree uint32_t *hosts = placement_choose(network, request, notes, error);
    if (!hosts)
        return NULL;
    Siting *siting = g_new(Siting, 1);
    *siting = (Siting){
        network,      router_new(network, routing), NULL, routing, request->nodes, request->copies,
        request->seed};
    list_nics(siting, hosts);
    return siting;
}

void siting_free(Siting *siting)
{
    router_free(siting->router);
    g_clear_pointer(&siting->spraying, router_free);
    g_free(siting->node_nics);
    g_free(siting->nics);
    g_free(siting);
}

const Router *siting_spraying_router(Siting *siting)
{
    if (siting->routing == ROUTING_ADAPTIVE)
        return siting->router;
    Router *router = g_atomic_pointer_get(&siting->spraying);
    if (router)
        return router;
    router = router_new(siting->network, ROUTING_ADAPTIVE);
    if (!g_atomic_pointer_compare_and_exchange(&siting->spraying, NULL, router))
        router_free(router);
    return g_atomic_pointer_get(&siting->spraying);
}

uint32_t siting_site(const Siting *siting, uint32_t node)
{
    return network_vertex(siting->network, siting->nics[siting->node_nics[node].first])->site;
}
