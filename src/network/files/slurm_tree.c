#include "network/files/slurm_tree.h"

#include <string.h>

#include "base/units.h"
#include "network/fat_tree.h"
#include "network/host_list.h"

static const char *const kind_names[] = {"switch", "block", "ring"};

/* A switch of the file stands for all those of its place in the fabric, such as one on each rail.
 */
typedef struct {
    char *name;
    Place place;
    bool is_leaf;
    Span children; /* of the tree's `members` */
    /* Set as the network is built: */
    uint32_t parents;
    uint32_t parents_left;
    uint32_t height; /* 0 for a leaf */
    double down_GBps;
} Group;

struct SlurmTree {
    SlurmKind kind;
    GArray *groups;      /* of Group; their indexes are those of their vertices */
    GHashTable *by_name; /* to the group's index + 1 */
    GPtrArray *members;  /* names */
};

SlurmTree *slurm_tree_new(void)
{
    SlurmTree *tree = g_new(SlurmTree, 1);
    *tree = (SlurmTree){SLURM_SWITCH, g_array_new(FALSE, FALSE, sizeof(Group)),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        g_ptr_array_new_with_free_func(g_free)};
    return tree;
}

void slurm_tree_free(SlurmTree *tree)
{
    g_array_unref(tree->groups);
    g_hash_table_unref(tree->by_name);
    g_ptr_array_unref(tree->members);
    g_free(tree);
}

static Group *group_at(const SlurmTree *tree, uint32_t index)
{
    return &g_array_index(tree->groups, Group, index);
}

/* Its index + 1, or 0. */
static uint32_t find_in(GHashTable *names, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(names, name));
}

static void drop_repeats(GPtrArray *members, guint first)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint kept = first;
    for (guint i = first; i < members->len; i++) {
        char *name = members->pdata[i];
        if (g_hash_table_contains(seen, name))
            continue;
        g_hash_table_add(seen, name);
        members->pdata[i] = members->pdata[kept];
        members->pdata[kept++] = name;
    }
    g_ptr_array_set_size(members, (gint)kept);
}

static void add_group(SlurmTree *tree, const char *name, Group group)
{
    group.name = g_strdup(name);
    group.children.count = tree->members->len - group.children.first;
    g_array_append_val(tree->groups, group);
    g_hash_table_insert(tree->by_name, group.name, GUINT_TO_POINTER(tree->groups->len));
}

bool slurm_tree_add(SlurmTree *tree, SlurmRecord record, GError **error)
{
    const char *kind = kind_names[record.kind];
    if (tree->groups->len > 0 && record.kind != tree->kind)
        return fail_at(error, record.place, "a %s follows a %s; expected one kind of topology",
                       kind, kind_names[tree->kind]);
    tree->kind = record.kind;
    if (!record.name || !*record.name || strlen(record.name) > LIMIT_HOST_NAME_BYTES)
        return fail_at(error, record.place, "cannot use the %s's name; expected 1 to %u bytes",
                       kind, LIMIT_HOST_NAME_BYTES);
    if (find_in(tree->by_name, record.name))
        return fail_at(error, record.place, "%s %s comes twice; expected each once", kind,
                       record.name);
    if (record.switches && (record.nodes || record.kind != SLURM_SWITCH))
        return fail_at(error, record.place, "%s %s cannot hold switches; expected only nodes", kind,
                       record.name);
    if (record.kind == SLURM_SWITCH && !record.nodes && !record.switches)
        return fail_at(error, record.place, "switch %s holds nothing; expected nodes or switches",
                       record.name);
    const Group group = {NULL, record.place, !record.switches, {tree->members->len}};
    const char *list = record.switches ? record.switches : record.nodes;
    if (list && !host_list_expand(list, record.place, tree->members, error))
        return false;
    drop_repeats(tree->members, group.children.first);
    add_group(tree, record.name, group);
    return network_check_size(0, tree->groups->len, 0, record.place, error);
}

