#include "network/switch_graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/order.h"

/* The distances take a byte for each pair at most. docs/limits.md states the same figure. */
#define LIMIT_FAMILIES 32768U

static int compare_ports(const void *left, const void *right)
{
    const Port *a = left, *b = right;
    if (a->peer != b->peer)
        return a->peer < b->peer ? -1 : 1;
    return ORDER(a->link, b->link);
}

static uint32_t list_ports(SwitchGraph *graph)
{
    const Network *network = graph->network;
    uint32_t count = 0;
    for (uint32_t index = 0; index < network->vertices->len; index++) {
        if (vertex_is_nic(network, index))
            continue;
        const Span links = network_vertex(network, index)->links;
        Switch *self = &graph->switches[index];
        self->ports.first = count;
        for (uint32_t i = links.first; i < span_end(links); i++) {
            const LinkId link = network->outgoing[i];
            const uint32_t peer = link_to(network, link);
            if (vertex_is_nic(network, peer))
                self->nic_cables++;
            else if (peer != index)
                graph->ports[count++] = (Port){.peer = peer, .link = link};
        }
        self->ports.count = count - self->ports.first;
        qsort(&graph->ports[self->ports.first], self->ports.count, sizeof(Port), compare_ports);
    }
    return count;
}

/* Equal for the members of a family. */
static GBytes *cabling_of(const SwitchGraph *graph, Span ports)
{
    double *values = g_new(double, 2 * (size_t)ports.count);
    for (size_t i = 0; i < ports.count; i++) {
        const Port *port = &graph->ports[ports.first + i];
        values[2 * i] = port->peer;
        values[2 * i + 1] = link_cable(graph->network, port->link)->GBps;
    }
    return g_bytes_new_take(values, 2 * sizeof(double) * ports.count);
}

static void find_families(SwitchGraph *graph)
{
    const Network *network = graph->network;
    g_autoptr(GHashTable) youngest =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GArray *families = g_array_new(FALSE, FALSE, sizeof(Family));
    for (uint32_t index = 0; index < network->vertices->len; index++) {
        if (vertex_is_nic(network, index))
            continue;
        Switch *self = &graph->switches[index];
        GBytes *cabling = cabling_of(graph, self->ports);
        Switch *sibling = g_hash_table_lookup(youngest, cabling);
        g_hash_table_insert(youngest, cabling, self);
        self->family = sibling ? sibling->family : families->len;
        self->next_sibling = NO_VERTEX;
        if (sibling)
            sibling->next_sibling = index;
        else
            g_array_append_vals(families, &(Family){.eldest = index}, 1);
        self->rank = g_array_index(families, Family, self->family).members++;
    }
    graph->family_count = families->len;
    graph->families = (Family *)(void *)g_array_free(families, FALSE);
}

/* The graph of families, which is far smaller than that of switches. */
typedef struct {
    Span *spans;
    uint32_t *peers;
} FamilyGraph;

static FamilyGraph join_families(const SwitchGraph *graph, uint32_t port_count)
{
    FamilyGraph kin = {g_new0(Span, graph->family_count), g_new(uint32_t, port_count)};
    g_autofree uint32_t *listed_by = g_new0(uint32_t, graph->family_count);
    uint32_t count = 0;
    for (uint32_t family = 0; family < graph->family_count; family++) {
        const Span ports = graph->switches[graph->families[family].eldest].ports;
        const uint32_t first = count;
        for (uint32_t i = ports.first; i < span_end(ports); i++) {
            const uint32_t peer = graph->ports[i].peer_family;
            if (listed_by[peer] != family + 1)
                kin.peers[count++] = peer;
            listed_by[peer] = family + 1;
        }
        kin.spans[family] = (Span){first, count - first};
    }
    return kin;
}

static uint8_t *hops_to(uint32_t goal, FamilyGraph kin, uint32_t families)
{
    g_autofree uint32_t *queue = g_new(uint32_t, families);
    uint8_t *hops = memset(g_malloc(families), NO_WAY, families);
    hops[goal] = 0;
    queue[0] = goal;
    for (uint32_t next = 0, queued = 1; next < queued && queued < families; next++) {
        const uint32_t family = queue[next];
        if (hops[family] == MOST_SWITCH_HOPS)
            break;
        for (uint32_t i = kin.spans[family].first; i < span_end(kin.spans[family]); i++) {
            if (hops[kin.peers[i]] != NO_WAY)
                continue;
            hops[kin.peers[i]] = (uint8_t)(hops[family] + 1);
            queue[queued++] = kin.peers[i];
        }
    }
    return hops;
}

