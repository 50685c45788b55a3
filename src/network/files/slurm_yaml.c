/* Slurm's topology.yaml: a list of topologies, of which one is the cluster's. */
#include <string.h>

#include "base/names.h"
#include "network/files/slurm_tree.h"
#include "network/files/yaml_source.h"

/* By SlurmKind: the key of a topology, of its list, and of each item's name. */
static const struct {
    const char *key;
    const char *list;
    const char *name;
} kinds[] = {
    {"tree", "switches", "switch"}, {"block", "blocks", "block"}, {"ring", "rings", "ring"}};

/* -1 for one that has no switches, blocks or rings. */
static int kind_of(const YamlSource *source, const yaml_node_t *topology)
{
    for (int kind = 0; kind < (int)G_N_ELEMENTS(kinds); kind++)
        if (yaml_source_member(source, topology, kinds[kind].key))
            return kind;
    return -1;
}

/* The default, or else the first, of those that can be read. */
static const yaml_node_t *choose(const YamlSource *source, const yaml_node_t *root, Notes *notes)
{
    static const char *const truths[] = {"true", "yes", NULL};
    const yaml_node_t *chosen = NULL;
    const yaml_node_t *topology = NULL;
    for (ptrdiff_t i = 0; (topology = yaml_source_item(source, root, i)); i++) {
        const char *text =
            yaml_source_text(yaml_source_member(source, topology, "cluster_default"));
        bool is_default = text && names_find(truths, text) >= 0;
        if (kind_of(source, topology) >= 0 && (!chosen || is_default))
            chosen = topology;
        if (chosen == topology && is_default)
            break;
    }
    const char *name = yaml_source_text(yaml_source_member(source, chosen, "topology"));
    if (chosen && yaml_source_item(source, root, 1))
        notes_add(notes, "%s has several topologies, of which %.60s is taken", source->start.source,
                  name ? name : "one without a name");
    return chosen;
}

static bool read_list_of(const YamlSource *source, const yaml_node_t *record, const char *key,
                         const char **text, GError **error)
{
    const yaml_node_t *node = yaml_source_member(source, record, key);
    *text = yaml_source_text(node);
    if (*text && !**text)
        *text = NULL;
    return !node || yaml_source_text(node) ||
           fail_at(error, yaml_source_place(source, node),
                   "cannot read the %s; expected a host list, such as gpu[01-04]", key);
}

static bool read_topologies(const YamlSource *source, TopologyReading *reading, GError **error)
{
    const yaml_node_t *root = yaml_document_get_root_node(source->document);
    const yaml_node_t *topology = choose(source, root, reading->notes);
    if (!topology)
        return fail_at(
            error, source->start,
            "no topology is a tree, a block or a ring; expected a list with one of them, "
            "since flat and torus3d have no switches to read");
    int kind = kind_of(source, topology);
    const yaml_node_t *list = yaml_source_member(
        source, yaml_source_member(source, topology, kinds[kind].key), kinds[kind].list);
    if (!yaml_source_item(source, list, 0))
        return fail_at(error, yaml_source_place(source, topology),
                       "the %s is empty; expected a list of %s", kinds[kind].key, kinds[kind].list);
    g_autoptr(SlurmTree) tree = slurm_tree_new();
    const yaml_node_t *node = NULL;
    for (ptrdiff_t i = 0; (node = yaml_source_item(source, list, i)); i++) {
        SlurmRecord record = {(SlurmKind)kind,
                              yaml_source_text(yaml_source_member(source, node, kinds[kind].name)),
                              .place = yaml_source_place(source, node)};
        if (!read_list_of(source, node, "nodes", &record.nodes, error) ||
            !read_list_of(source, node, "children", &record.switches, error) ||
            !slurm_tree_add(tree, record, error))
            return false;
    }
    return slurm_tree_build(tree, reading, error);
}

static bool read_file(TopologyReading *reading, GError **error)
{
    return yaml_source_read(reading, read_topologies, error);
}

const TopologyFormat slurm_yaml_topology = {
    "Slurm's topology.yaml", "^[-\\h]*(topology|cluster_default|tree|block)\\h*:", read_file, true};