/* Blocks and rings are leaves. Nothing says what joins them, so one switch does. */
static void add_spine(SlurmTree *tree)
{
    const Group spine = {NULL, group_at(tree, 0)->place, false, {tree->members->len}};
    for (guint i = 0; i < tree->groups->len; i++)
        g_ptr_array_add(tree->members, g_strdup(group_at(tree, i)->name));
    g_autoptr(GString) name = g_string_new("spine");
    while (find_in(tree->by_name, name->str))
        g_string_append_c(name, '0');
    add_group(tree, name->str, spine);
}

static uint32_t child_of(const SlurmTree *tree, const Group *group, uint32_t index)
{
    return find_in(tree->by_name, tree->members->pdata[group->children.first + index]) - 1;
}

static bool count_parents(const SlurmTree *tree, GError **error)
{
    for (guint i = 0; i < tree->groups->len; i++) {
        const Group *group = group_at(tree, i);
        for (uint32_t j = 0; !group->is_leaf && j < group->children.count; j++) {
            if (child_of(tree, group, j) == UINT32_MAX)
                return fail_at(
                    error, group->place,
                    "switch %s holds %s, which is not in the file; expected a record of it",
                    group->name, (const char *)tree->members->pdata[group->children.first + j]);
            Group *child = group_at(tree, child_of(tree, group, j));
            child->parents_left = ++child->parents;
        }
    }
    return true;
}

/* Every switch comes before those that it holds. */
static bool order_downward(const SlurmTree *tree, uint32_t *order, GError **error)
{
    uint32_t count = 0;
    for (guint i = 0; i < tree->groups->len; i++)
        if (group_at(tree, i)->parents == 0)
            order[count++] = i;
    for (uint32_t next = 0; next < count; next++) {
        const Group *group = group_at(tree, order[next]);
        for (uint32_t j = 0; !group->is_leaf && j < group->children.count; j++)
            if (--group_at(tree, child_of(tree, group, j))->parents_left == 0)
                order[count++] = child_of(tree, group, j);
    }
    for (guint i = 0; i < tree->groups->len; i++) {
        const Group *group = group_at(tree, i);
        if (group->parents_left > 0 && !group->is_leaf)
            return fail_at(error, group->place,
                           "switch %s is in or under a circle of switches; expected a tree",
                           group->name);
    }
    return true;
}

typedef struct {
    uint32_t leaves;
    uint32_t leaves_joined;
} HostLeaves;

/* A node under several leaves spreads its NICs over them, in the order of the file. */
static void join_host(TopologyReading *reading, const SlurmTree *tree, uint32_t leaf, uint32_t host,
                      HostLeaves *own)
{
    const Span nics = network_host(reading->network, host)->nics;
    g_assert(own->leaves_joined < own->leaves);
    uint64_t slots = MAX(nics.count, own->leaves);
    double GBps = reading->cluster->nic_gbps / BITS_PER_BYTE * nics.count / (double)slots;
    uint64_t first = own->leaves_joined * slots / own->leaves;
    uint64_t end = ++own->leaves_joined * slots / own->leaves;
    for (uint64_t slot = first; slot < end; slot++) {
        uint32_t nic = nics.first + (uint32_t)(slot * nics.count / slots);
        network_add_cable(reading->network, (Cable){{nic, leaf}, GBps});
        group_at(tree, leaf)->down_GBps += GBps;
    }
}

static bool add_hosts(const SlurmTree *tree, TopologyReading *reading, GError **error)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree HostLeaves *leaves = g_new0(HostLeaves, tree->members->len + 1);
    Network *network = reading->network;
    uint32_t nics = reading->cluster->nics_per_node;
    for (guint i = 0; i < tree->groups->len; i++) {
        const Group *group = group_at(tree, i);
        for (uint32_t j = 0; group->is_leaf && j < group->children.count; j++) {
            char *name = tree->members->pdata[group->children.first + j];
            if (find_in(by_name, name) && tree->kind != SLURM_SWITCH)
                return fail_at(error, group->place, "node %s is in a second %s; expected one", name,
                               kind_names[tree->kind]);
            if (!find_in(by_name, name))
                g_hash_table_insert(by_name, name,
                                    GUINT_TO_POINTER(network_add_host(network, name, nics) + 1));
            leaves[find_in(by_name, name) - 1].leaves++;
            if (!network_check_size((double)network->hosts->len * nics, 0, 0, group->place, error))
                return false;
        }
    }
    for (guint i = 0; i < tree->groups->len; i++) {
        const Group *group = group_at(tree, i);
        for (uint32_t j = 0; group->is_leaf && j < group->children.count; j++) {
            uint32_t host = find_in(by_name, tree->members->pdata[group->children.first + j]) - 1;
            join_host(reading, tree, i, host, &leaves[host]);
        }
    }
    return network->hosts->len > 0 ||
           fail_at(error, topology_place(reading), "the file names no node; expected at least one");
}

