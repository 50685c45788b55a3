#include "comm/patterns.h"

#include <math.h>

#include "base/bounds.h"
#include "base/order.h"

/* A hop's measured latency includes this much of the cables at its two NICs. */
#define MEASURED_CABLES_NS 2000.0

/* An all-to-all is one round for each distance between two domains. Beyond this many flows, evenly
 * spaced rounds stand for all, and are sprayed. So many copies of the job may each have as many. */
enum { MOST_FLOWS = 1 << 21, FEWEST_ROUNDS = 16, FREE_COPIES = 8 };

/* A group's ranks in one NVLink domain, or in one site. */
typedef struct {
    const uint32_t *ranks;
    uint32_t count;
    uint32_t site;
} Part;

typedef struct {
    const Siblings *siblings;
    const Router *router;
    FlowSink sink;
    uint32_t first_node; /* of the copy */
    uint32_t domain_ranks;
    uint32_t most_channels;
    uint32_t most_rounds;
    Laid laid;
} Layer;

static double cable_ns(const Siting *siting, NodeNic nic)
{
    const Network *network = siting->network;
    const Span links =
        network_vertex(network, siting->nics[siting->node_nics[nic.node].first + nic.nic])->links;
    return links.count > 0 ? link_cable(network, network->outgoing[links.first])->latency_ns : 0;
}

/* This and the functions below return the latency that cables add. */
static double lay_between_nics(Layer *layer, NodeNic from, NodeNic to, uint32_t connection,
                               double weight)
{
    const Siting *siting = layer->siblings->siting;
    Path path;
    if (!siting_find(siting, layer->router, from, to, (uint64_t)siting->seed << 32 | connection,
                     &path))
        return (double)LIMIT_TIME_NS;
    layer->sink.add(layer->sink.context, &path, weight);
    if (path.latency_ns <= 0)
        return 0;
    double measured_ns = MIN(cable_ns(siting, from) + cable_ns(siting, to), MEASURED_CABLES_NS);
    return MAX(path.latency_ns - measured_ns, 0);
}

/* A node's GPUs own equal stretches of its row of NICs, so a rank may have several or share one. */
static double lay_between_ranks(Layer *layer, uint32_t from, uint32_t to, uint32_t connection,
                                double weight)
{
    const Siblings *siblings = layer->siblings;
    const uint32_t node_ranks = siblings->layout.ranks_per_node;
    const uint32_t gpus = MAX(siblings->cluster->gpus_per_node, node_ranks);
    const uint32_t from_node = layer->first_node + from / node_ranks;
    const uint32_t to_node = layer->first_node + to / node_ranks;
    const uint32_t from_nics = siblings->siting->node_nics[from_node].count;
    const uint32_t to_nics = siblings->siting->node_nics[to_node].count;
    /* In units that divide a rank's stretch, and a NIC at either end. */
    const uint32_t stretch = from_nics * to_nics;
    const uint32_t from_width = gpus * to_nics;
    const uint32_t to_width = gpus * from_nics;
    double latency_ns = 0;
    for (uint32_t done = 0, units = 0; done < stretch; done += units) {
        uint32_t from_at = from % node_ranks * stretch + done;
        uint32_t to_at = to % node_ranks * stretch + done;
        units = MIN(from_width - from_at % from_width, to_width - to_at % to_width);
        units = MIN(units, stretch - done);
        double own_ns = lay_between_nics(
            layer, (NodeNic){from_node, from_at / from_width}, (NodeNic){to_node, to_at / to_width},
            connection * gpus + from % node_ranks, weight * units / stretch);
        latency_ns = MAX(latency_ns, own_ns);
    }
    return latency_ns;
}

/* Channel i leaves by the NIC of a part's rank i and arrives at that of the other's, so it keeps to
 * a rail wherever the parts are alike. */
static double lay_channels(Layer *layer, Part from, Part to, uint32_t connection, double weight)
{
    uint32_t channels = MIN(from.count, to.count);
    double latency_ns = 0;
    for (uint32_t i = 0; i < MIN(channels, layer->most_channels); i++) {
        double own_ns = lay_between_ranks(layer, from.ranks[i], to.ranks[i], connection, weight);
        latency_ns = MAX(latency_ns, own_ns);
    }
    return latency_ns;
}

static void take_latency(Layer *layer, double latency_ns)
{
    layer->laid.latency_ns = MAX(layer->laid.latency_ns, latency_ns);
}

