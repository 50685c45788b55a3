#include "cluster/allocation.h"

#include "base/bounds.h"

#define AT(member) offsetof(AllocationOptions, member)

const Field allocation_fields[] = {
    {"cluster", FIELD_TEXT, AT(cluster), .fallback = "dgx-h100",
     .help = "a preset of `stepsim list`, or a cluster file", .value_name = "NAME|FILE"},
    {"set", FIELD_TEXTS, AT(overrides), .help = "override a key of the cluster; repeatable",
     .value_name = "KEY=VALUE"},
    {"gpus", FIELD_COUNT, AT(gpus), 1, LIMIT_GPUS, .help = "GPUs of the job"},
    {"gpus-per-node", FIELD_COUNT, AT(gpus_per_node), 1, 1024,
     .help = "GPUs that the job uses on each node (default: all)"},
    {"nodes", FIELD_COUNT, AT(nodes), 1, LIMIT_GPUS, .help = "hosts of the job"},
    {0},
};

Ini *allocation_overrides(const AllocationOptions *options, GError **error)
{
    g_autoptr(Ini) overrides = ini_new(NULL);
    for (guint i = 0; options->overrides && i < options->overrides->len; i++)
        if (!cluster_add_override(overrides, options->overrides->pdata[i], error))
            return NULL;
    return g_steal_pointer(&overrides);
}

static bool share_over_nodes(const AllocationOptions *options, Allocation *allocation,
                             GError **error)
{
    uint32_t most =
        options->gpus_per_node ? options->gpus_per_node : allocation->cluster.gpus_per_node;
    uint32_t each = options->gpus / options->nodes;
    if (options->gpus % options->nodes != 0)
        return fail(error, ERROR_INPUT,
                    "%u GPUs cannot be shared evenly over %u nodes; expected --gpus to be a "
                    "multiple of --nodes",
                    options->gpus, options->nodes);
    if (each > most || (options->gpus_per_node && options->nodes > 1 && each != most))
        return fail(error, ERROR_INPUT,
                    "%u GPUs on %u node%s are %u a node; expected %s%u, or another --gpus-per-node",
                    options->gpus, options->nodes, plural(options->nodes), each,
                    options->gpus_per_node ? "" : "at most ", most);
    allocation->ranks_per_node = each;
    return true;
}

bool allocation_resolve(const AllocationOptions *options, Notes *notes, Allocation *allocation,
                        GError **error)
{
    g_autoptr(Ini) overrides = allocation_overrides(options, error);
    Cluster *cluster = &allocation->cluster;
    if (!overrides || !cluster_load(options->cluster, overrides, notes, cluster, error))
        return false;
    if (options->gpus_per_node > cluster->gpus_per_node) {
        notes_add(notes,
                  "%s has %u GPUs a node; with %u they share the same %u NICs, unless you add "
                  "--set nics_per_node=N",
                  cluster->name, cluster->gpus_per_node, options->gpus_per_node,
                  cluster->nics_per_node);
        g_autofree char *count = g_strdup_printf("%u", options->gpus_per_node);
        ini_set(overrides, "gpus_per_node", count, 0);
        if (!cluster_load(options->cluster, overrides, notes, cluster, error))
            return false;
    }
    return allocation_place(options, allocation, error);
}

bool allocation_place(const AllocationOptions *options, Allocation *allocation, GError **error)
{
    const Cluster *cluster = &allocation->cluster;
    allocation->gpus = options->gpus;
    allocation->nodes = options->nodes;
    allocation->ranks_per_node =
        options->gpus_per_node ? options->gpus_per_node : cluster->gpus_per_node;
    if (options->nodes == 0)
        return true;
    if (options->gpus > 0)
        return share_over_nodes(options, allocation, error);
    if ((uint64_t)options->nodes * allocation->ranks_per_node > LIMIT_GPUS)
        return fail(error, ERROR_INPUT, "%u nodes of %u GPUs are too many; the limit is %u GPUs",
                    options->nodes, allocation->ranks_per_node, LIMIT_GPUS);
    allocation->gpus = options->nodes * allocation->ranks_per_node;
    return true;
}