static bool join_children(const SlurmTree *tree, TopologyReading *reading, uint32_t index,
                          GError **error)
{
    const Cluster *cluster = reading->cluster;
    const double ratios[] = {cluster->oversubscription, cluster->pod_oversubscription, 1};
    double nic_GBps = cluster->nic_gbps / BITS_PER_BYTE;
    Group *group = group_at(tree, index);
    for (uint32_t j = 0; !group->is_leaf && j < group->children.count; j++) {
        uint32_t lower = child_of(tree, group, j);
        const Group *child = group_at(tree, lower);
        double GBps = child->down_GBps / ratios[MIN(child->height, 2)] / child->parents;
        const Uplinks uplinks = fat_tree_uplinks(GBps / nic_GBps, nic_GBps);
        if (!network_check_size(0, 0, (double)reading->network->cables->len + uplinks.count,
                                group->place, error))
            return false;
        for (uint32_t i = 0; GBps > 0 && i < uplinks.count; i++)
            network_add_cable(reading->network, (Cable){{lower, index}, uplinks.GBps});
        group->down_GBps += GBps;
        group->height = MAX(group->height, child->height + 1);
    }
    return true;
}

static void note_assumptions(const SlurmTree *tree, const TopologyReading *reading)
{
    const Cluster *cluster = reading->cluster;
    uint32_t height = 0;
    for (guint i = 0; i < tree->groups->len; i++)
        height = MAX(height, group_at(tree, i)->height);
    g_autofree char *above = height > 1
                                 ? g_strdup_printf(", the next tier by pod_oversubscription = %g",
                                                   cluster->pod_oversubscription)
                                 : g_strdup("");
    notes_add(reading->notes,
              "%s has no rates, so a node has the cluster's %u NIC%s of %g Gb/s, and a leaf is "
              "narrowed by oversubscription = %g%s",
              reading->path, cluster->nics_per_node, plural(cluster->nics_per_node),
              cluster->nic_gbps, cluster->oversubscription, above);
    if (height <= 1 && cluster->pod_oversubscription > 1)
        notes_add(reading->notes, "pod_oversubscription has no effect, as %s has no third tier",
                  reading->path);
    if (tree->kind != SLURM_SWITCH)
        notes_add(reading->notes,
                  "%s has no switches, so each %s is taken as a leaf, under one spine; NVLink "
                  "between its nodes is up to nvlink_domain, which is %u GPUs",
                  reading->path, kind_names[tree->kind], cluster->fabric.nvlink_domain);
}

bool slurm_tree_build(SlurmTree *tree, TopologyReading *reading, GError **error)
{
    if (!fat_tree_check_nics(reading->cluster, error))
        return false;
    if (tree->kind == SLURM_SWITCH) {
        reading->network->file.switches = tree->groups->len;
        reading->network->file.links = tree->members->len;
    } else if (tree->groups->len > 1) {
        add_spine(tree);
    }
    for (guint i = 0; i < tree->groups->len; i++)
        network_add_switch(reading->network, group_at(tree, i)->name);
    g_autofree uint32_t *order = g_new0(uint32_t, tree->groups->len + 1);
    if (!count_parents(tree, error) || !order_downward(tree, order, error) ||
        !add_hosts(tree, reading, error))
        return false;
    for (guint i = tree->groups->len; i-- > 0;)
        if (!join_children(tree, reading, order[i], error))
            return false;
    note_assumptions(tree, reading);
    return true;
}
