#include "cli/command.h"
#include "network/load.h"
#include "report/net_report.h"

typedef struct {
    AllocationOptions allocation;
    NetworkOptions network;
    FormatOptions format;
} NetOptions;

#define AT(member) offsetof(NetOptions, member)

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

static bool execute(Invocation *invocation, GError **error)
{
    const NetOptions *options = invocation->options;
    Allocation allocation;
    if (!allocation_resolve(&options->allocation, invocation->notes, &allocation, error))
        return false;
    uint32_t hosts = hosts_asked(&allocation);
    if (hosts == 0 && !options->network.topology)
        return fail(error, ERROR_USAGE,
                    "the network has no size; expected --nodes, --gpus or --topology");
    g_autoptr(Network) network =
        network_load(&allocation.cluster, &options->network, hosts, invocation->notes, error);
    if (!network)
        return false;
    const NetReport report = {network, &allocation.cluster};
    write_report(invocation, &report);
    return true;
}

static const FlagGroup groups[] = {
    {"Cluster", allocation_fields, AT(allocation)},
    {"Network", network_fields, AT(network)},
    {"Output", format_fields, AT(format)},
    {0},
};

const Command net_command = {
    .name = "net",
    .summary = "describe the network between nodes",
    .arguments = "",
    .groups = groups,
    .options_size = sizeof(NetOptions),
    .examples = "stepsim net --nodes 256 --set nodes_per_leaf=32 --set oversubscription=2",
    .run = execute,
};
