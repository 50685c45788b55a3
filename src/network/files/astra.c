/* ASTRA-sim's list of dimensions. In each, the accelerators that differ only in that coordinate are
 * joined by a switch, a ring or a cable for each pair. */
#include "base/bounds.h"
#include "base/names.h"
#include "base/units.h"
#include "network/files/yaml_source.h"

typedef enum { SHAPE_SWITCH, SHAPE_RING, SHAPE_ALL_PAIRS } Shape;
static const char *const shape_names[] = {"Switch", "Ring", "FullyConnected", NULL};

enum { MOST_DIMENSIONS = 16 };

typedef struct {
    Shape shape;
    uint32_t count;
    double GBps;
    double latency_ns;
} Dimension;

typedef struct {
    Dimension dimensions[MOST_DIMENSIONS];
    uint32_t count;
    uint32_t accelerators;
} Grid;

static bool parse_shape(const char *text, Dimension *dimension)
{
    int shape = names_find(shape_names, text);
    dimension->shape = (Shape)MAX(shape, 0);
    return shape >= 0;
}

static bool parse_count(const char *text, Dimension *dimension)
{
    uint64_t count = 0;
    bool is_whole = number_parse_whole(text, LIMIT_NICS, &count) == NUMBER_OK;
    dimension->count = (uint32_t)count;
    return is_whole && count >= 2;
}

/* The file says GB/s, but ASTRA-sim converts it as GiB/s. */
static bool parse_bandwidth(const char *text, Dimension *dimension)
{
    if (number_parse_real(text, &dimension->GBps, NULL) != NUMBER_OK)
        return false;
    dimension->GBps *= BYTES_PER_GIB / 1e9;
    return dimension->GBps >= LEAST_CABLE_GBPS && dimension->GBps <= MOST_CABLE_GBPS;
}

static bool parse_latency(const char *text, Dimension *dimension)
{
    return number_parse_real(text, &dimension->latency_ns, NULL) == NUMBER_OK &&
           dimension->latency_ns >= 0 && dimension->latency_ns <= MOST_CABLE_LATENCY_NS;
}

static const struct {
    const char *key;
    bool (*parse)(const char *text, Dimension *dimension);
    const char *expected;
} lists[] = {
    {"npus_count", parse_count, "a count of 2 or more"},
    {"topology", parse_shape, "Switch, Ring or FullyConnected"},
    {"bandwidth", parse_bandwidth, "a rate above 0, in GiB/s"},
    {"latency", parse_latency, "a delay in ns"},
};

static bool read_list(const YamlSource *source, size_t which, Grid *grid, GError **error)
{
    const yaml_node_t *root = yaml_document_get_root_node(source->document);
    const yaml_node_t *list = yaml_source_member(source, root, lists[which].key);
    uint32_t count = 0;
    while (yaml_source_item(source, list, count))
        count++;
    const Place place = list ? yaml_source_place(source, list) : source->start;
    if (count == 0 || count > MOST_DIMENSIONS || (which > 0 && count != grid->count))
        return fail_at(error, place,
                       "%s lists %u values; expected one for each dimension, of at most %u, as in "
                       "npus_count: [8, 4]",
                       lists[which].key, count, MOST_DIMENSIONS);
    grid->count = count;
    for (uint32_t i = 0; i < count; i++) {
        const char *text = yaml_source_text(yaml_source_item(source, list, i));
        if (!text || !lists[which].parse(text, &grid->dimensions[i]))
            return fail_at(error, place, "cannot use '%.60s' in %s; expected %s", text ? text : "",
                           lists[which].key, lists[which].expected);
    }
    return true;
}

/* The cables of one accelerator. */
static uint32_t ports_of(const Dimension *dimension)
{
    return dimension->shape == SHAPE_SWITCH ? 1
           : dimension->shape == SHAPE_RING ? MIN(dimension->count - 1, 2)
                                            : dimension->count - 1;
}

static bool count_parts(Grid *grid, Place place, NetworkFile *file, GError **error)
{
    double accelerators = 1;
    for (uint32_t i = 0; i < grid->count; i++)
        accelerators *= grid->dimensions[i].count;
    double switches = 0;
    double cables = 0;
    for (const Dimension *each = grid->dimensions; each < grid->dimensions + grid->count; each++) {
        bool has_switch = each->shape == SHAPE_SWITCH;
        switches += has_switch ? accelerators / each->count : 0;
        cables += accelerators * ports_of(each) / (has_switch ? 1 : 2);
    }
    if (!network_check_size(accelerators, switches + accelerators, cables + accelerators, place,
                            error))
        return false;
    grid->accelerators = (uint32_t)accelerators;
    file->switches = (uint32_t)switches;
    file->links = (uint32_t)cables;
    return true;
}

