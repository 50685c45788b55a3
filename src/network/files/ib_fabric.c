#include "network/files/ib_fabric.h"

#include <string.h>

#include "base/order.h"
#include "network/tally.h"

/* A port of an adapter that has a cable to a switch. */
typedef struct {
    const char *host; /* NULL where the description names none */
    const char *adapter;
    uint32_t node;
    uint32_t port;
    uint32_t leaf; /* a node too */
    double GBps;
} Nic;

typedef struct {
    Span nics;
    bool is_short; /* of NICs, beside most hosts */
    uint32_t leaf_order;
} FoundHost;

typedef struct {
    const IbFabric *fabric;
    TopologyReading *reading;
    GStringChunk *texts;
    uint32_t *vertices; /* of each node that is a switch */
    GArray *nics;       /* of Nic */
    GArray *hosts;      /* of FoundHost */
    uint32_t aggregation_nodes;
    uint32_t unnamed;
} Builder;

static const IbNode *node_at(const Builder *builder, uint32_t index)
{
    return &g_array_index(builder->fabric->nodes, IbNode, index);
}

static Nic *nic_at(const Builder *builder, uint32_t index)
{
    return &g_array_index(builder->nics, Nic, index);
}

/* A managed switch says MF0;NAME:MODEL/U1. Others have their product's name, unless it was set. */
static const char *switch_name(const Builder *builder, const IbNode *node)
{
    const char *start = node->description;
    const char *mark = strchr(start, ';');
    start = mark ? mark + 1 : start;
    size_t length = mark ? strcspn(start, ":") : strlen(start);
    char *name = g_string_chunk_insert_len(builder->texts, start, (gssize)length);
    return length > 0 && length <= LIMIT_HOST_NAME_BYTES && !strpbrk(name, " \t,=") ? name
                                                                                    : node->id;
}

static void add_switches(Builder *builder)
{
    guint count = builder->fabric->nodes->len;
    g_autofree const char **names = g_new0(const char *, count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        if (!node_at(builder, i)->is_switch)
            continue;
        char *name =
            g_string_chunk_insert(builder->texts, switch_name(builder, node_at(builder, i)));
        names[i] = name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(shared, name);
    }
    Network *network = builder->reading->network;
    for (guint i = 0; i < count; i++) {
        if (!names[i])
            continue;
        bool is_shared = g_hash_table_contains(shared, names[i]);
        builder->vertices[i] =
            network_add_switch(network, is_shared ? node_at(builder, i)->id : names[i]);
        network->file.switches++;
    }
}

/* A host describes its adapters as `HOST mlx5_0` or `HOST HCA-1`. Until it does they have their
 * product's name, and a host without a name of its own has that of its image. */
static void name_nic(const Builder *builder, const GRegex *form, Nic *nic)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, node_at(builder, nic->node)->description, 0, &match))
        return;
    g_autofree char *host = g_match_info_fetch(match, 1);
    g_autofree char *adapter = g_match_info_fetch(match, 2);
    nic->host = g_string_chunk_insert_const(builder->texts, host);
    nic->adapter = g_string_chunk_insert_const(builder->texts, adapter ? adapter : "");
}

static void take_cables(Builder *builder)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^\\h*(?!(?:localhost(?:\\.\\w+)?|ubuntu|debian|MT\\d+|ConnectX\\S*|BlueField\\S*|Mellanox|"
        "NVIDIA|QLogic|Intel)(?:\\h|$))(\\w[\\w.-]{0,254})(?:\\h+(\\S{1,64}\\d)(?:\\h.*)?)?\\h*$",
        G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (guint i = 0; i < builder->fabric->cables->len; i++) {
        const IbCable *cable = &g_array_index(builder->fabric->cables, IbCable, i);
        const uint32_t *nodes = cable->nodes;
        size_t upper = node_at(builder, nodes[1])->is_switch;
        const IbNode *lower = node_at(builder, nodes[1 - upper]);
        Nic nic = {.node = nodes[1 - upper], cable->ports[1 - upper], nodes[upper], cable->GBps};
        if (!node_at(builder, nodes[upper])->is_switch)
            continue;
        if (lower->is_switch) {
            network_add_cable(
                builder->reading->network,
                (Cable){{builder->vertices[nodes[0]], builder->vertices[nodes[1]]}, cable->GBps});
        } else if (strstr(lower->description, "Aggregation Node")) {
            builder->aggregation_nodes++;
        } else {
            name_nic(builder, form, &nic);
            g_array_append_val(builder->nics, nic);
        }
    }
}

/* Those without a host come last. */
static int compare_nics(gconstpointer left, gconstpointer right)
{
    const Nic *a = left;
    const Nic *b = right;
    if (!a->host || !b->host)
        return !a->host - !b->host;
    int order = natural_order(a->host, b->host);
    order = order ? order : strcmp(a->host, b->host);
    order = order ? order : natural_order(a->adapter, b->adapter);
    return order ? order : ORDER(a->port, b->port);
}

/* Two adapters cannot have one name in one host, so that host's name is one that several share. */
static bool is_one_host(const Builder *builder, Span nics)
{
    for (uint32_t i = nics.first + 1; i < span_end(nics); i++) {
        const Nic *nic = nic_at(builder, i);
        if (*nic->adapter && nic->adapter == nic[-1].adapter && nic->node != nic[-1].node)
            return false;
    }
    return nics.count <= LIMIT_HOST_NICS;
}

static void find_hosts(Builder *builder)
{
    g_array_sort(builder->nics, compare_nics);
    for (Span nics = {0}; nics.first < builder->nics->len; nics = (Span){span_end(nics), 0}) {
        const char *host = nic_at(builder, nics.first)->host;
        while (span_end(nics) < builder->nics->len && nic_at(builder, span_end(nics))->host == host)
            nics.count++;
        if (host && is_one_host(builder, nics))
            g_array_append_vals(builder->hosts, &(FoundHost){nics}, 1);
        else
            builder->unnamed += nics.count;
    }
}

static void take_adapters_as_hosts(Builder *builder)
{
    for (guint i = 0; i < builder->nics->len; i++) {
        Nic *nic = nic_at(builder, i);
        nic->host = node_at(builder, nic->node)->id;
        nic->adapter = "";
    }
    builder->unnamed = 0;
    find_hosts(builder);
    notes_add(builder->reading->notes,
              "%s: no adapter's description names its host, so each is taken as a node",
              builder->reading->path);
}

static int compare_hosts(gconstpointer left, gconstpointer right)
{
    const FoundHost *a = left;
    const FoundHost *b = right;
    if (a->is_short != b->is_short)
        return a->is_short - b->is_short;
    return ORDER(a->leaf_order, b->leaf_order);
}

static uint32_t usual_nics(const GArray *hosts)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < hosts->len; i++)
        g_array_append_vals(counts, &(double){g_array_index(hosts, FoundHost, i).nics.count}, 1);
    return (uint32_t)tally_commonest(counts);
}