static void lay_ring(Layer *layer, const Part *parts, uint32_t count)
{
    double sum_ns = 0;
    double least_ns = HUGE_VAL;
    for (uint32_t i = 0; i < count && count > 1; i++) {
        double hop_ns = lay_channels(layer, parts[i], parts[(i + 1) % count], 0, 1);
        layer->laid.chain_ns = MAX(layer->laid.chain_ns, sum_ns);
        sum_ns += hop_ns;
        least_ns = MIN(least_ns, hop_ns);
    }
    /* A chunk takes every hop but one. */
    take_latency(layer, sum_ns - least_ns);
}

static void lay_next_rank(Layer *layer, const Part *parts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        take_latency(layer, lay_channels(layer, parts[i], parts[(i + 1) % count], 0, 1));
}

/* Node 0 is the root, odd nodes are leaves, and an edge spans a node's lowest bit. */
static uint32_t tree_parent(uint32_t node, uint32_t count)
{
    uint32_t bit = node & -node;
    uint32_t parent = (node ^ bit) | bit << 1;
    return parent < count ? parent : node ^ bit;
}

/* The second tree mirrors the first, or for an odd count is shifted by one. */
static uint32_t tree_part(uint32_t tree, uint32_t node, uint32_t count)
{
    return tree == 0 ? node : count % 2 == 0 ? count - 1 - node : (node + 1) % count;
}

static void lay_trees(Layer *layer, const Part *parts, uint32_t count)
{
    /* The busiest node has this many edges in both trees together. */
    double weight = 1.0 / MIN(count, 4);
    g_autofree double *edge_ns = g_new0(double, count);
    for (uint32_t tree = 0; tree < 2; tree++) {
        for (uint32_t node = 1; node < count; node++) {
            Part child = parts[tree_part(tree, node, count)];
            Part parent = parts[tree_part(tree, tree_parent(node, count), count)];
            edge_ns[node] = lay_channels(layer, child, parent, tree, weight);
            lay_channels(layer, parent, child, tree, weight);
        }
        for (uint32_t leaf = 1; leaf < count; leaf++) {
            double way_ns = 0;
            for (uint32_t node = leaf; node > 0; node = tree_parent(node, count))
                way_ns += edge_ns[node];
            take_latency(layer, way_ns);
        }
    }
}

/* With PXN, all that a domain has for one rank leaves by the NIC on that rank's rail. */
static void lay_all_to_all(Layer *layer, const Part *parts, uint32_t count)
{
    uint32_t rounds = MIN(count - 1, layer->most_rounds);
    /* Each sender has a connection of its own, which ECMP hashes by itself. */
    bool hashes = layer->router == layer->siblings->siting->router &&
                  layer->siblings->siting->routing == ROUTING_ECMP;
    for (uint32_t round = 0; round < rounds; round++) {
        uint32_t distance = 1 + (uint32_t)((round + 0.5) * (count - 1) / rounds);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t senders = hashes ? parts[i].count : 1;
            for (uint32_t sender = 0; sender < senders; sender++)
                take_latency(layer, lay_channels(layer, parts[i], parts[(i + distance) % count],
                                                 sender, 1.0 / rounds / senders));
        }
    }
}

/* How many parts from the first on are in its site. */
static uint32_t count_in_site(const Part *parts, uint32_t count)
{
    uint32_t same = 1;
    while (same < count && parts[same].site == parts[0].site)
        same++;
    return same;
}

static void lay_rings_in_sites(Layer *layer, const Part *parts, uint32_t count)
{
    SiteSpread *spread = &layer->laid.spread;
    uint32_t sites = 0;
    for (uint32_t first = 0, domains = 0; first < count; first += domains, sites++) {
        domains = count_in_site(parts + first, count - first);
        lay_ring(layer, parts + first, domains);
        uint32_t ranks = 0;
        for (uint32_t i = first; i < first + domains; i++)
            ranks += parts[i].count;
        spread->most_ranks = MAX(spread->most_ranks, ranks);
        spread->most_domains = MAX(spread->most_domains, domains);
        spread->fewest_ranks = MIN(spread->fewest_ranks, ranks);
    }
    spread->sites = MAX(spread->sites, sites);
}

static void lay_rings_across_sites(Layer *layer, const Part *parts, uint32_t count)
{
    g_autofree uint32_t *ranks =
        g_new(uint32_t, layout_group_ranks(&layer->siblings->layout, layer->siblings->group));
    g_autofree Part *sites = g_new0(Part, count);
    uint32_t site_count = 0;
    for (uint32_t i = 0, listed = 0; i < count; i++) {
        if (i == 0 || parts[i].site != parts[i - 1].site)
            sites[site_count++].ranks = ranks + listed;
        for (uint32_t r = 0; r < parts[i].count; r++)
            ranks[listed++] = parts[i].ranks[r];
        sites[site_count - 1].count += parts[i].count;
    }
    lay_ring(layer, sites, site_count);
}

