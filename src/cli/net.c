#include "cli/command.h"
#include "cli/idle_flags.h"
#include "network/load.h"
#include "report/net_report.h"

typedef struct {
    AllocationOptions allocation;
    NetworkOptions network;
    char *traffic;
    FormatOptions format;
} NetOptions;

#define AT(member) offsetof(NetOptions, member)

static const Field traffic_fields[] = {
    {"traffic", FIELD_TEXT, AT(traffic), .help = "flows to run on it, in htsim's format",
     .value_name = "FILE"},
    {0},
};

static TrafficFile *read_traffic(const char *path, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
    return reader ? traffic_file_read(reader, error) : NULL;
}

static uint32_t hosts_asked(const Allocation *allocation)
{
    return (allocation->gpus + allocation->ranks_per_node - 1) / allocation->ranks_per_node;
}

static void write_report(const Invocation *invocation, const NetReport *report)
{
    const NetOptions *options = invocation->options;
    g_autoptr(json_object) document = json_new_document();
    switch ((Format)options->format.format) {
    case FORMAT_TABLE:
        net_report_write_table(stdout, report);
        break;
    case FORMAT_CSV:
        net_report_write_csv(stdout, report);
        break;
    case FORMAT_JSON:
        net_report_add_json(document, report);
        invocation_write_json(invocation, document, report->cluster, stdout);
        break;
    }
}

static void note_idle_flags(const Invocation *invocation, const Cluster *cluster,
                            const NetworkSummary *summary)
{
    const NetOptions *options = invocation->options;
    Lacks lacks = {0};
    lacks_set(&lacks, LACK_JOB_ON_NETWORK, true);
    lacks_set(&lacks, LACK_OPEN_SIZE, options->network.topology != NULL);
    lacks_set(&lacks, LACK_HASHES, !options->traffic || cluster_routing(cluster) != ROUTING_ECMP);
    lacks_set_network(&lacks, cluster, &options->network, summary->hosts);
    lacks_set(&lacks, LACK_OVERSUBSCRIPTION, false);
    lacks_set(&lacks, LACK_SPINE, !options->network.topology && summary->tier_count < 2);
    idle_flags_note(invocation, lacks);
}

static bool execute(Invocation *invocation, GError **error)
{
    const NetOptions *options = invocation->options;
    Allocation allocation;
    if (!allocation_resolve(&options->allocation, invocation->notes, &allocation, error))
        return false;
    g_autoptr(TrafficFile) traffic =
        options->traffic ? read_traffic(options->traffic, error) : NULL;
    if (options->traffic && !traffic)
        return false;
    /* A file has its own size, and perhaps nodes of another. */
    uint32_t hosts = options->network.topology ? 0 : hosts_asked(&allocation);
    if (hosts == 0 && traffic && !options->network.topology)
        hosts = (traffic->endpoints - 1) / MAX(allocation.cluster.nics_per_node, 1) + 1;
    if (hosts == 0 && !options->network.topology)
        return fail(error, ERROR_USAGE,
                    "the network has no size; expected --nodes, --gpus, --topology or --traffic");
    g_autoptr(Network) network =
        network_load(&allocation.cluster, &options->network, hosts, invocation->notes, error);
    if (!network)
        return false;
    g_autoptr(TrafficResult) flows =
        traffic ? traffic_run(traffic, network, cluster_routing(&allocation.cluster),
                              options->network.seed, invocation->notes, error)
                : NULL;
    if (traffic && !flows)
        return false;
    g_autofree NetworkSummary *summary = network_summarise(network, allocation.ranks_per_node);
    note_idle_flags(invocation, &allocation.cluster, summary);
    const NetReport report = {network, &allocation.cluster, summary, flows};
    write_report(invocation, &report);
    return true;
}

static const FlagGroup groups[] = {
    {"Cluster", allocation_fields, AT(allocation)},
    {"Network", network_fields, AT(network)},
    {"Traffic", traffic_fields, 0},
    {"Output", format_fields, AT(format)},
    {0},
};

const Command net_command = {
    .name = "net",
    .summary = "describe the network between nodes, and run flows on it",
    .arguments = "",
    .groups = groups,
    .options_size = sizeof(NetOptions),
    .examples = "stepsim net --nodes 256 --set nodes_per_leaf=32 --set oversubscription=2\n"
                "stepsim net --topology topology.conf --set oversubscription=2\n"
                "stepsim net --traffic flows.cm --set routing=ecmp",
    .run = execute,
};
