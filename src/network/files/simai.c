/* SimAI's topology file, and that of ASTRA-sim's ns-3 backend, which has no servers. A GPU with a
 * link to a switch becomes a NIC. */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "network/files/format.h"

enum { MOST_DOMAIN_GPUS = 1024 };

typedef enum { ROLE_GPU, ROLE_NVSWITCH, ROLE_SWITCH } Role;

typedef struct {
    Role role;
    bool has_cable;
    uint32_t server; /* of a GPU */
    uint32_t vertex;
    Span servers; /* of an NVSwitch: from the first that it links to, to the last */
} Node;

typedef struct {
    TopologyReading *reading;
    Word word;
    bool is_word_held; /* it is to be read again */
    uint32_t node_count;
    uint32_t server_gpus;
    uint32_t nvswitches;
    uint32_t gpus;
    Place head;
    char gpu_type[LABEL_BYTES];
    Node *nodes;
    GArray *cables; /* of Cable, between nodes */
    double nvlink_GBps;
    bool joins_nvswitches;
    bool has_errors;
} Parser;

static bool next_word(Parser *parser, const char *expected, GError **error)
{
    ReadStatus status = parser->is_word_held
                            ? READ_ITEM
                            : text_reader_word(parser->reading->reader, &parser->word, error);
    parser->is_word_held = false;
    if (status == READ_END)
        return fail_at(error, topology_place(parser->reading), "the file ends early; expected %s",
                       expected);
    return status == READ_ITEM;
}

static bool fail_at_word(const Parser *parser, const char *expected, GError **error)
{
    return fail_at(error, topology_place(parser->reading), "cannot use '%.60s'; expected %s",
                   parser->word.text, expected);
}

static bool read_count(Parser *parser, const char *what, uint32_t most, uint32_t *count,
                       GError **error)
{
    uint64_t value = 0;
    if (!next_word(parser, what, error))
        return false;
    if (number_parse_whole(parser->word.text, most, &value) != NUMBER_OK)
        return fail_at(error, topology_place(parser->reading),
                       "cannot use '%.60s'; expected %s, from 0 to %u", parser->word.text, what,
                       most);
    *count = (uint32_t)value;
    return true;
}

static bool read_rest_of_head(Parser *parser, GError **error)
{
    NetworkFile *file = &parser->reading->network->file;
    const char *type = "the type of GPU, such as H100";
    if (!read_count(parser, "the number of switches", LIMIT_SWITCHES, &file->switches, error) ||
        !read_count(parser, "the number of links", LIMIT_CABLES, &file->links, error) ||
        !next_word(parser, type, error))
        return false;
    g_strlcpy(parser->gpu_type, parser->word.text, sizeof parser->gpu_type);
    return !number_is_numeric(parser->word.text) || fail_at_word(parser, type, error);
}

static bool read_head(Parser *parser, GError **error)
{
    NetworkFile *file = &parser->reading->network->file;
    uint32_t second = 0;
    uint32_t third = 0;
    if (!read_count(parser, "the number of nodes", LIMIT_NICS, &parser->node_count, error) ||
        !read_count(parser, "a count", LIMIT_SWITCHES, &second, error) ||
        !read_count(parser, "a count", LIMIT_CABLES, &third, error))
        return false;
    parser->head = topology_place(parser->reading);
    if (!next_word(parser, "the ids of the switches", error))
        return false;
    parser->is_word_held = true;
    if (parser->word.starts_line) {
        file->kind = "ASTRA-sim's topology file for ns-3";
        file->switches = second;
        file->links = third;
        parser->server_gpus = 1;
    } else {
        parser->server_gpus = second;
        parser->nvswitches = third;
        if (!read_rest_of_head(parser, error))
            return false;
    }
    if (parser->nvswitches + file->switches >= parser->node_count)
        return fail_at(error, parser->head,
                       "%u switches leave no GPU among %u nodes; expected more "
                       "nodes than switches",
                       parser->nvswitches + file->switches, parser->node_count);
    parser->gpus = parser->node_count - parser->nvswitches - file->switches;
    if (parser->server_gpus == 0 || parser->server_gpus > LIMIT_HOST_NICS ||
        parser->gpus % parser->server_gpus != 0)
        return fail_at(error, parser->head,
                       "%u GPUs cannot be in servers of %u; expected a whole number of servers, "
                       "of 1 to %u GPUs",
                       parser->gpus, parser->server_gpus, LIMIT_HOST_NICS);
    file->gpus_per_host = parser->server_gpus;
    return true;
}

