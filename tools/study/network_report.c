/* Writes results/network.md. */
#include <math.h>

#include "base/output_file.h"
#include "base/units.h"
#include "cluster/cluster_file.h"
#include "measure/data/spread.h"
#include "network/fat_tree.h"
#include "network/traffic.h"
#include "network_jobs.h"
#include "study.h"

enum { DRAWS = 21 };

/* htsim's cables, and what is left of one that it degrades. */
#define CABLE_GBPS "100"
#define CABLE_NS 1000.0
#define SLOW_SHARE 0.25

static void add_flow(TrafficFile *traffic, uint32_t from, uint32_t to)
{
    g_array_append_vals(traffic->flows, &(TrafficFlow){from, to}, 1);
}

static void add_one(TrafficFile *traffic, GRand *random G_GNUC_UNUSED)
{
    add_flow(traffic, 0, traffic->endpoints - 1);
}

static void add_both_ways(TrafficFile *traffic, GRand *random)
{
    add_one(traffic, random);
    add_flow(traffic, traffic->endpoints - 1, 0);
}

static void add_incast(TrafficFile *traffic, GRand *random G_GNUC_UNUSED)
{
    for (uint32_t from = 1; from < traffic->endpoints; from++)
        add_flow(traffic, from, 0);
}

/* Three hosts send to host 0, and two of them to nine others each. */
static void add_outcast(TrafficFile *traffic, GRand *random G_GNUC_UNUSED)
{
    enum { SENDERS = 3, OTHERS = 9 };
    for (uint32_t from = 1; from <= SENDERS; from++)
        add_flow(traffic, from, 0);
    for (uint32_t i = 0; i < 2 * OTHERS; i++)
        add_flow(traffic, 2 + i / OTHERS, SENDERS + 1 + i);
}

/* Sattolo's shuffle, which leaves no host sending to itself. */
static void add_permutation(TrafficFile *traffic, GRand *random)
{
    for (uint32_t host = 0; host < traffic->endpoints; host++)
        add_flow(traffic, host, host);
    TrafficFlow *flows = &g_array_index(traffic->flows, TrafficFlow, 0);
    for (int32_t i = (int32_t)traffic->endpoints - 1; i > 0; i--) {
        TrafficFlow *other = &flows[g_rand_int_range(random, 0, i)];
        const uint32_t to = other->to;
        other->to = flows[i].to;
        flows[i].to = to;
    }
}

typedef struct {
    const char *name;
    const char *label;
    void (*add)(TrafficFile *traffic, GRand *random);
} Pattern;

static const Pattern *pattern_of(const Table *table, guint row)
{
    static const Pattern patterns[] = {
        {"one", "one flow", add_one},
        {"both-ways", "one each way", add_both_ways},
        {"incast", "all to one", add_incast},
        {"outcast", "three to one, two of them also to nine", add_outcast},
        {"permutation", "permutation", add_permutation},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_str_equal(cell_text(table, row, "pattern"), patterns[i].name))
            return &patterns[i];
    g_error("row %u has an unknown pattern", row);
}

static Network *network_of(const Table *table, guint row, Cluster *cluster)
{
    g_autoptr(Ini) keys = ini_new(NULL);
    ini_set(keys, "nics_per_node", "1", 0);
    ini_set(keys, "nic_gbps", CABLE_GBPS, 0);
    static const char *const columns[] = {"nodes_per_leaf", "nodes_per_pod", "oversubscription",
                                          "routing"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        ini_set(keys, columns[i], cell_text(table, row, columns[i]), 0);
    GError *error = NULL;
    cluster_load("dgx-h100", keys, NULL, cluster, &error);
    check(error);
    Network *network =
        fat_tree_build(cluster, (uint32_t)cell_number(table, row, "hosts"), NULL, &error);
    check(error);
    uint32_t slow = (uint32_t)cell_number(table, row, "slow_cables");
    for (LinkId link = 0; link < network_link_count(network); link++) {
        link_cable(network, link)->latency_ns = CABLE_NS;
        if (slow > 0 && network_vertex(network, link_to(network, link))->tier == 3) {
            link_cable(network, link)->GBps *= SLOW_SHARE;
            slow--;
        }
    }
    return network;
}

static double last_flow_us(const Table *table, guint row, const Network *network, Routing routing,
                           uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(TrafficFlow));
    TrafficFile traffic = {NULL, network->hosts->len, flows};
    pattern_of(table, row)->add(&traffic, random);
    for (guint i = 0; i < flows->len; i++)
        g_array_index(flows, TrafficFlow, i).bytes = (uint64_t)cell_number(table, row, "bytes");
    GError *error = NULL;
    g_autoptr(TrafficResult) result =
        traffic_run(&traffic, network, routing, seed, NULL, NULL, &error);
    check(error);
    return result->last_end_ns / NS_PER_US;
}

