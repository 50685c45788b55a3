#include "comm/shape_list.h"

#define AT(member) offsetof(ShapeListOptions, member)

const Field shape_list_fields[] = {
    {"cluster", FIELD_TEXT, AT(cluster), .fallback = "dgx-h100",
     .help = "a preset of `stepsim list`, or a cluster file", .value_name = "NAME|FILE"},
    {"set", FIELD_TEXTS, AT(overrides), .help = "override a key of the cluster; repeatable",
     .value_name = "KEY=VALUE"},
    {"nodes", FIELD_TEXT, AT(nodes), .help = "counts of hosts, such as 2,4,8 (default: 1)",
     .value_name = "LIST"},
    {"gpus", FIELD_TEXT, AT(gpus), .help = "counts of ranks; in pairs with a list of --nodes",
     .value_name = "LIST"},
    {"gpus-per-node", FIELD_TEXT, AT(gpus_per_node), .help = "ranks on each node (default: all)",
     .value_name = "LIST", .alias = "ranks-per-node"},
    {0},
};

/* An array of uint32_t, each read as the single flag `name` reads it. With no list, one 0. */
static GArray *parse_counts(const char *list, const char *name, GError **error)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    if (!list)
        return g_array_set_size(g_steal_pointer(&counts), 1);
    const Field *field = fields_find(allocation_fields, name);
    g_autofree char *flag = g_strconcat("--", name, NULL);
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (size_t i = 0; words[i]; i++) {
        AllocationOptions one = {0};
        if (!field_parse(field, &one, g_strstrip(words[i]), flag, PLACE_CALL, error))
            return NULL;
        g_array_append_vals(counts, field_value(field, &one), 1);
    }
    return g_steal_pointer(&counts);
}

static bool check_lengths(guint nodes, guint gpus, guint per_node, GError **error)
{
    if (nodes > 1 && gpus > 1 && nodes != gpus)
        return fail(error, ERROR_USAGE,
                    "--nodes lists %u counts and --gpus %u; expected as many of each, or "
                    "--gpus-per-node",
                    nodes, gpus);
    if ((uint64_t)MAX(nodes, gpus) * per_node > LIMIT_SHAPES)
        return fail(error, ERROR_USAGE, "the lists make too many shapes; the limit is %d",
                    LIMIT_SHAPES);
    return true;
}

GArray *shape_list_expand(const ShapeListOptions *options, GError **error)
{
    g_autoptr(GArray) nodes = parse_counts(options->nodes, "nodes", error);
    g_autoptr(GArray) gpus = nodes ? parse_counts(options->gpus, "gpus", error) : NULL;
    g_autoptr(GArray) per_node =
        gpus ? parse_counts(options->gpus_per_node, "gpus-per-node", error) : NULL;
    if (!per_node || !check_lengths(nodes->len, gpus->len, per_node->len, error))
        return NULL;
    GArray *allocations = g_array_new(FALSE, FALSE, sizeof(AllocationOptions));
    for (guint i = 0; i < MAX(nodes->len, gpus->len); i++) {
        for (guint k = 0; k < per_node->len; k++) {
            AllocationOptions one = {
                .cluster = options->cluster,
                .overrides = options->overrides,
                .nodes = g_array_index(nodes, uint32_t, MIN(i, nodes->len - 1)),
                .gpus = g_array_index(gpus, uint32_t, MIN(i, gpus->len - 1)),
                .gpus_per_node = g_array_index(per_node, uint32_t, k),
            };
            g_array_append_val(allocations, one);
        }
    }
    return allocations;
}