/* The accelerators are the vertices from `first` on, and a group's are `stride` apart. */
static void join_groups(Network *network, const Grid *grid, uint32_t first, uint32_t stride,
                        const Dimension *dimension)
{
    const uint32_t count = dimension->count;
    Cable cable = {.GBps = dimension->GBps, .latency_ns = dimension->latency_ns};
    for (uint32_t group = 0; group < grid->accelerators / count; group++) {
        const uint32_t start = first + group / stride * stride * count + group % stride;
        if (dimension->shape == SHAPE_SWITCH)
            cable.ends[1] = network_add_switch(network, NULL);
        for (uint32_t i = 0; i < count; i++) {
            cable.ends[0] = start + i * stride;
            if (dimension->shape == SHAPE_SWITCH) {
                network_add_cable(network, cable);
                continue;
            }
            const uint32_t end = dimension->shape == SHAPE_RING && count > 2 ? i + 2 : count;
            for (uint32_t other = i + 1; other < end; other++) {
                cable.ends[1] = start + other % count * stride;
                network_add_cable(network, cable);
            }
        }
    }
}

/* The last dimension is a switch for each rail, and the one before it a node. */
static void build_rails(const Grid *grid, TopologyReading *reading)
{
    const Dimension *last = &grid->dimensions[grid->count - 1];
    const uint32_t node_gpus = grid->accelerators / last->count;
    reading->network->file.gpus_per_host = node_gpus;
    for (uint32_t i = 0; i < last->count; i++)
        network_add_host(reading->network, NULL, node_gpus);
    join_groups(reading->network, grid, 0, node_gpus, last);
    if (grid->count > 1)
        notes_add(reading->notes,
                  "the first dimension of %s is taken as a node, with the cluster's nvlink_GBps = "
                  "%g in place of its %g",
                  reading->path, reading->cluster->gpu.nvlink_GBps,
                  grid->dimensions[0].GBps * ports_of(&grid->dimensions[0]));
    else
        notes_add(reading->notes,
                  "%s has one dimension, so each accelerator is taken as a node, and its link as "
                  "a NIC; if that is NVLink, state gpus_per_node and nvlink_GBps instead",
                  reading->path);
}

/* No NIC passes traffic on, so each accelerator gets a switch that does, with all its cables. */
static void build_forwarding(const Grid *grid, Network *network)
{
    network->file.gpus_per_host = 1;
    network->file.flaw = "its accelerators pass traffic on for each other, which `stepsim net` "
                         "shows but NCCL's patterns do not fit; expected the topology [Switch], "
                         "[Switch, Switch] or [FullyConnected, Switch] for a job";
    double GBps = 0;
    for (uint32_t i = 0; i < grid->count; i++)
        GBps += ports_of(&grid->dimensions[i]) * grid->dimensions[i].GBps;
    for (uint32_t i = 0; i < grid->accelerators; i++)
        network_add_host(network, NULL, 1);
    for (uint32_t i = 0; i < grid->accelerators; i++) {
        g_autofree char *name = g_strdup_printf("npu%u", i);
        network_add_cable(network, (Cable){{i, network_add_switch(network, name)}, GBps});
    }
    for (uint32_t i = 0, stride = 1; i < grid->count; stride *= grid->dimensions[i++].count)
        join_groups(network, grid, grid->accelerators, stride, &grid->dimensions[i]);
}

static bool read_dimensions(const YamlSource *source, TopologyReading *reading, GError **error)
{
    Grid grid = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!read_list(source, i, &grid, error))
            return false;
    if (!count_parts(&grid, source->start, &reading->network->file, error))
        return false;
    const Dimension *first = &grid.dimensions[0];
    bool has_nodes =
        grid.count == 2 && first->shape != SHAPE_RING && first->count <= LIMIT_HOST_NICS;
    if ((grid.count == 1 || has_nodes) && grid.dimensions[grid.count - 1].shape == SHAPE_SWITCH)
        build_rails(&grid, reading);
    else
        build_forwarding(&grid, reading->network);
    return true;
}

static bool read_file(TopologyReading *reading, GError **error)
{
    return yaml_source_read(reading, read_dimensions, error);
}

const TopologyFormat astra_topology = {"ASTRA-sim's list of dimensions",
                                       "^\\h*npus_count\\h*:", read_file};
