/* Slurm's topology.yaml: a list of topologies, of which one is the cluster's. */
#include <string.h>

#include "base/names.h"
#include "base/yaml_stream.h"
#include "network/files/slurm_tree.h"

/* By SlurmKind: the key of a topology, of its list, and of each item's name. */
static const struct {
    const char *key;
    const char *list;
    const char *name;
} kinds[] = {
    {"tree", "switches", "switch"}, {"block", "blocks", "block"}, {"ring", "rings", "ring"}};

typedef struct {
    yaml_document_t *document;
    Place start;
} Source;

static Place place_of(const Source *source, const yaml_node_t *node)
{
    return (Place){source->start.source, source->start.line + node->start_mark.line};
}

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* NULL where `map` is none, or lacks the key. */
static const yaml_node_t *member(const Source *source, const yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const char *name = text_of(yaml_document_get_node(source->document, pair->key));
        if (name && names_match(name, key))
            return yaml_document_get_node(source->document, pair->value);
    }
    return NULL;
}

/* NULL past the end, and where `list` is none. */
static const yaml_node_t *item(const Source *source, const yaml_node_t *list, ptrdiff_t index)
{
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        index >= list->data.sequence.items.top - list->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(source->document, list->data.sequence.items.start[index]);
}

/* -1 for one that has no switches, blocks or rings. */
static int kind_of(const Source *source, const yaml_node_t *topology)
{
    for (int kind = 0; kind < (int)G_N_ELEMENTS(kinds); kind++)
        if (member(source, topology, kinds[kind].key))
            return kind;
    return -1;
}

/* The default, or else the first, of those that can be read. */
static const yaml_node_t *choose(const Source *source, const yaml_node_t *root, Notes *notes)
{
    static const char *const truths[] = {"true", "yes", NULL};
    const yaml_node_t *chosen = NULL;
    const yaml_node_t *topology = NULL;
    for (ptrdiff_t i = 0; (topology = item(source, root, i)); i++) {
        const char *text = text_of(member(source, topology, "cluster_default"));
        bool is_default = text && names_find(truths, text) >= 0;
        if (kind_of(source, topology) >= 0 && (!chosen || is_default))
            chosen = topology;
        if (chosen == topology && is_default)
            break;
    }
    const char *name = text_of(member(source, chosen, "topology"));
    if (chosen && item(source, root, 1))
        notes_add(notes, "%s has several topologies, of which %.60s is taken", source->start.source,
                  name ? name : "one without a name");
    return chosen;
}

static bool read_list_of(const Source *source, const yaml_node_t *record, const char *key,
                         const char **text, GError **error)
{
    const yaml_node_t *node = member(source, record, key);
    *text = text_of(node);
    if (*text && !**text)
        *text = NULL;
    return !node || text_of(node) ||
           fail_at(error, place_of(source, node),
                   "cannot read the %s; expected a host list, such as gpu[01-04]", key);
}

static bool read_topologies(const Source *source, TopologyReading *reading, GError **error)
{
    const yaml_node_t *root = yaml_document_get_root_node(source->document);
    const yaml_node_t *topology = choose(source, root, reading->notes);
    if (!topology)
        return fail_at(
            error, source->start,
            "no topology is a tree, a block or a ring; expected a list with one of them, "
            "since flat and torus3d have no switches to read");
    int kind = kind_of(source, topology);
    const yaml_node_t *list =
        member(source, member(source, topology, kinds[kind].key), kinds[kind].list);
    if (!item(source, list, 0))
        return fail_at(error, place_of(source, topology), "the %s is empty; expected a list of %s",
                       kinds[kind].key, kinds[kind].list);
    g_autoptr(SlurmTree) tree = slurm_tree_new();
    const yaml_node_t *node = NULL;
    for (ptrdiff_t i = 0; (node = item(source, list, i)); i++) {
        SlurmRecord record = {(SlurmKind)kind, text_of(member(source, node, kinds[kind].name)),
                              .place = place_of(source, node)};
        if (!read_list_of(source, node, "nodes", &record.nodes, error) ||
            !read_list_of(source, node, "children", &record.switches, error) ||
            !slurm_tree_add(tree, record, error))
            return false;
    }
    return slurm_tree_build(tree, reading, error);
}

static bool read_file(TopologyReading *reading, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Place start = topology_place(reading);
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reading->reader, &line, error)) == READ_ITEM) {
        if (text->len == 0)
            start = topology_place(reading);
        if (g_string_append_c(g_string_append(text, line), '\n')->len > LIMIT_LAUNCH_BYTES)
            return fail_at(error, topology_place(reading),
                           "the YAML is too long; the limit is %u MiB", LIMIT_LAUNCH_BYTES >> 20);
    }
    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) document = {0};
    return status == READ_END && yaml_stream_open(&parser, text->str, start, error) &&
           yaml_stream_next(&parser, start, &document, error) &&
           read_topologies(&(Source){&document, start}, reading, error);
}

const TopologyFormat slurm_yaml_topology = {
    "Slurm's topology.yaml", "^[-\\h]*(topology|cluster_default|tree|block)\\h*:", read_file, true};
