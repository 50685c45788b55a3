#include "network/pools.h"

/* A switch is a spine with a stray host where over a quarter of its peers have this many times its
 * NICs. */
enum { STRAY_NIC_RATIO = 4 };

/* These keep the narrow pools few where thousands of leaves each lack a cable or two. */
#define NARROW_SHARE 0.9
enum { MOST_NARROW_POOLS = 1 << 20 };

#define NO_POOL UINT32_MAX

typedef struct {
    uint32_t level;  /* its tier, but by live cables, and with stray hosts left aside */
    uint32_t parent; /* in the forest of blocks, as it grows level by level */
    uint32_t block;  /* its root there, once its own level was joined */
    uint32_t up_pool;
    bool is_dead_end; /* above one block, and leading nowhere else: a leaf without hosts, say */
} Standing;

typedef struct {
    const SwitchGraph *graph;
    Standing *standings; /* by vertex */
    uint32_t *order;     /* switches, from the lowest level up */
    uint32_t ordered;
    Pools *pools;
} Pooling;

static bool is_leaf(const SwitchGraph *graph, uint32_t index)
{
    const Switch *self = &graph->switches[index];
    uint32_t to_fuller = 0;
    for (uint32_t i = self->ports.first; i < span_end(self->ports); i++)
        to_fuller +=
            graph->switches[graph->ports[i].peer].nic_cables >= STRAY_NIC_RATIO * self->nic_cables;
    return self->nic_cables > 0 && 4 * to_fuller <= self->ports.count;
}

static void find_levels(Pooling *pooling)
{
    const SwitchGraph *graph = pooling->graph;
    for (uint32_t index = 0; index < graph->network->vertices->len; index++) {
        const bool leaf = is_leaf(graph, index);
        pooling->standings[index] = (Standing){leaf, index, index, NO_POOL};
        if (leaf)
            pooling->order[pooling->ordered++] = index;
    }
    for (uint32_t next = 0; next < pooling->ordered; next++) {
        const uint32_t index = pooling->order[next];
        const Span ports = graph->switches[index].ports;
        for (uint32_t i = ports.first; i < span_end(ports); i++) {
            Standing *peer = &pooling->standings[graph->ports[i].peer];
            if (peer->level > 0)
                continue;
            peer->level = pooling->standings[index].level + 1;
            pooling->order[pooling->ordered++] = graph->ports[i].peer;
        }
    }
}

static uint32_t root_of(Standing *standings, uint32_t index)
{
    while (standings[index].parent != index) {
        standings[index].parent = standings[standings[index].parent].parent;
        index = standings[index].parent;
    }
    return index;
}

/* Leaves that share most of their NICs are one block. */
static void join_twin_leaves(Pooling *pooling, uint32_t leaf)
{
    const Network *network = pooling->graph->network;
    const Span links = network_vertex(network, leaf)->links;
    uint32_t dual_homed = 0;
    for (int joining = 0; joining < 2; joining++) {
        for (uint32_t i = links.first; i < span_end(links); i++) {
            const Vertex *nic = network_vertex(network, link_to(network, network->outgoing[i]));
            if (nic->host == NO_HOST || nic->links.count < 2)
                continue;
            dual_homed++;
            const uint32_t home = link_to(network, network->outgoing[nic->links.first]);
            if (joining && pooling->standings[home].level == 1)
                pooling->standings[root_of(pooling->standings, leaf)].parent =
                    root_of(pooling->standings, home);
        }
        if (2 * dual_homed <= pooling->graph->switches[leaf].nic_cables)
            return;
    }
}

static void join_lower_blocks(Pooling *pooling, uint32_t index)
{
    const SwitchGraph *graph = pooling->graph;
    Standing *standings = pooling->standings, *self = &standings[index];
    const Span ports = graph->switches[index].ports;
    self->is_dead_end = graph->switches[index].nic_cables == 0;
    for (uint32_t i = ports.first; i < span_end(ports); i++) {
        const Standing *peer = &standings[graph->ports[i].peer];
        if (peer->level >= self->level ||
            peer->block != standings[graph->ports[ports.first].peer].block)
            self->is_dead_end = false;
        if (peer->level < self->level)
            standings[root_of(standings, index)].parent = root_of(standings, graph->ports[i].peer);
    }
}

static void find_blocks(Pooling *pooling)
{
    Standing *standings = pooling->standings;
    for (uint32_t first = 0, end = 0; first < pooling->ordered; first = end) {
        const uint32_t level = standings[pooling->order[first]].level;
        for (; end < pooling->ordered && standings[pooling->order[end]].level == level; end++)
            (level == 1 ? join_twin_leaves : join_lower_blocks)(pooling, pooling->order[end]);
        /* A block is named by a switch of its own level, so that no two levels share a name. */
        for (uint32_t i = first; i < end; i++) {
            const uint32_t index = pooling->order[i], root = root_of(standings, index);
            if (standings[root].level != level)
                standings[root].parent = standings[index].parent = index;
            standings[index].block = root_of(standings, index);
        }
    }
}

/* Pools come in pairs, one for each way. */
static uint32_t add_pool_pair(Pools *pools, Pool pool)
{
    Pool back = pool;
    back.ends[0] = pool.ends[1];
    back.ends[1] = pool.ends[0];
    g_array_append_val(pools->pools, pool);
    return g_array_append_val(pools->pools, back)->len - 2;
}

