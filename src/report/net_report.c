#include "report/net_report.h"

#include <math.h>

#include "base/units.h"
#include "report/text_table.h"
#include "report/traffic_report.h"

/* "400", or "14 to 18". */
static ShortText format_extent(Extent extent, double scale)
{
    ShortText least;
    ShortText most;
    g_snprintf(least.text, sizeof least.text, "%g", round(extent.least * scale * 100) / 100);
    g_snprintf(most.text, sizeof most.text, "%g", round(extent.most * scale * 100) / 100);
    if (extent.count == 0)
        return (ShortText){""};
    if (!g_str_equal(least.text, most.text)) {
        g_strlcat(least.text, " to ", sizeof least.text);
        g_strlcat(least.text, most.text, sizeof least.text);
    }
    return least;
}

static void write_facts(FILE *out, const NetReport *report)
{
    const NetworkSummary *summary = report->summary;
    const Network *network = report->network;
    const Cluster *cluster = report->cluster;
    g_autoptr(TextTable) table = text_table_new("ll");
    g_autofree char *first = network_host_name(network, 0);
    g_autofree char *last = network_host_name(network, summary->hosts - 1);
    g_autofree char *nic = network_vertex_name(network, network_host(network, 0)->nics.first);
    text_table_add(table, "Nodes");
    text_table_add(table, "%s, from %s to %s", units_format_count(summary->hosts).text, first,
                   last);
    if (!network->file.path || network->file.gpus_per_host > 0) {
        text_table_add(table, "GPUs");
        text_table_add(table, "%s", units_format_count(summary->endpoints).text);
    }
    text_table_add(table, "NICs");
    text_table_add(table, "%s, %s a node, such as %s", units_format_count(summary->nics).text,
                   format_extent(summary->host_nics, 1).text, nic);
    const char *as_counted = network->file.path ? ", as the file counts them" : "";
    text_table_add(table, "Switches");
    text_table_add(table, "%s%s", units_format_count(summary->switches).text, as_counted);
    text_table_add(table, "Links");
    text_table_add(table, "%s%s", units_format_count(summary->links).text, as_counted);
    if (summary->dead_cables > 0) {
        text_table_add(table, "Down");
        text_table_add(table, "%u cable%s", summary->dead_cables, plural(summary->dead_cables));
    }
    if (summary->sites > 1) {
        text_table_add(table, "Sites");
        text_table_add(
            table, "%u, %s apart; %s Gb/s from each, such as site0, to wan", summary->sites,
            units_format_time(cluster->site_latency_us * NS_PER_US).text,
            format_extent(summary->tiers[network->tiers - 1].cable_GBps, BITS_PER_BYTE).text);
    }
    text_table_add(table, "Routing");
    text_table_add(table, "%s", routing_names[cluster_routing(cluster)]);
    text_table_add(table, "Bisection");
    text_table_add(table, "%s GB/s, from one half of the nodes to the other",
                   units_format_amount(summary->bisection_GBps).text);
    text_table_write(table, out, "");
}

static void write_tiers(FILE *out, const NetReport *report)
{
    g_autoptr(TextTable) table = text_table_new("lrrrrrl");
    text_table_add_all(table, (const char *const[]){"Tier", "Switches", "Cables below", "Gb/s",
                                                    "Uplinks", "Oversubscription", "Names", NULL});
    for (uint32_t i = 0; i < report->summary->tier_count; i++) {
        const TierSummary *tier = &report->summary->tiers[i];
        g_autofree char *first = network_vertex_name(report->network, tier->ends[0]);
        g_autofree char *last = network_vertex_name(report->network, tier->ends[1]);
        text_table_add(table, "%u", i + 1);
        text_table_add(table, "%s", units_format_count(tier->switches).text);
        text_table_add(table, "%s", units_format_count(tier->cables).text);
        text_table_add(table, "%s", format_extent(tier->cable_GBps, BITS_PER_BYTE).text);
        text_table_add(table, "%s", format_extent(tier->uplinks, 1).text);
        text_table_add(table, "%s", format_extent(tier->oversubscription, 1).text);
        if (tier->switches > 1)
            text_table_add(table, "%s to %s", first, last);
        else
            text_table_add(table, "%s", first);
    }
    text_table_write(table, out, "");
}

void net_report_write_table(FILE *out, const NetReport *report)
{
    const NetworkFile *file = &report->network->file;
    if (file->path)
        text_write_line(out, "The network of %s (%s)", file->path, file->kind);
    else
        text_write_line(out, "The network of %s, from its keys", report->cluster->name);
    fputc('\n', out);
    write_facts(out, report);
    fputc('\n', out);
    write_tiers(out, report);
    if (report->flows)
        traffic_report_write_table(out, report->flows);
}

void net_report_write_csv(FILE *out, const NetReport *report)
{
    const NetworkSummary *summary = report->summary;
    const uint32_t counts[] = {summary->endpoints, summary->switches, summary->links};
    g_autoptr(TextTable) table =
        text_table_new(report->flows ? "rrrrrrrl" TRAFFIC_COLUMNS : "rrrrrrrl");
    text_table_add_all(table,
                       (const char *const[]){"endpoints", "switches", "links", "bisection_GBps",
                                             "hosts", "nics", "tiers", "routing", NULL});
    if (report->flows)
        traffic_report_add_headings(table);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        text_table_add(table, "%u", counts[i]);
    text_table_add(table, "%.12g", summary->bisection_GBps);
    text_table_add(table, "%u", summary->hosts);
    text_table_add(table, "%u", summary->nics);
    text_table_add(table, "%u", summary->tier_count);
    text_table_add(table, "%s", routing_names[cluster_routing(report->cluster)]);
    if (report->flows)
        traffic_report_add_cells(table, report->flows);
    text_table_write_csv(table, out);
}

static void add_extent(json_object *parent, const char *key, Extent extent, double scale)
{
    if (extent.count == 0) {
        json_add_text(parent, key, NULL);
        return;
    }
    json_object *object = json_add_object(parent, key);
    json_add_real(object, "least", extent.least * scale);
    json_add_real(object, "most", extent.most * scale);
}

void net_report_add_json(json_object *document, const NetReport *report)
{
    const NetworkSummary *summary = report->summary;
    json_add_text(document, "source", report->network->file.kind);
    json_add_count(document, "endpoints", summary->endpoints);
    json_add_count(document, "switches", summary->switches);
    json_add_count(document, "links", summary->links);
    json_add_real(document, "bisection_GBps", summary->bisection_GBps);
    json_add_count(document, "hosts", summary->hosts);
    json_add_count(document, "nics", summary->nics);
    add_extent(document, "nics_per_host", summary->host_nics, 1);
    json_add_count(document, "sites", summary->sites);
    json_add_count(document, "dead_cables", summary->dead_cables);
    json_add_text(document, "routing", routing_names[cluster_routing(report->cluster)]);
    if (report->flows)
        traffic_report_add_json(document, report->flows);
    json_object *tiers = json_add_array(document, "tiers");
    for (uint32_t i = 0; i < summary->tier_count; i++) {
        const TierSummary *tier = &summary->tiers[i];
        json_object *object = json_append_object(tiers);
        json_add_count(object, "switches", tier->switches);
        json_add_count(object, "cables", tier->cables);
        add_extent(object, "cable_gbps", tier->cable_GBps, BITS_PER_BYTE);
        add_extent(object, "uplinks", tier->uplinks, 1);
        add_extent(object, "oversubscription", tier->oversubscription, 1);
    }
}