static const struct {
    void (*lay)(Layer *layer, const Part *parts, uint32_t count);
    bool goes_by_sites;
} patterns[PATTERN_COUNT] = {
    [PATTERN_RING] = {lay_ring},
    [PATTERN_RING_IN_SITES] = {lay_rings_in_sites, true},
    [PATTERN_RING_ACROSS_SITES] = {lay_rings_across_sites, true},
    [PATTERN_TREES] = {lay_trees},
    [PATTERN_ALL_TO_ALL] = {lay_all_to_all},
    [PATTERN_NEXT_RANK] = {lay_next_rank},
};

static int compare_sites(const void *a_data, const void *b_data)
{
    const Part *a = a_data;
    const Part *b = b_data;
    return ORDER(a->site, b->site);
}

static void split_by_domains(const Layer *layer, const uint32_t *ranks, uint32_t count,
                             GArray *parts)
{
    const Siblings *siblings = layer->siblings;
    g_array_set_size(parts, 0);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               ranks[end] / layer->domain_ranks == ranks[first] / layer->domain_ranks)
            end++;
        uint32_t node = layer->first_node + ranks[first] / siblings->layout.ranks_per_node;
        const Part part = {ranks + first, end - first, siting_site(siblings->siting, node)};
        g_array_append_val(parts, part);
    }
}

static void lay_groups(Layer *layer, Pattern pattern, uint32_t stage)
{
    const Layout *layout = &layer->siblings->layout;
    Group group = layer->siblings->group;
    g_autofree uint32_t *ranks = g_new(uint32_t, layout_group_ranks(layout, group));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    for (uint32_t i = 0, count = layout_sibling_count(layout, group); i < count; i++) {
        split_by_domains(layer, ranks, layout_sibling_ranks(layout, group, stage, i, ranks), parts);
        if (patterns[pattern].goes_by_sites)
            g_array_sort(parts, compare_sites);
        if (parts->len > 1)
            patterns[pattern].lay(layer, &g_array_index(parts, Part, 0), parts->len);
    }
}

static void lay_pipeline(Layer *layer, uint32_t stage)
{
    const Layout *layout = &layer->siblings->layout;
    uint32_t other_stage = (stage + layer->siblings->stage_shift) % layout->pp;
    for (uint32_t i = 0, count = layout_stage_gpus(layout); i < count; i++) {
        uint32_t from = layout_rank(layout, (Seat){stage, i});
        uint32_t to = layout_rank(layout, (Seat){other_stage, i});
        if (from / layer->domain_ranks != to / layer->domain_ranks)
            take_latency(layer, lay_between_ranks(layer, from, to, 0, 1));
    }
}

static uint32_t most_rounds(const Siblings *siblings)
{
    uint32_t crowd = MAX(siblings->siting->copies / FREE_COPIES, 1);
    return MAX(MOST_FLOWS / siblings->layout.gpus / crowd, FEWEST_ROUNDS);
}

const Router *pattern_router(const Siblings *siblings, Pattern pattern)
{
    bool is_sprayed =
        pattern == PATTERN_ALL_TO_ALL &&
        layout_group_ranks(&siblings->layout, siblings->group) > most_rounds(siblings);
    return is_sprayed ? siting_spraying_router(siblings->siting) : siblings->siting->router;
}

double pattern_rack_channels(const Cluster *cluster, Pattern pattern)
{
    if (pattern == PATTERN_RING || pattern == PATTERN_RING_IN_SITES)
        return RACK_CHANNELS;
    return pattern == PATTERN_TREES ? ceil(cluster->fabric.domain_nics) : LIMIT_GPUS;
}

Laid pattern_lay(const Siblings *siblings, Pattern pattern, uint32_t stage, uint32_t copy,
                 FlowSink sink)
{
    Layer layer = {
        siblings,
        pattern_router(siblings, pattern),
        sink,
        .first_node = copy * siblings->siting->nodes,
        .domain_ranks = layout_domain_ranks(&siblings->layout, siblings->cluster),
        .most_channels = LIMIT_GPUS,
        .most_rounds = most_rounds(siblings),
        .laid.spread.fewest_ranks = LIMIT_GPUS,
    };
    if (pattern == PATTERN_NEXT_RANK)
        layer.most_channels = 1;
    else if (layer.domain_ranks > siblings->layout.ranks_per_node)
        layer.most_channels = (uint32_t)pattern_rack_channels(siblings->cluster, pattern);
    if (pattern == PATTERN_PIPELINE)
        lay_pipeline(&layer, stage);
    else
        lay_groups(&layer, pattern, stage);
    return layer.laid;
}
