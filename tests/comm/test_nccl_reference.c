#include <math.h>

#include "base/names.h"
#include "cluster/cluster_file.h"
#include "comm/comm.h"
#include "comm/tuner_ranges.h"
#include "reference.h"
#include "support/expect.h"
#include "support/program.h"

#define TOLERANCE 1e-5

static Graph graph_of(ReferenceRow row, const char *prefix)
{
    static const char *const paths[] = {"LOC", "NVL", "NVB", "C2C", "PIX", "PXB",
                                        "P2C", "PXN", "PHB", "SYS", NULL};
    static const char *const suffixes[] = {"n", "bw_intra", "bw_inter", "type_intra", "type_inter"};
    char columns[G_N_ELEMENTS(suffixes)][32];
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        g_snprintf(columns[i], sizeof columns[i], "%s_%s", prefix, suffixes[i]);
    return (Graph){(uint32_t)reference_whole(row, columns[0]), reference_real(row, columns[1]),
                   reference_real(row, columns[2]),
                   (PathKind)names_find(paths, reference_text(row, columns[3])),
                   (PathKind)names_find(paths, reference_text(row, columns[4]))};
}

static NcclInputs inputs_of(ReferenceRow row)
{
    return (NcclInputs){
        .ranks = (uint32_t)reference_whole(row, "ranks"),
        .nodes = (uint32_t)reference_whole(row, "nodes"),
        .max_local_ranks = (uint32_t)reference_whole(row, "max_local_ranks"),
        .min_cc = (uint32_t)reference_whole(row, "min_cc"),
        .max_cc = (uint32_t)reference_whole(row, "max_cc"),
        .cpu = (Cpu)names_find(cpu_names, reference_text(row, "cpu")),
        .nic_latency_us = reference_real(row, "nic_latency_us"),
        .coll_channels = (uint32_t)reference_whole(row, "coll_channels"),
        .pipe_ops = (uint32_t)reference_whole(row, "pipe_ops"),
        .has_nvswitch = reference_whole(row, "nvswitch"),
        .has_nvls = reference_whole(row, "nvls"),
        .has_collnet = reference_whole(row, "collnet"),
        .has_collnet_chain = reference_whole(row, "collnet_chain"),
        .has_collnet_gather = reference_whole(row, "collnet_agrs"),
        .collnet_heads = (uint32_t)reference_whole(row, "collnet_heads"),
        .has_net_offload = reference_whole(row, "net_offload"),
        .rings_share_order = reference_whole(row, "ring_same_channels"),
        .tree_has_one_nic_gpu = reference_whole(row, "tree_pattern") == 3,
        .graphs = {graph_of(row, "ring"), graph_of(row, "tree"), graph_of(row, "nvls"),
                   graph_of(row, "direct"), graph_of(row, "chain")},
    };
}

/* Cases are numbered from 1, in order. */
static ReferenceRow case_of(const Table *cases, ReferenceRow row)
{
    return (ReferenceRow){cases, (guint)reference_whole(row, "case") - 1};
}

static NcclTable table_of(ReferenceRow given, CollectiveKind kind)
{
    NcclInputs inputs = inputs_of(given);
    PairFilter filter = {0};
    Element element = {.redop = (Redop)names_find(redop_names, reference_text(given, "op"))};
    expect(data_type_parse(reference_text(given, "dtype"), &element.type, NULL) &&
           name_filter_parse(reference_text(given, "nccl_algo"), algorithm_names, "",
                             &filter.algorithms, NULL) &&
           name_filter_parse(reference_text(given, "nccl_proto"), protocol_names, "",
                             &filter.protocols, NULL));
    NcclTable table;
    nccl_table_init(&table, &inputs, &filter, kind, element);
    return table;
}

/* The first row past those that agree with `first` in the columns. */
static guint end_of_run(ReferenceRow first, const char *const *columns)
{
    ReferenceRow row = first;
    for (; row.index < table_row_count(row.table); row.index++)
        for (size_t i = 0; columns[i]; i++)
            if (!g_str_equal(reference_text(row, columns[i]), reference_text(first, columns[i])))
                return row.index;
    return row.index;
}

static void check_pair(ReferenceRow row, const NcclTable *table)
{
    const NcclEntry *entry = nccl_table_find(table, reference_pair(row));
    reference_expect(row, entry != NULL, "the pair is usable");
    if (!entry)
        return;
    uint64_t bytes = reference_whole(row, "bytes");
    reference_expect_near(row, "latency_us", entry->latency_us, TOLERANCE);
    reference_expect_near(row, "bandwidth_gbps", entry->bandwidth_GBps, TOLERANCE);
    reference_expect_near(row, "time_us", nccl_table_score_us(table, entry, bytes), TOLERANCE);
    if (reference_whole(row, "chosen"))
        reference_expect_near(row, "time_us",
                              nccl_table_score_us(table, nccl_table_choose(table, bytes), bytes),
                              TOLERANCE);
}

