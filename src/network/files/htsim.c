/* htsim's description of a fat tree of two or three tiers. A radix counts cables, and a bundle is
 * the parallel ones from a switch to each of those below it. */
#include <inttypes.h>
#include <math.h>

#include "base/names.h"
#include "base/units.h"
#include "network/files/format.h"

enum { MOST_TIERS = 3 };

typedef struct {
    double down_gbps;
    uint32_t radix_down;
    uint32_t radix_up;
    double oversubscription; /* 0 where it is not given */
    uint32_t bundle;
    double down_latency_ns;
    double switch_latency_ns;
    double queue;
    Place place;
    uint32_t first_vertex;
} Tier;

typedef struct {
    uint32_t hosts;
    uint32_t tier_count;
    uint32_t pod_hosts;
    Tier tiers[MOST_TIERS];
    /* What follows from those: */
    uint32_t pods;
    uint32_t pod_leaves;
    uint32_t pod_spines;
    uint32_t spine_cores;
} Tree;

#define AT(member) offsetof(Tree, member)

static const Field tree_keys[] = {
    {"Nodes", FIELD_COUNT, AT(hosts), 1, LIMIT_NICS},
    {"Tiers", FIELD_COUNT, AT(tier_count), 2, MOST_TIERS},
    {"Podsize", FIELD_COUNT, AT(pod_hosts), 1, LIMIT_NICS},
    {0},
};

#undef AT
#define AT(member) offsetof(Tier, member)

static const Field tier_keys[] = {
    {"Downlink_speed_Gbps", FIELD_REAL, AT(down_gbps), 0.001, 1e6},
    {"Radix_Down", FIELD_COUNT, AT(radix_down), 1, LIMIT_NICS},
    {"Radix_Up", FIELD_COUNT, AT(radix_up), 0, LIMIT_SWITCHES},
    {"Oversubscribed", FIELD_REAL, AT(oversubscription), 0.001, 1e6},
    {"Bundle", FIELD_COUNT, AT(bundle), 1, LIMIT_SWITCHES, "1"},
    {"Downlink_Latency_ns", FIELD_REAL, AT(down_latency_ns), 0, MOST_CABLE_LATENCY_NS},
    {"Switch_Latency_ns", FIELD_REAL, AT(switch_latency_ns), 0, MOST_CABLE_LATENCY_NS},
    {"Queue_Down", FIELD_REAL, AT(queue), 0, 1e18},
    {"Queue_Up", FIELD_REAL, AT(queue), 0, 1e18},
    {0},
};

static bool fail_as_unknown_key(const char *key, const Field *keys, Place place, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    fields_add_names(keys, names);
    g_ptr_array_add(names, g_strdup("Tier"));
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = names_hint((const char *const *)names->pdata, key);
    return fail_at(error, place, "unknown key '%.60s'; %s", key, hint);
}

static bool take_pair(Tree *tree, Tier **tier, const char *key, const char *value, Place place,
                      GError **error)
{
    if (names_match(key, "Tier")) {
        const Field field = {"Tier", FIELD_COUNT, 0, 0,
                             (tree->tier_count ? tree->tier_count : MOST_TIERS) - 1};
        uint32_t index = 0;
        if (!field_parse(&field, &index, value, field.name, place, error))
            return false;
        *tier = &tree->tiers[index];
        if ((*tier)->place.source)
            return fail_at(error, place, "Tier %u comes twice; expected each once", index);
        (*tier)->place = place;
        return true;
    }
    const Field *of_tree = fields_find(tree_keys, key);
    const Field *field = of_tree || !*tier ? of_tree : fields_find(tier_keys, key);
    if (!field)
        return fail_as_unknown_key(key, *tier ? tier_keys : tree_keys, place, error);
    return field_parse(field, of_tree ? (void *)tree : *tier, value, field->name, place, error);
}

static bool read_pairs(TopologyReading *reading, Tree *tree, GError **error)
{
    Tier *tier = NULL;
    Word key;
    Word value;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_word(reading->reader, &key, error)) == READ_ITEM) {
        const Place place = topology_place(reading);
        status = text_reader_word(reading->reader, &value, error);
        if (status == READ_FAILED)
            return false;
        if (status == READ_END || value.starts_line)
            return fail_at(error, place, "'%.60s' has no value; expected a key and a number",
                           key.text);
        if (!take_pair(tree, &tier, key.text, value.text, place, error))
            return false;
    }
    return status == READ_END;
}

static bool check_complete(const Tree *tree, Place end, GError **error)
{
    const char *lacking = tree->hosts == 0        ? "Nodes"
                          : tree->tier_count == 0 ? "Tiers"
                          : tree->pod_hosts == 0  ? "Podsize"
                                                  : NULL;
    if (lacking)
        return fail_at(error, end, "the file has no %s; expected that key at its top", lacking);
    for (uint32_t i = 0; i < tree->tier_count; i++) {
        const Tier *tier = &tree->tiers[i];
        if (!tier->place.source)
            return fail_at(error, end, "the file has no Tier %u; expected %u tiers", i,
                           tree->tier_count);
        lacking = tier->down_gbps <= 0                              ? "Downlink_speed_Gbps"
                  : tier->radix_down == 0                           ? "Radix_Down"
                  : tier->radix_up == 0 && i + 1 < tree->tier_count ? "Radix_Up"
                                                                    : NULL;
        if (lacking)
            return fail_at(error, tier->place, "Tier %u has no %s; expected that key", i, lacking);
    }
    return tree->tiers[0].bundle == 1 ||
           fail_at(error, tree->tiers[0].place, "Tier 0 has a Bundle; expected one cable a host");
}

