#include "network/router.h"

#include "network/pools.h"

/* Two cables to NICs, and two narrow pools. */
G_STATIC_ASSERT(MOST_SWITCH_HOPS + 4 <= MOST_PATH_PIPES);

struct Router {
    const Network *network;
    SwitchGraph *graph;
    Pools *pools; /* NULL under ECMP, where a pipe is a link */
    bool has_delays;
    bool are_ways_alike; /* all between two NICs cross the same pipes, with the same delay */
};

/* A flow whose path is being found. On a large network each look at a cable misses the cache. */
typedef struct {
    uint64_t hash;
    bool takes_first_way;
    bool reads_cables;
    Path *path;
} Walk;

Router *router_new(const Network *network, Routing routing)
{
    Router *router = g_new(Router, 1);
    *router = (Router){network, switch_graph_new(network)};
    if (routing == ROUTING_ADAPTIVE)
        router->pools = pools_new(router->graph);
    router->are_ways_alike = router->pools && !network->file.path;
    for (LinkId link = 0; link < network_link_count(network); link += 2) {
        router->has_delays |= link_cable(network, link)->latency_ns > 0;
        router->are_ways_alike &= link_cable(network, link)->GBps > 0;
    }
    return router;
}

void router_free(Router *router)
{
    if (router->pools)
        pools_free(router->pools);
    switch_graph_free(router->graph);
    g_free(router);
}

/* The last step of SplitMix64: each bit of the result depends on every bit given. */
static uint64_t scramble(uint64_t value)
{
    value += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static void take_link(const Router *router, LinkId link, const Walk *walk)
{
    Path *path = walk->path;
    path->pipes[path->count++] = router->pools ? router->pools->of_link[link] : link;
    if (!walk->reads_cables)
        return;
    const Cable *cable = link_cable(router->network, link);
    path->latency_ns += cable->latency_ns;
    path->forwarding_ns_per_byte += 1 / cable->GBps;
}

typedef struct {
    LinkId first, last; /* the same where one cable joins the NICs */
    uint32_t cables;
} Ends;

/* The cables by which a shortest path leaves one NIC and reaches the other. */
static Ends choose_ends(const Router *router, uint32_t from, uint32_t to, uint64_t hash)
{
    const Network *network = router->network;
    const Span out = network_vertex(network, from)->links, in = network_vertex(network, to)->links;
    Ends best = {.cables = NO_WAY};
    uint32_t equals = 0;
    for (uint32_t i = out.first; i < span_end(out); i++) {
        const LinkId first = network->outgoing[i];
        const uint32_t near = link_to(network, first);
        if (near != to && vertex_is_nic(network, near))
            continue;
        for (uint32_t j = in.first; j < span_end(in); j++) {
            const LinkId last = network->outgoing[j] ^ 1;
            const uint32_t far = link_from(network, last);
            if (first != last && (near == to || vertex_is_nic(network, far)))
                continue;
            const uint32_t cables =
                first == last ? 1 : 2 + switch_graph_hops(router->graph, near, far);
            if (cables > best.cables)
                continue;
            equals = cables < best.cables ? 1 : equals + 1;
            if (equals == 1 || scramble(hash - equals) % equals == 0)
                best = (Ends){first, last, cables};
        }
    }
    return best;
}

static void cross_switches(const Router *router, Ends ends, const Walk *walk)
{
    Path *path = walk->path;
    const uint32_t near = link_to(router->network, ends.first);
    const uint32_t far = link_from(router->network, ends.last);
    for (uint32_t at = near, hops = ends.cables - 2; hops > 0; hops--) {
        /* Each switch hashes in its own way, or those of one tier would repeat the last's choice.
         */
        const uint64_t choice = walk->takes_first_way ? 0 : scramble(walk->hash + at);
        const Port *port = switch_graph_next_port(router->graph, at, far, hops, choice);
        take_link(router, port->link, walk);
        at = port->peer;
    }
    uint32_t pool = 0;
    if (router->pools && pools_find_narrow(router->pools, router->graph, near, far, &pool))
        path->pipes[path->count++] = pool;
    if (router->pools && pools_find_narrow(router->pools, router->graph, far, near, &pool))
        path->pipes[path->count++] = pool + 1;
    take_link(router, ends.last, walk);
}

static bool find(const Router *router, uint32_t from, uint32_t to, uint64_t label, Walk walk)
{
    Path *path = walk.path;
    path->count = 0;
    path->latency_ns = path->forwarding_ns_per_byte = 0;
    if (from == to)
        return true;
    walk.hash = scramble(scramble(label) ^ ((uint64_t)from << 32 | to));
    const Ends ends = choose_ends(router, from, to, walk.hash);
    if (ends.cables == NO_WAY)
        return false;
    take_link(router, ends.first, &walk);
    path->forwarding_ns_per_byte = 0;
    if (ends.cables > 1)
        cross_switches(router, ends, &walk);
    return true;
}

bool router_find(const Router *router, uint32_t from, uint32_t to, uint64_t label, Path *path)
{
    return find(router, from, to, label, (Walk){.reads_cables = true, .path = path});
}

bool router_find_for_stream(const Router *router, uint32_t from, uint32_t to, uint64_t label,
                            Path *path)
{
    return find(router, from, to, label,
                (Walk){0, router->are_ways_alike, router->has_delays, path});
}

uint32_t router_pipe_count(const Router *router)
{
    return router->pools ? router->pools->pools->len : network_link_count(router->network);
}

static Pool pipe_as_pool(const Router *router, PipeId pipe)
{
    if (router->pools)
        return g_array_index(router->pools->pools, Pool, pipe);
    const Network *network = router->network;
    const uint32_t from = link_from(network, pipe), to = link_to(network, pipe);
    return (Pool){link_cable(network, pipe)->GBps,
                  {from, to},
                  MAX(network_vertex(network, from)->tier, network_vertex(network, to)->tier)};
}

double router_pipe_GBps(const Router *router, PipeId pipe)
{
    return router->pools ? g_array_index(router->pools->pools, Pool, pipe).GBps
                         : link_cable(router->network, pipe)->GBps;
}

uint32_t router_pipe_tier(const Router *router, PipeId pipe)
{
    return pipe_as_pool(router, pipe).tier;
}

static char *end_name(const Network *network, const Pool *pool, int end)
{
    static const char *const tiers[] = {"switches", "leaves", "spines", "cores", "borders"};
    g_autofree char *name = network_vertex_name(network, pool->ends[end]);
    if (!pool->several[end])
        return g_steal_pointer(&name);
    const uint32_t other_tier = network_vertex(network, pool->ends[1 - end])->tier;
    if (other_tier >= pool->tier || other_tier > network_vertex(network, pool->ends[end])->tier)
        return g_strdup_printf("the group of %s", name);
    return g_strdup_printf("%s %s", end == 1 ? "its" : "the",
                           tiers[MIN(pool->tier, G_N_ELEMENTS(tiers) - 1)]);
}

char *router_pipe_name(const Router *router, PipeId pipe)
{
    const Pool pool = pipe_as_pool(router, pipe);
    g_autofree char *from = end_name(router->network, &pool, 0);
    g_autofree char *to = end_name(router->network, &pool, 1);
    return g_strdup_printf(pool.is_narrow ? "%s to %s, by the spines that join them" : "%s to %s",
                           from, to);
}