/* Fabric managers, login nodes and storage have a port or two, where GPU nodes have four or more.
 */
static void drop_service_hosts(const Builder *builder, uint32_t usual)
{
    enum { MOST_SERVICE_NICS = 2 };
    GArray *hosts = builder->hosts;
    const char *example = NULL;
    guint kept = 0;
    for (guint i = 0; i < hosts->len; i++) {
        const FoundHost host = g_array_index(hosts, FoundHost, i);
        if (host.nics.count > MOST_SERVICE_NICS || usual < 2 * MOST_SERVICE_NICS)
            g_array_index(hosts, FoundHost, kept++) = host;
        else
            example = nic_at(builder, host.nics.first)->host;
    }
    if (example)
        notes_add(
            builder->reading->notes,
            "%s: hosts with one or two adapters, where most have %u, are taken to have no GPUs "
            "and left out: %u, such as %s",
            builder->reading->path, usual, hosts->len - kept, example);
    g_array_set_size(hosts, kept);
}

/* By name, but that those of one leaf stay together. */
static void order_hosts(const Builder *builder, uint32_t usual)
{
    GArray *hosts = builder->hosts;
    uint32_t short_hosts = 0;
    g_autofree uint32_t *leaf_orders = g_new0(uint32_t, builder->fabric->nodes->len);
    for (guint i = 0; i < hosts->len; i++) {
        FoundHost *host = &g_array_index(hosts, FoundHost, i);
        uint32_t *order = &leaf_orders[nic_at(builder, host->nics.first)->leaf];
        host->leaf_order = *order = *order ? *order : i + 1;
        host->is_short = host->nics.count < usual;
        short_hosts += host->is_short;
    }
    g_array_sort(hosts, compare_hosts);
    if (short_hosts > 0)
        notes_add(
            builder->reading->notes,
            "%s: %u of %u nodes, such as %s, have fewer NICs than the usual %u, and come last "
            "in a packed placement",
            builder->reading->path, short_hosts, hosts->len,
            nic_at(builder, g_array_index(hosts, FoundHost, hosts->len - 1).nics.first)->host,
            usual);
}

static void add_host(const Builder *builder, Span nics)
{
    Network *network = builder->reading->network;
    const Nic *first = nic_at(builder, nics.first);
    uint32_t vertex =
        network_host(network, network_add_host(network, first->host, nics.count))->nics.first;
    for (const Nic *nic = first; nic < first + nics.count; nic++, vertex++) {
        g_autofree char *port = nic->port > 1 ? g_strdup_printf(".%u", nic->port) : NULL;
        g_autofree char *name = g_strconcat(nic->host, "/", nic->adapter, port, NULL);
        if (*nic->adapter)
            network_name_vertex(network, vertex, name);
        network_add_cable(network, (Cable){{vertex, builder->vertices[nic->leaf]}, nic->GBps});
    }
}

bool ib_fabric_build(const IbFabric *fabric, TopologyReading *reading, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autofree uint32_t *vertices = g_new0(uint32_t, fabric->nodes->len + 1);
    g_autoptr(GArray) nics = g_array_new(FALSE, FALSE, sizeof(Nic));
    g_autoptr(GArray) hosts = g_array_new(FALSE, FALSE, sizeof(FoundHost));
    Builder builder = {fabric, reading, texts, vertices, nics, hosts};
    add_switches(&builder);
    take_cables(&builder);
    find_hosts(&builder);
    if (hosts->len == 0)
        take_adapters_as_hosts(&builder);
    if (hosts->len == 0)
        return fail_at(error, topology_place(reading),
                       "no adapter has a link to a switch; expected ibnetdiscover's output from a "
                       "host whose port is up");
    if (builder.unnamed > 0)
        notes_add(reading->notes,
                  "%s: %u adapter%s left out, whose description names no host, or one such as "
                  "localhost",
                  reading->path, builder.unnamed, builder.unnamed > 1 ? "s are" : " is");
    if (builder.aggregation_nodes > 0)
        notes_add(
            reading->notes,
            "%s: the links count %u to the switches' own aggregation nodes, which carry no flow",
            reading->path, builder.aggregation_nodes);
    uint32_t usual = usual_nics(hosts);
    drop_service_hosts(&builder, usual);
    order_hosts(&builder, usual);
    for (guint i = 0; i < hosts->len; i++)
        add_host(&builder, g_array_index(hosts, FoundHost, i).nics);
    reading->network->file.links = fabric->cables->len;
    return network_check_size(nics->len, reading->network->file.switches, 0,
                              topology_place(reading), error);
}