typedef struct {
    guint64 key;
    uint32_t pool;
} KeyedPool;

static guint hash_pair(gconstpointer key)
{
    return (guint)((*(const guint64 *)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static GHashTable *pair_table_new(void)
{
    return g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL);
}

static uint32_t *pool_of_pair(GHashTable *table, uint32_t first, uint32_t second, bool create)
{
    const KeyedPool wanted = {(guint64)first << 32 | second, NO_POOL};
    KeyedPool *entry = g_hash_table_lookup(table, &wanted);
    if (!entry && create) {
        entry = g_new(KeyedPool, 1);
        *entry = wanted;
        g_hash_table_add(table, entry);
    }
    return entry ? &entry->pool : NULL;
}

static void add_link(Pools *pools, const Network *network, uint32_t index, LinkId link)
{
    Pool *pool = &g_array_index(pools->pools, Pool, index);
    const uint32_t ends[2] = {link_from(network, link), link_to(network, link)};
    pool->GBps += link_cable(network, link)->GBps;
    for (int end = 0; end < 2; end++) {
        pool->several[end] |= ends[end] != pool->ends[end];
        pool->tier = MAX(pool->tier, network_vertex(network, ends[end])->tier);
    }
    pools->of_link[link] = index;
}

static void pool_links(Pooling *pooling)
{
    const Network *network = pooling->graph->network;
    g_autoptr(GHashTable) sideways = pair_table_new();
    for (LinkId link = 0; link < network_link_count(network); link++) {
        const uint32_t from = link_from(network, link), to = link_to(network, link);
        const Standing *low = &pooling->standings[from], *high = &pooling->standings[to];
        const bool is_level = low->level == high->level;
        const bool by_blocks = is_level && low->block != high->block;
        const uint32_t first = by_blocks ? low->block : from, second = by_blocks ? high->block : to;
        /* Each cable is taken once, by the link that goes up, or else to the later block. */
        if (link_cable(network, link)->GBps <= 0 ||
            (is_level ? first >= second : low->level > high->level))
            continue;
        uint32_t *pool = is_level || high->is_dead_end ? pool_of_pair(sideways, first, second, true)
                                                       : &pooling->standings[low->block].up_pool;
        if (*pool == NO_POOL)
            *pool = add_pool_pair(pooling->pools, (Pool){.ends = {from, to}});
        add_link(pooling->pools, network, *pool, link);
        add_link(pooling->pools, network, *pool + 1, link ^ 1);
    }
}

static void add_narrow_pools(Pooling *pooling, uint32_t from, uint32_t to)
{
    const SwitchGraph *graph = pooling->graph;
    const Family *start = &graph->families[from], *goal = &graph->families[to];
    const Span ports = graph->switches[start->eldest].ports;
    double all_GBps = 0, usable_GBps = 0;
    for (uint32_t i = ports.first; i < span_end(ports); i++) {
        const Port *port = &graph->ports[i];
        const double GBps = link_cable(graph->network, port->link)->GBps;
        all_GBps += pooling->standings[port->peer].level > 1 ? GBps : 0;
        usable_GBps += goal->hops[port->peer_family] < goal->hops[from] ? GBps : 0;
    }
    if (usable_GBps <= 0 || usable_GBps >= NARROW_SHARE * all_GBps)
        return;
    *pool_of_pair(pooling->pools->narrow, from, to, true) = pooling->pools->pools->len;
    const Pool pool = {usable_GBps, .tier = MIN(2, graph->network->tiers), .is_narrow = true};
    for (uint32_t leaf = start->eldest; leaf != NO_VERTEX;
         leaf = graph->switches[leaf].next_sibling) {
        Pool own = pool;
        own.ends[0] = leaf;
        own.ends[1] = goal->eldest;
        add_pool_pair(pooling->pools, own);
    }
}

Pools *pools_new(const SwitchGraph *graph)
{
    const Network *network = graph->network;
    g_autofree Standing *standings = g_new0(Standing, network->vertices->len + 1);
    g_autofree uint32_t *order = g_new(uint32_t, network->vertices->len + 1);
    Pools *pools = g_new(Pools, 1);
    *pools = (Pools){g_array_new(FALSE, FALSE, sizeof(Pool)),
                     g_new0(uint32_t, network_link_count(network)), pair_table_new()};
    Pooling pooling = {graph, standings, order, 0, pools};
    find_levels(&pooling);
    find_blocks(&pooling);
    pool_links(&pooling);
    const guint most = pools->pools->len + MOST_NARROW_POOLS;
    for (uint32_t from = 0; from < graph->family_count; from++) {
        if (!graph->families[from].hops)
            continue;
        for (uint32_t to = 0; to < graph->family_count && pools->pools->len < most; to++)
            if (to != from && graph->families[to].hops)
                add_narrow_pools(&pooling, from, to);
    }
    return pools;
}

void pools_free(Pools *pools)
{
    g_array_unref(pools->pools);
    g_free(pools->of_link);
    g_hash_table_unref(pools->narrow);
    g_free(pools);
}

bool pools_find_narrow(const Pools *pools, const SwitchGraph *graph, uint32_t leaf, uint32_t other,
                       uint32_t *pool)
{
    const uint32_t *first = pool_of_pair(pools->narrow, graph->switches[leaf].family,
                                         graph->switches[other].family, false);
    if (first)
        *pool = *first + 2 * graph->switches[leaf].rank;
    return first != NULL;
}
