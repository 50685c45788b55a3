#include "network/reach.h"

#include "base/names.h"

typedef struct {
    const Network *network;
    uint32_t *pieces; /* of each vertex, from 1: the last piece that reached it */
    uint32_t *host_pieces;
    uint32_t *queue;
} Search;

/* Marks the switches that are joined to one, and the NICs on them. Returns their hosts. */
static uint32_t mark_piece(const Search *search, uint32_t start, uint32_t piece)
{
    const Network *network = search->network;
    uint32_t hosts = 0;
    uint32_t queued = 0;
    search->queue[queued++] = start;
    search->pieces[start] = piece;
    for (uint32_t next = 0; next < queued; next++) {
        const Span links = network_vertex(network, search->queue[next])->links;
        for (uint32_t i = links.first; i < span_end(links); i++) {
            uint32_t peer = link_to(network, network->outgoing[i]);
            uint32_t host = network_vertex(network, peer)->host;
            if (search->pieces[peer] == piece)
                continue;
            search->pieces[peer] = piece;
            if (host == NO_HOST) {
                search->queue[queued++] = peer;
            } else {
                hosts += search->host_pieces[host] != piece;
                search->host_pieces[host] = piece;
            }
        }
    }
    return hosts;
}

/* Marks the piece with the most hosts last, as `piece`, and returns those. */
static uint32_t mark_largest(const Search *search, uint32_t piece)
{
    uint32_t most = 0;
    uint32_t largest = 0;
    for (guint i = 0; i < search->network->vertices->len; i++) {
        if (search->pieces[i] != 0 || network_vertex(search->network, i)->host != NO_HOST)
            continue;
        uint32_t hosts = mark_piece(search, i, i + 1);
        if (hosts > most) {
            most = hosts;
            largest = i;
        }
    }
    return most > 0 ? mark_piece(search, largest, piece) : 0;
}

static bool fail_as_cut(const Search *search, uint32_t piece, uint32_t joined, GError **error)
{
    enum { MOST_NAMED = 3 };
    const Network *network = search->network;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < network->hosts->len && names->len < MOST_NAMED; i++)
        if (search->host_pieces[i] != piece)
            g_ptr_array_add(names, network_host_name(network, i));
    uint32_t cut_off = network->hosts->len - joined;
    if (cut_off > MOST_NAMED)
        g_ptr_array_add(names, g_strdup_printf("%u more", cut_off - MOST_NAMED));
    g_autofree char *list = names_enumerate(names, "");
    const char *path = network->file.path;
    return fail(error, ERROR_INPUT,
                "%s%sthe network is cut in two: %s cannot reach the other %u node%s; expected "
                "switches that join them all",
                path ? path : "", path ? ": " : "", list, joined, plural(joined));
}

bool network_check_reach(const Network *network, Notes *notes, GError **error)
{
    const uint32_t largest = UINT32_MAX;
    g_autofree uint32_t *pieces = g_new0(uint32_t, network->vertices->len);
    g_autofree uint32_t *host_pieces = g_new0(uint32_t, network->hosts->len);
    g_autofree uint32_t *queue = g_new(uint32_t, network->vertices->len);
    const Search search = {network, pieces, host_pieces, queue};
    uint32_t joined = mark_largest(&search, largest);
    if (joined < network->hosts->len)
        return fail_as_cut(&search, largest, joined, error);
    uint32_t apart = 0;
    uint32_t first = 0;
    for (guint i = network->vertices->len; i-- > 0;) {
        if (network_vertex(network, i)->host != NO_HOST && pieces[i] != largest) {
            apart++;
            first = i;
        }
    }
    g_autofree char *name = apart > 0 ? network_vertex_name(network, first) : NULL;
    if (name)
        notes_add(notes, "%u NIC%s, from %s, cannot reach all of the network", apart, plural(apart),
                  name);
    return true;
}
