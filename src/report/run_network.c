#include "report/run_network.h"

#include <math.h>

#include "base/units.h"
#include "report/share_table.h"

void run_network_write_table(FILE *out, const JobOutcome *outcome, Style style)
{
    const NetworkUse *use = outcome->network;
    if (!use)
        return;
    double cost_ns = (double)outcome->network_cost_ns;
    g_autofree char *aside = g_strdup_printf(
        "%s hosts, %s routing", units_format_count(use->hosts).text,
        cluster_routing(job_plan_cluster(outcome->plan)) == ROUTING_ECMP ? "ECMP" : "adaptive");
    share_table_write_title(out, "Network", aside, style);
    if (outcome->network_cost_ns == 0)
        text_write_line(out, "  It costs nothing against a full fat tree.");
    else
        text_write_line(out, "  It %s %s against a full fat tree, %.1f%% of the step.",
                        cost_ns > 0 ? "costs" : "saves", units_format_time(fabs(cost_ns)).text,
                        100 * fabs(cost_ns) / (double)outcome->result->step_ns);
    if (use->busiest_link)
        text_write_line(out, "  The busiest link, %s, is in use for %.1f%% of the step.",
                        use->busiest_link, 100 * use->utilisation);
    g_autoptr(TextTable) table = text_table_new("lrrrrr");
    text_table_add_all(table, (const char *const[]){"tier", "switches", "cables up to it", "GB/s",
                                                    "mean use", "peak use", NULL});
    for (guint i = 0; i < use->tiers->len; i++) {
        const TierUse *tier = &g_array_index(use->tiers, TierUse, i);
        text_table_add(table, "%s", tier->name);
        text_table_add(table, "%s", units_format_count(tier->switches).text);
        text_table_add(table, "%s", units_format_count(tier->cables).text);
        text_table_add(table, "%s", units_format_amount(tier->GBps).text);
        text_table_add(table, "%.1f%%", 100 * tier->mean_utilisation);
        text_table_add(table, "%.1f%%", 100 * tier->peak_utilisation);
    }
    text_table_write(table, out, "  ");
}

void run_network_add_json(json_object *document, const JobOutcome *outcome)
{
    const NetworkUse *use = outcome->network;
    json_object *network = json_add_object(document, "network");
    json_add_text(network, "busiest_link", use ? use->busiest_link : NULL);
    json_add_real(network, "utilisation", use ? use->utilisation : (double)NAN);
    json_add_us(network, "cost_us", outcome->network_cost_ns);
    json_object *tiers = json_add_array(network, "tiers");
    if (!use)
        return;
    json_add_count(network, "hosts", use->hosts);
    json_add_count(network, "busiest_tier", use->busiest_tier);
    for (guint i = 0; i < use->tiers->len; i++) {
        const TierUse *tier = &g_array_index(use->tiers, TierUse, i);
        json_object *item = json_append_object(tiers);
        json_add_text(item, "name", tier->name);
        json_add_count(item, "switches", tier->switches);
        json_add_count(item, "cables", tier->cables);
        json_add_real(item, "GBps", tier->GBps);
        json_add_real(item, "mean_utilisation", tier->mean_utilisation);
        json_add_real(item, "peak_utilisation", tier->peak_utilisation);
    }
}
