#include "network/graph.h"

#include "base/bounds.h"

Network *network_new(void)
{
    Network *network = g_new(Network, 1);
    *network = (Network){g_array_new(FALSE, FALSE, sizeof(Vertex)),
                         g_array_new(FALSE, FALSE, sizeof(Cable)),
                         g_array_new(FALSE, FALSE, sizeof(Host)), g_string_chunk_new(4096)};
    return network;
}

void network_free(Network *network)
{
    g_array_unref(network->vertices);
    g_array_unref(network->cables);
    g_array_unref(network->hosts);
    g_string_chunk_free(network->names);
    g_free(network->outgoing);
    g_free(network);
}

static const char *keep_name(Network *network, const char *name)
{
    return name ? g_string_chunk_insert(network->names, name) : NULL;
}

uint32_t network_add_host(Network *network, const char *name, uint32_t nics)
{
    const Host host = {keep_name(network, name), {network->vertices->len, nics}};
    for (uint32_t i = 0; i < nics; i++)
        g_array_append_vals(network->vertices, &(Vertex){.host = network->hosts->len}, 1);
    return g_array_append_val(network->hosts, host)->len - 1;
}

uint32_t network_add_switch(Network *network, const char *name)
{
    const Vertex vertex = {keep_name(network, name), NO_HOST};
    return g_array_append_val(network->vertices, vertex)->len - 1;
}

uint32_t network_add_cable(Network *network, Cable cable)
{
    return g_array_append_val(network->cables, cable)->len - 1;
}

void network_name_vertex(Network *network, uint32_t index, const char *name)
{
    network_vertex(network, index)->name = keep_name(network, name);
}

bool network_check_size(double nics, double switches, double cables, Place place, GError **error)
{
    const struct {
        const char *name;
        double count;
        uint32_t limit;
    } parts[] = {{"NICs", nics, LIMIT_NICS},
                 {"switches", switches, LIMIT_SWITCHES},
                 {"cables", cables, LIMIT_CABLES}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].count <= parts[i].limit)
            continue;
        g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                    "a network of %.0f %s is too large; the limit is %u", parts[i].count,
                    parts[i].name, parts[i].limit);
        if (place.source)
            error_locate(error, place);
        return false;
    }
    return true;
}

static void list_links(Network *network, bool with_dead_cables)
{
    for (guint i = 0; i < network->vertices->len; i++)
        network_vertex(network, i)->links = (Span){0};
    for (LinkId link = 0; link < network_link_count(network); link++)
        network_vertex(network, link_from(network, link))->links.count++;
    uint32_t first = 0;
    for (guint i = 0; i < network->vertices->len; i++) {
        Span *links = &network_vertex(network, i)->links;
        uint32_t count = links->count;
        *links = (Span){first, 0};
        first += count;
    }
    network->outgoing = g_renew(LinkId, network->outgoing, first + 1);
    for (LinkId link = 0; link < network_link_count(network); link++) {
        Span *links = &network_vertex(network, link_from(network, link))->links;
        if (with_dead_cables || link_cable(network, link)->GBps > 0)
            network->outgoing[links->first + links->count++] = link;
    }
}

/* A switch that no NIC reaches keeps tier 0. */
static void find_tiers(Network *network)
{
    g_autofree uint32_t *queue = g_new(uint32_t, network->vertices->len + 1);
    uint32_t queued = 0;
    for (guint i = 0; i < network->vertices->len; i++) {
        network_vertex(network, i)->tier = 0;
        if (network_vertex(network, i)->host != NO_HOST)
            queue[queued++] = i;
    }
    network->tiers = 0;
    for (uint32_t next = 0; next < queued; next++) {
        const Vertex *vertex = network_vertex(network, queue[next]);
        for (uint32_t i = 0; i < vertex->links.count; i++) {
            uint32_t index = link_to(network, network->outgoing[vertex->links.first + i]);
            Vertex *peer = network_vertex(network, index);
            if (peer->host != NO_HOST || peer->tier > 0)
                continue;
            network->tiers = peer->tier = vertex->tier + 1;
            queue[queued++] = index;
        }
    }
}

void network_finish(Network *network)
{
    /* A dead cable changes no switch's tier, and so no name. */
    list_links(network, true);
    find_tiers(network);
    list_links(network, false);
}

double network_vertex_GBps(const Network *network, uint32_t index)
{
    const Span links = network_vertex(network, index)->links;
    double GBps = 0;
    for (uint32_t i = links.first; i < span_end(links); i++)
        GBps += link_cable(network, network->outgoing[i])->GBps;
    return GBps;
}

char *network_host_name(const Network *network, uint32_t index)
{
    const char *name = network_host(network, index)->name;
    return name ? g_strdup(name) : g_strdup_printf("node%u", index);
}

const char *network_tier_name(uint32_t tier)
{
    static const char *const tiers[] = {"switch", "leaf", "spine", "core", "border"};
    return tiers[MIN(tier, G_N_ELEMENTS(tiers) - 1)];
}

char *network_vertex_name(const Network *network, uint32_t index)
{
    const Vertex *vertex = network_vertex(network, index);
    if (vertex->name)
        return g_strdup(vertex->name);
    if (vertex->host != NO_HOST) {
        g_autofree char *host = network_host_name(network, vertex->host);
        return g_strdup_printf("%s/nic%u", host,
                               index - network_host(network, vertex->host)->nics.first);
    }
    uint32_t before = 0;
    for (uint32_t i = 0; i < index; i++)
        before += network_vertex(network, i)->tier == vertex->tier;
    return g_strdup_printf("%s%u", network_tier_name(vertex->tier), before);
}