static bool read_roles(Parser *parser, GError **error)
{
    parser->nodes = g_new0(Node, parser->node_count);
    for (uint32_t i = 0, id = 0; i < parser->node_count - parser->gpus; i++) {
        if (!read_count(parser, "the id of a switch", parser->node_count - 1, &id, error))
            return false;
        if (parser->nodes[id].role != ROLE_GPU)
            return fail_at(error, topology_place(parser->reading),
                           "switch %u is listed twice; expected %u different ids", id,
                           parser->node_count - parser->gpus);
        parser->nodes[id].role = i < parser->nvswitches ? ROLE_NVSWITCH : ROLE_SWITCH;
    }
    for (uint32_t id = 0, gpu = 0; id < parser->node_count; id++)
        if (parser->nodes[id].role == ROLE_GPU)
            parser->nodes[id].server = gpu++ / parser->server_gpus;
    return true;
}

static bool parse_delay(const char *text, double *delay_ns)
{
    static const Unit units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}, {"ps", 1e-3}};
    const char *suffix = NULL;
    if (number_parse_real(text, delay_ns, &suffix) != NUMBER_OK)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(suffix, units[i].suffix) == 0) {
            *delay_ns *= units[i].factor;
            return *delay_ns >= 0 && *delay_ns <= MOST_CABLE_LATENCY_NS;
        }
    }
    return fpclassify(*delay_ns) == FP_ZERO && !*suffix;
}

static bool read_link(Parser *parser, Cable *cable, GError **error)
{
    const char *rate = "a rate such as 400Gbps";
    const char *delay = "a delay such as 0.0005ms";
    const char *errors = "an error rate from 0 to 1";
    const char *text = parser->word.text;
    for (size_t i = 0; i < 2; i++)
        if (!read_count(parser, "a link's end, by its id", parser->node_count - 1, &cable->ends[i],
                        error))
            return false;
    if (!next_word(parser, rate, error))
        return false;
    if (number_is_numeric(text) || units_parse_rate(text, &cable->GBps) != NUMBER_OK ||
        cable->GBps < LEAST_CABLE_GBPS || cable->GBps > MOST_CABLE_GBPS)
        return fail_at_word(parser, rate, error);
    if (!next_word(parser, delay, error))
        return false;
    if (!parse_delay(text, &cable->latency_ns))
        return fail_at_word(parser, delay, error);
    double error_rate = 0;
    if (!next_word(parser, errors, error))
        return false;
    if (number_parse_real(text, &error_rate, NULL) != NUMBER_OK || error_rate < 0 || error_rate > 1)
        return fail_at_word(parser, errors, error);
    parser->has_errors |= error_rate > 0;
    return true;
}

static void extend_servers(Node *nvswitch, const Node *gpu)
{
    if (nvswitch->role != ROLE_NVSWITCH || gpu->role != ROLE_GPU)
        return;
    const Span was = nvswitch->servers.count > 0 ? nvswitch->servers : (Span){gpu->server, 1};
    const uint32_t first = MIN(was.first, gpu->server);
    nvswitch->servers = (Span){first, MAX(span_end(was), gpu->server + 1) - first};
}

static bool take_link(Parser *parser, Cable cable, GError **error)
{
    Node *a = &parser->nodes[cable.ends[0]];
    Node *b = &parser->nodes[cable.ends[1]];
    bool has_switch = a->role == ROLE_SWITCH || b->role == ROLE_SWITCH;
    bool has_nvswitch = a->role == ROLE_NVSWITCH || b->role == ROLE_NVSWITCH;
    const char *fault = a == b                       ? "a node to itself"
                        : has_switch && has_nvswitch ? "an NVSwitch to a switch of the network"
                        : !has_switch && !has_nvswitch && a->server != b->server
                            ? "GPUs of two servers directly"
                            : NULL;
    if (fault)
        return fail_at(error, topology_place(parser->reading),
                       "the link from %u to %u joins %s; expected GPUs to reach other servers by "
                       "way of switches",
                       cable.ends[0], cable.ends[1], fault);
    if (has_switch) {
        a->has_cable = b->has_cable = true;
        g_array_append_val(parser->cables, cable);
    } else {
        parser->nvlink_GBps = cable.GBps;
        parser->joins_nvswitches |= a->role == ROLE_NVSWITCH && b->role == ROLE_NVSWITCH;
        extend_servers(a, b);
        extend_servers(b, a);
    }
    return true;
}