static void describe_case(GString *page, const Table *table, guint row, const Cluster *cluster)
{
    g_string_append_printf(page, "| %s | %g | %s | ", pattern_of(table, row)->label,
                           cell_number(table, row, "bytes") / 1e3, cell_text(table, row, "hosts"));
    g_string_append(page, cluster_routing(cluster) == ROUTING_ECMP ? "one path" : "sprayed");
    if (cluster->oversubscription > 1)
        g_string_append_printf(page, ", two tiers at %g:1", cluster->oversubscription);
    const guint64 slow = (guint64)cell_number(table, row, "slow_cables");
    if (slow > 0)
        g_string_append_printf(page, ", %u slow cable%s", (unsigned)slow, plural(slow));
    g_string_append_printf(page, " | %s |", cell_text(table, row, "packet_settings"));
}

/* Returns the error. */
static double add_htsim_row(GString *page, const Table *table, guint row)
{
    Cluster cluster;
    g_autoptr(Network) network = network_of(table, row, &cluster);
    g_autoptr(GArray) times_us = figures_new();
    for (uint32_t seed = 1; seed <= DRAWS; seed++) {
        const double time_us = last_flow_us(table, row, network, cluster_routing(&cluster), seed);
        g_array_append_val(times_us, time_us);
    }
    const Spread ours = spread_of(times_us);
    const double theirs_us = cell_number(table, row, "last_flow_us");
    const double error = ours.median / theirs_us - 1;
    describe_case(page, table, row, &cluster);
    g_string_append_printf(page, " %.1f | %.1f", theirs_us, ours.median);
    if (ours.most > ours.least + 1)
        g_string_append_printf(page, " (%.0f to %.0f)", ours.least, ours.most);
    g_string_append_printf(page, " | %+.1f%% |\n", 100 * error);
    return error;
}

static void add_htsim_section(GString *page)
{
    GError *error = NULL;
    g_autoptr(Table) table = table_load("results/measured/htsim.csv",
                                        (const char *const[]){"pattern", "hosts", NULL}, &error);
    check(error);
    g_string_append_printf(
        page,
        "\n"
        "## Flows, against htsim\n\n"
        "htsim is the Ultra Ethernet Consortium's packet simulator. These are its [published "
        "runs](measured/htsim.csv),\n"
        "rebuilt from cluster keys: fat trees of three tiers unless the row says otherwise, with "
        "cables of 100 Gb/s\n"
        "and 1 µs. Times are those of the last flow. In a permutation, each host sends to one "
        "other. *Sprayed* is adaptive routing,\n"
        "and *one path* is ECMP. htsim ran one permutation; stepsim's figure is the median\n"
        "of %d seeded permutations and hashings, with their range. A slow cable has a quarter of "
        "its rate, and\n"
        "is taken to be among the first between spines and cores. The packet settings are htsim's "
        "load balancer,\n"
        "queue, acknowledgements and window, none of which stepsim models.\n\n"
        "| Flows | kB each | Hosts | Network | Packet settings | htsim, µs | stepsim, µs | Error "
        "|\n"
        "|---|--:|--:|---|---|--:|--:|--:|\n",
        DRAWS);
    const guint rows = table_row_count(table);
    double sum = 0;
    guint near = 0;
    for (guint row = 0; row < rows; row++) {
        const double miss = fabs(add_htsim_row(page, table, row));
        sum += miss;
        near += miss <= 0.2;
    }
    g_string_append_printf(
        page,
        "\nThe mean error is %.0f%%, and %u of the %u runs are within 20%%. stepsim is optimistic, "
        "because it has no\nqueues, lost packets or congestion control. That shows most where a "
        "thousand short flows meet, and where a\nbalancer keeps sending over slow cables.\n",
        100 * sum / rows, near, rows);
}

void report_network(void)
{
    g_autoptr(GString) page = g_string_new(
        "# The network: against packet simulators\n\n"
        "Made by `./dev validate network`. **No real cluster has checked this model.** We know of "
        "no published\nmeasurement that states its whole network and traffic, so the references "
        "below are other simulators.\n");
    add_htsim_section(page);
    network_add_simai_section(page);
    network_add_sites_section(page);
    GError *error = NULL;
    output_file_save("results/network.md", page->str, &error);
    check(error);
}