static bool divide(const char *name, uint32_t whole, const char *part_name, uint32_t part,
                   Place place, uint32_t *parts, GError **error)
{
    *parts = whole / part;
    return whole % part == 0 || fail_at(error, place, "%s is %u; expected a multiple of %s, %u",
                                        name, whole, part_name, part);
}

/* The file says some things twice. `below` is the switches that each of this tier must reach. */
static bool check_joint(const Tree *tree, uint32_t index, uint32_t below, GError **error)
{
    const Tier *upper = &tree->tiers[index];
    const Tier *lower = upper - 1;
    uint64_t needed = (uint64_t)below * upper->bundle;
    if (upper->radix_down != needed)
        return fail_at(error, upper->place,
                       "Tier %u has a Radix_Down of %u; expected %" PRIu64
                       ", for a Bundle of %u to each "
                       "of %u %s",
                       index, upper->radix_down, needed, upper->bundle, below,
                       index == 1 ? "switches of a pod" : "pods");
    double ratio = lower->radix_down * lower->down_gbps / (lower->radix_up * upper->down_gbps);
    if (lower->oversubscription > 0 && fabs(lower->oversubscription / ratio - 1) > 0.01)
        return fail_at(error, lower->place,
                       "Tier %u is Oversubscribed %g; expected %g, as its radices and speeds give",
                       index - 1, lower->oversubscription, ratio);
    return true;
}

static bool settle(Tree *tree, GError **error)
{
    const Tier *tiers = tree->tiers;
    const Place top = tiers[0].place;
    if (tree->tier_count == 2 && tree->pod_hosts != tree->hosts)
        return fail_at(error, top,
                       "two tiers cannot join pods; expected a Podsize of %u, or Tiers 3",
                       tree->hosts);
    if (!divide("Nodes", tree->hosts, "Podsize", tree->pod_hosts, top, &tree->pods, error) ||
        !divide("Podsize", tree->pod_hosts, "Radix_Down", tiers[0].radix_down, top,
                &tree->pod_leaves, error) ||
        !divide("Radix_Up", tiers[0].radix_up, "the Bundle above", tiers[1].bundle, top,
                &tree->pod_spines, error) ||
        !check_joint(tree, 1, tree->pod_leaves, error))
        return false;
    if (tree->tier_count == MOST_TIERS &&
        (!divide("Radix_Up", tiers[1].radix_up, "the Bundle above", tiers[2].bundle, tiers[1].place,
                 &tree->spine_cores, error) ||
         !check_joint(tree, 2, tree->pods, error)))
        return false;
    double leaves = (double)tree->pods * tree->pod_leaves;
    double spines = (double)tree->pods * tree->pod_spines;
    return network_check_size(
        tree->hosts, leaves + spines + (double)tree->pod_spines * tree->spine_cores,
        tree->hosts + leaves * tiers[0].radix_up + spines * tree->spine_cores * tiers[2].bundle,
        top, error);
}

/* A path through a switch takes two of its cables, so each gets half of its latency. */
static void add_bundle(Network *network, const Tree *tree, uint32_t tier, uint32_t lower,
                       uint32_t upper)
{
    const Tier *above = &tree->tiers[tier];
    const Tier *below = tier > 0 ? above - 1 : &(Tier){0};
    const Cable cable = {{below->first_vertex + lower, above->first_vertex + upper},
                         above->down_gbps / BITS_PER_BYTE,
                         above->down_latency_ns +
                             (above->switch_latency_ns + below->switch_latency_ns) / 2};
    for (uint32_t i = 0; i < above->bundle; i++)
        network_add_cable(network, cable);
}

static void build(Tree *tree, Network *network)
{
    const uint32_t counts[MOST_TIERS] = {tree->pods * tree->pod_leaves,
                                         tree->pods * tree->pod_spines,
                                         tree->pod_spines * tree->spine_cores};
    for (uint32_t i = 0; i < tree->hosts; i++)
        network_add_host(network, NULL, 1);
    for (size_t tier = 0; tier < MOST_TIERS; tier++) {
        tree->tiers[tier].first_vertex = network->vertices->len;
        for (uint32_t i = 0; i < counts[tier]; i++)
            network_add_switch(network, NULL);
    }
    for (uint32_t host = 0; host < tree->hosts; host++)
        add_bundle(network, tree, 0, host, host / tree->tiers[0].radix_down);
    for (uint32_t leaf = 0; leaf < counts[0]; leaf++)
        for (uint32_t i = 0; i < tree->pod_spines; i++)
            add_bundle(network, tree, 1, leaf, leaf / tree->pod_leaves * tree->pod_spines + i);
    for (uint32_t spine = 0; spine < counts[1]; spine++)
        for (uint32_t i = 0; i < tree->spine_cores; i++)
            add_bundle(network, tree, 2, spine, spine % tree->pod_spines + i * tree->pod_spines);
    network->file.switches = network->vertices->len - tree->hosts;
    network->file.links = network->cables->len;
}

static bool read_file(TopologyReading *reading, GError **error)
{
    Tree tree = {0};
    for (size_t i = 0; i < MOST_TIERS; i++)
        fields_init(tier_keys, &tree.tiers[i]);
    if (!read_pairs(reading, &tree, error))
        return false;
    if (tree.tier_count == 2 && tree.pod_hosts == 0)
        tree.pod_hosts = tree.hosts;
    if (!check_complete(&tree, topology_place(reading), error) || !settle(&tree, error))
        return false;
    build(&tree, reading->network);
    for (size_t i = 0; i < MOST_TIERS; i++)
        if (tree.tiers[i].queue > 0)
            notes_add(reading->notes,
                      "%s: the sizes of queues are not used, as flows have no packets",
                      reading->path);
    return true;
}

const TopologyFormat htsim_topology = {"htsim's topology file", "^\\h*(Tiers?|Podsize)\\h+\\d",
                                       read_file};
