#include "base/whole.h"
#include "command/command.h"
#include "command/idle_flags.h"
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

static TrafficFile *read_traffic(const char *path, Progress *progress, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, progress, error);
    return reader ? traffic_file_read(reader, error) : NULL;
}

static uint32_t hosts_asked(const Allocation *allocation)
{
    return divide_up(allocation->gpus, allocation->ranks_per_node);
}

typedef struct {
    Allocation allocation;
    Network *network;
    NetworkSummary *summary;
    TrafficResult *flows; /* NULL without --traffic */
} Survey;

static void clear(void *state)
{
    Survey *survey = state;
    g_free(survey->summary);
    g_clear_pointer(&survey->flows, traffic_result_free);
    g_clear_pointer(&survey->network, network_free);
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

static bool work(Invocation *invocation, Progress *progress, GError **error)
{
    const NetOptions *options = invocation->options;
    Survey *survey = invocation->state;
    const Cluster *cluster = &survey->allocation.cluster;
    Notes *notes = invocation->notes;
    if (!allocation_resolve(&options->allocation, notes, &survey->allocation, error))
        return false;
    g_autoptr(TrafficFile) traffic =
        options->traffic ? read_traffic(options->traffic, progress, error) : NULL;
    if (options->traffic && !traffic)
        return false;
    /* A file has its own size, and perhaps nodes of another. */
    uint32_t hosts = options->network.topology ? 0 : hosts_asked(&survey->allocation);
    if (hosts == 0 && traffic && !options->network.topology)
        hosts = divide_up(traffic->endpoints, MAX(cluster->nics_per_node, 1));
    if (hosts == 0 && !options->network.topology)
        return fail(error, ERROR_USAGE,
                    "the network has no size; expected --nodes, --gpus, --topology or --traffic");
    survey->network = network_load(cluster, &options->network, hosts, notes, error);
    if (survey->network && traffic)
        survey->flows = traffic_run(traffic, survey->network, cluster_routing(cluster),
                                    options->network.seed, progress, notes, error);
    if (!survey->network || (traffic && !survey->flows))
        return false;
    survey->summary = network_summarise(survey->network, survey->allocation.ranks_per_node);
    note_idle_flags(invocation, cluster, survey->summary);
    return progress_check(progress, error);
}

static void write_result(FILE *out, const Invocation *invocation, Format format,
                         G_GNUC_UNUSED Style style)
{
    const Survey *survey = invocation->state;
    const NetReport report = {survey->network, &survey->allocation.cluster, survey->summary,
                              survey->flows};
    if (format == FORMAT_TABLE) {
        net_report_write_table(out, &report);
    } else if (format == FORMAT_CSV) {
        net_report_write_csv(out, &report);
    } else {
        g_autoptr(json_object) document = json_new_document();
        net_report_add_json(document, &report);
        invocation_write_json(invocation, document, report.cluster, out);
    }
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
    .state_size = sizeof(Survey),
    .clear = clear,
    .work = work,
    .write = write_result,
};
