/* The sections of results/network.md on collectives and whole jobs. */
#include "network_jobs.h"

#include <math.h>

#include "base/units.h"
#include "job/simulate.h"
#include "study.h"

enum { HASHINGS = 21 };

#define RINGS "gpus=256 set=routing=ecmp "
#define SPECTRUM_X RINGS "set=nodes_per_leaf=64 "
#define DCN RINGS "algo=Ring set=rails=0 set=nodes_per_leaf=8 "
#define AS_SIMAI "algo=Ring proto=Simple set=net_simple_hop_us=2 set=net_simple_step_us=2"

/* `flags` is like "gpus=8 set=sites=2". */
static void load(const char *flags, JobSpec *spec, Platform *platform)
{
    GError *error = NULL;
    job_spec_init(spec);
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) halves = g_strsplit(*word, "=", 2);
        if (**word)
            job_spec_set(spec, halves[0], halves[1], *word, PLACE_CALL, &error);
        check(error);
    }
    platform_load(spec, NULL, platform, &error);
    check(error);
}

static double busbw_GiBps(const char *flags, double size_mib)
{
    g_auto(JobSpec) spec = {0};
    g_auto(Platform) platform = {0};
    load(flags, &spec, &platform);
    const Layout layout = {platform.allocation.gpus, 8, 8, 1, 1, 1, 8};
    const CommCall call = {{COLLECTIVE_ALL_REDUCE, GROUP_DP, (uint64_t)(size_mib * BYTES_PER_MIB)},
                           comm_group_shape(&platform.comm, &layout, GROUP_DP, 0)};
    const CommCost cost = comm_cost(&platform.comm, &call, NULL);
    return size_mib * BYTES_PER_MIB / BYTES_PER_GIB *
           collective_bus_factor(COLLECTIVE_ALL_REDUCE, call.shape.ranks) * NS_PER_S /
           (cost.latency_ns + cost.transfer_ns);
}

static void add_simai_row(GString *page, const Table *table, guint row)
{
    const double size_mib = cell_number(table, row, "size_mib");
    const double theirs = cell_number(table, row, "spectrum_x_GiBps");
    g_string_append_printf(page, "| %g | %.1f |", size_mib, theirs);
    static const char *const ways[] = {SPECTRUM_X, SPECTRUM_X AS_SIMAI};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const double ours = busbw_GiBps(ways[i], size_mib);
        g_string_append_printf(page, " %.1f (%+.1f%%) |", ours, 100 * (ours / theirs - 1));
    }
    double least = HUGE_VAL;
    double most = 0;
    for (int seed = 1; seed <= HASHINGS; seed++) {
        g_autofree char *flags = g_strdup_printf(DCN AS_SIMAI " network-seed=%d", seed);
        const double ours = busbw_GiBps(flags, size_mib);
        least = MIN(least, ours);
        most = MAX(most, ours);
    }
    g_string_append_printf(page, " %.1f | %.1f to %.1f |\n", cell_number(table, row, "dcn_GiBps"),
                           least, most);
}

void network_add_simai_section(GString *page)
{
    GError *error = NULL;
    g_autoptr(Table) table =
        table_load("results/measured/simai_rings.csv",
                   (const char *const[]){"size_mib", "dcn_GiBps", NULL}, &error);
    check(error);
    g_string_append_printf(
        page,
        "\n## Rings, against SimAI\n\n"
        "SimAI's tutorial gives [these bus bandwidths](measured/simai_rings.csv), in GiB/s, from "
        "its ns-3 simulator: 256 H100s\n"
        "with TP 8, so eight all-reduces of 32 ranks at once. stepsim has `dgx-h100` with "
        "`routing=ecmp`, and\n"
        "for Spectrum-X `nodes_per_leaf=64`. Its hops are fitted to real clusters, and take longer "
        "than SimAI's\n"
        "2 µs, which shows in small sizes. *As SimAI* therefore adds `--algo Ring --proto "
        "Simple`,\n"
        "`net_simple_hop_us=2` and `net_simple_step_us=2`.\n\n"
        "DCN+ has `rails=0` and `nodes_per_leaf=8`, so its rings cross spines and may collide. "
        "stepsim's range is\n"
        "that of %d hashings, with the same additions. A ring runs at a half or a third of its "
        "rate where two or three flows meet.\n\n"
        "| MiB | Spectrum-X: SimAI | stepsim | as SimAI | DCN+: SimAI | stepsim |\n"
        "|--:|--:|--:|--:|--:|--:|\n",
        HASHINGS);
    for (guint row = 0; row < table_row_count(table); row++)
        add_simai_row(page, table, row);
}

static double step_ns(const char *network)
{
    g_autofree char *flags = g_strconcat(
        "model=llama3-405b gpus=3072 tp=8 pp=16 vpp=8 global-batch=1536 seq=4096 ", network, NULL);
    g_auto(JobSpec) spec = {0};
    g_auto(Platform) platform = {0};
    load(flags, &spec, &platform);
    GError *error = NULL;
    g_autoptr(JobSource) source = job_source_load(&spec, NULL, NULL, NULL, &error);
    check(error);
    g_auto(JobPlan) plan = {0};
    job_plan_settle((JobInputs){&spec, &platform, source}, NULL, &plan, &error);
    check(error);
    g_autoptr(JobOutcome) outcome = job_simulate(&plan, NULL, NULL, &error);
    check(error);
    return (double)outcome->result->step_ns;
}

void network_add_sites_section(GString *page)
{
    g_string_append(
        page, "\n"
              "## Two sites\n\n"
              "NVIDIA's article on NeMo 25.02 says that a 340B model kept 96% of its speed over "
              "two sites, with a\n"
              "hierarchical all-reduce, and that such links take 20 ms or more. We do not have the "
              "link's rate or the\n"
              "layout, so this checks only the rough size. Here is the speed that `llama3-405b` "
              "keeps on 3,072 H100s\n"
              "(TP 8, PP 16 in 8 chunks, 1,536 sequences of 4,096 tokens), with 10 ms each way.\n\n"
              "| `site_gbps` | DP crosses (`tp-cp-pp-dp`) | PP crosses (`tp-cp-dp-pp`) |\n"
              "|--:|--:|--:|\n");
    const double one_site_ns = step_ns("");
    for (int gbps = 1600; gbps <= 102400; gbps *= 4) {
        g_string_append_printf(page, "| %s |", units_format_count((uint64_t)gbps).text);
        static const char *const orders[] = {"tp-cp-pp-dp", "tp-cp-dp-pp"};
        for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
            g_autofree char *network = g_strdup_printf(
                "set=sites=2 set=site_latency_us=10000 set=site_gbps=%d rank-order=%s", gbps,
                orders[i]);
            g_string_append_printf(page, " %.0f%% |", 100 * one_site_ns / step_ns(network));
        }
        g_string_append_c(page, '\n');
    }
}