Test(nccl_reference, every_pair_has_nccls_own_figures)
{
    g_autoptr(Table) cases = reference_load("nccl-inputs.csv");
    g_autoptr(Table) times = reference_load("nccl-reference.csv");
    for (ReferenceRow row = {times}; row.index < table_row_count(times);) {
        guint end = end_of_run(row, (const char *const[]){"case", "collective", "bytes", NULL});
        NcclTable table = table_of(case_of(cases, row), reference_kind(row));
        bool fails = pair_equal(reference_pair(row), PAIR_NONE);
        reference_expect(row, table.entry_count == (fails ? 0 : end - row.index),
                         "no other pair is usable");
        for (; row.index < end; row.index++)
            if (!fails)
                check_pair(row, &table);
    }
}

Test(nccl_reference, ranges_are_nccls_own)
{
    g_autoptr(Table) cases = reference_load("nccl-inputs.csv");
    g_autoptr(Table) bounds = reference_load("nccl-ranges.csv");
    static const Tuner own = {TUNER_NCCL};
    for (ReferenceRow row = {bounds}; row.index < table_row_count(bounds);) {
        guint end = end_of_run(row, (const char *const[]){"case", "collective", NULL});
        NcclTable table = table_of(case_of(cases, row), reference_kind(row));
        g_autoptr(GArray) ranges =
            tuner_ranges(&own, &table, RANGES_ANSWERED, 1, UINT64_C(32) << 30);
        reference_expect(row, ranges->len == end - row.index, "as many ranges");
        for (guint i = 0; row.index < end; row.index++, i++) {
            SizeRange range = g_array_index(ranges, SizeRange, i);
            reference_expect(row, pair_equal(range.pair, reference_pair(row)), "the same pair");
            reference_expect_near(row, "max_bytes", (double)range.max_bytes,
                                  fmax(1e-3, 1 / reference_real(row, "max_bytes")));
        }
    }
}

/* The flags that give a case's machine and shape; NULL for a case that no flags can give. */
static char *flags_of(ReferenceRow given)
{
    const char *note = reference_text(given, "note");
    bool has_collnet = g_str_equal(note, "collnet");
    if (*note && !has_collnet)
        return NULL;
    const char *system = reference_text(given, "system");
    guint nodes = (guint)reference_whole(given, "nodes");
    guint ranks = (guint)reference_whole(given, "ranks");
    if (g_str_equal(system, "gb200")) {
        guint hosts = (ranks / nodes + 3) / 4;
        return g_strdup_printf("--cluster gb200-nvl72 --set nvlink_domain=%u --nodes %u --gpus %u",
                               4 * hosts, nodes * hosts, ranks);
    }
    return g_strdup_printf("--cluster %s --set collnet=%d --nodes %u --gpus %u",
                           g_str_equal(system, "dgx1-v100") ? "dgx-v100" : system, has_collnet,
                           nodes, ranks);
}

/* The derived graphs give every pair the figures of the graphs that NCCL's search found. */
Test(nccl_reference, presets_give_the_graphs_of_nccls_search)
{
    g_autoptr(Table) cases = reference_load("nccl-inputs.csv");
    for (ReferenceRow given = {cases}; given.index < table_row_count(cases); given.index++) {
        g_autofree char *flags = flags_of(given);
        if (!flags)
            continue;
        g_autoptr(json_object) printed =
            shell_json("stepsim coll all_reduce %s --tuner nccl -d bf16 --format json", flags);
        NcclTable found = table_of(given, COLLECTIVE_ALL_REDUCE);
        uint64_t bytes = (uint64_t)json_number(printed, "/rows/0/size_bytes");
        expect_near(json_number(printed, "/rows/0/time_us"),
                    nccl_table_score_us(&found, nccl_table_choose(&found, bytes), bytes), 1e-6);

        Cluster cluster = {0};
        expect(cluster_load(json_text(printed, "/settings/cluster"), NULL, NULL, &cluster, NULL));
        cluster.collnet = found.inputs.has_collnet;
        GroupShape shape = {found.inputs.ranks, (uint32_t)json_number(printed, "/nodes"),
                            found.inputs.nodes};
        NcclInputs derived = nccl_inputs_derive(&cluster, shape);
        reference_expect(given, derived.coll_channels == found.inputs.coll_channels, "channels");
        for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
            found = table_of(given, kind);
            NcclTable table;
            nccl_table_init(&table, &derived, &(PairFilter){0}, kind, found.element);
            reference_expect(given,
                             table.entry_count == found.entry_count ||
                                 *reference_text(given, "nccl_proto"),
                             "as many pairs");
            for (uint32_t i = 0; i < found.entry_count; i++) {
                const NcclEntry *want = &found.entries[i];
                const NcclEntry *have = nccl_table_find(&table, want->pair);
                reference_expect(given,
                                 have && fabs(have->latency_us - want->latency_us) < 1e-9 &&
                                     fabs(have->bandwidth_GBps - want->bandwidth_GBps) < 1e-9,
                                 algorithm_names[want->pair.algorithm]);
            }
        }
    }
}