static bool read_links(Parser *parser, GError **error)
{
    const TopologyReading *reading = parser->reading;
    uint32_t links = reading->network->file.links;
    for (uint32_t i = 0;; i++) {
        ReadStatus status = parser->is_word_held
                                ? READ_ITEM
                                : text_reader_word(reading->reader, &parser->word, error);
        if (status == READ_END && i < links)
            return fail_at(error, topology_place(reading),
                           "the file ends after %u links; expected the %u of its first line", i,
                           links);
        if (status == READ_ITEM && i == links)
            notes_add(reading->notes,
                      "%s:%" PRIu64 ": the first line counts %u links, so from here the file is "
                      "ignored, as it is by ns-3",
                      reading->path, parser->word.line, links);
        if (status != READ_ITEM || i == links)
            return status != READ_FAILED;
        parser->is_word_held = true;
        Cable cable = {0};
        if (!read_link(parser, &cable, error) || !take_link(parser, cable, error))
            return false;
    }
}

static bool add_servers(Parser *parser, GError **error)
{
    Network *network = parser->reading->network;
    uint32_t linked[LIMIT_HOST_NICS];
    uint32_t nics = 0;
    for (uint32_t id = 0, gpus = 0; id < parser->node_count; id++) {
        if (parser->nodes[id].role != ROLE_GPU)
            continue;
        if (parser->nodes[id].has_cable)
            linked[nics++] = id;
        if (++gpus % parser->server_gpus != 0)
            continue;
        if (nics == 0)
            return fail_at(error, parser->head,
                           "the server of GPU %u has no link to a switch; expected at least one",
                           id);
        uint32_t first = network_host(network, network_add_host(network, NULL, nics))->nics.first;
        for (uint32_t i = 0; i < nics; i++) {
            g_autofree char *name = g_strdup_printf("gpu%u", linked[i]);
            network_name_vertex(network, first + i, name);
            parser->nodes[linked[i]].vertex = first + i;
        }
        nics = 0;
    }
    return true;
}

static void add_switches_and_cables(const Parser *parser)
{
    Network *network = parser->reading->network;
    for (uint32_t id = 0; id < parser->node_count; id++) {
        if (parser->nodes[id].role != ROLE_SWITCH)
            continue;
        g_autofree char *name = g_strdup_printf("switch%u", id);
        parser->nodes[id].vertex = network_add_switch(network, name);
    }
    for (guint i = 0; i < parser->cables->len; i++) {
        Cable cable = g_array_index(parser->cables, Cable, i);
        for (size_t end = 0; end < 2; end++)
            cable.ends[end] = parser->nodes[cable.ends[end]].vertex;
        network_add_cable(network, cable);
    }
}

/* A cluster's NVLink domains are equal rows of servers, of which only the last may be short. */
static void find_nvlink_domain(const Parser *parser)
{
    const TopologyReading *reading = parser->reading;
    const uint32_t servers = parser->gpus / parser->server_gpus;
    uint32_t most = 1;
    for (uint32_t id = 0; id < parser->node_count; id++)
        most = MAX(most, parser->nodes[id].servers.count);
    bool is_even = !parser->joins_nvswitches && most * parser->server_gpus <= MOST_DOMAIN_GPUS;
    for (uint32_t id = 0; id < parser->node_count; id++) {
        const Span own = parser->nodes[id].servers;
        is_even &= own.count == 0 ||
                   (own.first % most == 0 && (own.count == most || span_end(own) == servers));
    }
    if (!is_even)
        notes_add(reading->notes,
                  "%s: NVLink between servers is left out, as the NVSwitches do not each join an "
                  "equal row of them; nvlink_domain can state it",
                  reading->path);
    else if (most > 1)
        reading->network->file.nvlink_gpus = most * parser->server_gpus;
}

static void note_unused(const Parser *parser)
{
    const TopologyReading *reading = parser->reading;
    const Gpu *gpu = &reading->cluster->gpu;
    if (parser->nvlink_GBps > 0)
        notes_add(reading->notes,
                  "%s gives only the network between nodes: the GPU is the cluster's %s with "
                  "nvlink_GBps = %g, where the file has %s with links of %g GB/s",
                  reading->path, gpu->name, gpu->nvlink_GBps, parser->gpu_type,
                  parser->nvlink_GBps);
    if (parser->has_errors)
        notes_add(reading->notes, "%s: links with an error rate are taken to lose nothing",
                  reading->path);
}

static bool read_file(TopologyReading *reading, GError **error)
{
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(Cable));
    Parser parser = {reading, .cables = cables};
    bool is_read = read_head(&parser, error) && read_roles(&parser, error) &&
                   read_links(&parser, error) && add_servers(&parser, error);
    if (is_read) {
        add_switches_and_cables(&parser);
        find_nvlink_domain(&parser);
        note_unused(&parser);
    }
    g_free(parser.nodes);
    return is_read;
}

const TopologyFormat simai_topology = {"SimAI's topology file", "^\\h*\\d+\\h+\\d+\\h+\\d",
                                       read_file};