static SwitchGraph *graph_without_hops(const Network *network, uint32_t *port_count)
{
    SwitchGraph *graph = g_new(SwitchGraph, 1);
    *graph = (SwitchGraph){network, g_new0(Switch, network->vertices->len),
                           g_new(Port, network_link_count(network) + 1)};
    *port_count = list_ports(graph);
    find_families(graph);
    return graph;
}

bool switch_graph_check_size(const Network *network, GError **error)
{
    uint32_t switches = 0, port_count = 0;
    for (uint32_t index = 0; index < network->vertices->len; index++)
        switches += !vertex_is_nic(network, index);
    if (switches <= LIMIT_FAMILIES)
        return true;
    SwitchGraph *graph = graph_without_hops(network, &port_count);
    const uint32_t families = graph->family_count;
    switch_graph_free(graph);
    return families <= LIMIT_FAMILIES ||
           fail(error, ERROR_INPUT,
                "the network's switches are cabled in %u different ways; the limit is %u", families,
                LIMIT_FAMILIES);
}

static void find_runs(SwitchGraph *graph, Span span)
{
    for (uint32_t i = span_end(span); i-- > span.first;) {
        Port *port = &graph->ports[i];
        port->peer_family = graph->switches[port->peer].family;
        const bool goes_on = i + 1 < span_end(span) && port[1].peer_family == port->peer_family;
        port->run = goes_on ? port[1].run + 1 : 1;
    }
}

SwitchGraph *switch_graph_new(const Network *network)
{
    uint32_t port_count = 0;
    SwitchGraph *graph = graph_without_hops(network, &port_count);
    for (uint32_t index = 0; index < network->vertices->len; index++)
        find_runs(graph, graph->switches[index].ports);
    const FamilyGraph kin = join_families(graph, port_count);
    for (uint32_t index = 0; index < network->vertices->len; index++) {
        const Switch *self = &graph->switches[index];
        if (self->nic_cables > 0 && !graph->families[self->family].hops)
            graph->families[self->family].hops = hops_to(self->family, kin, graph->family_count);
    }
    g_free(kin.spans);
    g_free(kin.peers);
    return graph;
}

void switch_graph_free(SwitchGraph *graph)
{
    for (uint32_t family = 0; family < graph->family_count; family++)
        g_free(graph->families[family].hops);
    g_free(graph->families);
    g_free(graph->ports);
    g_free(graph->switches);
    g_free(graph);
}

uint32_t switch_graph_hops(const SwitchGraph *graph, uint32_t from, uint32_t to)
{
    const Switch *start = &graph->switches[from], *goal = &graph->switches[to];
    if (from == to)
        return 0;
    if (start->family == goal->family)
        return start->ports.count > 0 ? 2 : NO_WAY;
    return graph->families[goal->family].hops[start->family];
}

static uint32_t ports_before(const Port *ports, uint32_t count, uint32_t peer)
{
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        if (ports[middle].peer < peer)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const Port *switch_graph_next_port(const SwitchGraph *graph, uint32_t from, uint32_t to,
                                   uint32_t hops, uint64_t choice)
{
    const Span span = graph->switches[from].ports;
    const Port *ports = &graph->ports[span.first];
    if (hops == 1) {
        const uint32_t first = ports_before(ports, span.count, to);
        uint32_t parallel = 1;
        while (first + parallel < span.count && ports[first + parallel].peer == to)
            parallel++;
        return &ports[first + (uint32_t)choice % parallel];
    }
    const uint8_t *away = graph->families[graph->switches[to].family].hops;
    /* On the way up most ports will do, so one blind try often saves the count, and is as even. */
    const Port *tried = &ports[((choice >> 32) * span.count) >> 32];
    if (away[tried->peer_family] == hops - 1)
        return tried;
    uint32_t nearer = 0, start = 0;
    for (uint32_t i = 0; i < span.count; i += ports[i].run) {
        if (away[ports[i].peer_family] != hops - 1)
            continue;
        start = nearer == 0 ? i : start;
        nearer += ports[i].run;
    }
    g_assert(nearer > 0);
    ports += start;
    for (uint32_t skip = (uint32_t)choice % nearer;; ports += ports->run) {
        if (away[ports->peer_family] != hops - 1)
            continue;
        if (skip < ports->run)
            return ports + skip;
        skip -= ports->run;
    }
}
