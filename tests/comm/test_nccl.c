#include <math.h>

#include "base/embedded.h"
#include "cluster/cluster_file.h"
#include "comm/comm.h"
#include "comm/tuner_ranges.h"
#include "support/expect.h"

/* `assignment` may be NULL. */
static Cluster cluster_of(const char *name, const char *assignment)
{
    g_autoptr(Ini) overrides = ini_new(NULL);
    Cluster cluster = {0};
    expect((!assignment || cluster_add_override(overrides, assignment, NULL)) &&
           cluster_load(name, overrides, NULL, &cluster, NULL));
    return cluster;
}

static double ring_GBps(const char *name, const char *assignment, uint32_t ranks, uint32_t nodes)
{
    Cluster cluster = cluster_of(name, assignment);
    Graph ring = nccl_inputs_derive(&cluster, (GroupShape){ranks, nodes, nodes}).graphs[GRAPH_RING];
    return ring.channels * ring.inter_GBps;
}

Test(nccl, prices_a_mebibyte_on_eight_h100_nodes_as_a_tree)
{
    Cluster cluster = cluster_of("dgx-h100", NULL);
    CommCall call = {{COLLECTIVE_ALL_REDUCE, GROUP_DP, 1 << 20}, {64, 8, 8}};
    CommCost cost = comm_cost(&(Comm){.cluster = &cluster, .model = COMM_NCCL}, &call, NULL);
    expect_equal(cost.algorithm, ALGORITHM_TREE);
    expect_equal(cost.protocol, PROTOCOL_LL128);
    expect_equal(cost.link, LINK_NIC);
    expect_near(cost.latency_ns, 1000 * (14 + 2 * (7 * 1.25 + 3 * 8.5)), 1e-6);
    expect_near(cost.transfer_ns, (1 << 20) / (8 * 29 * 0.85 / 2 * 0.6), 1e-6);
}

Test(nccl, graphs_follow_the_clusters_keys)
{
    expect_near(ring_GBps("dgx-h100", NULL, 32, 4), 8 * 48, 0);
    expect_near(ring_GBps("dgx-h100", "nic_gbps=200", 32, 4), 8 * 24, 0);
    expect_near(ring_GBps("dgx-h100", "nics_per_node=2", 32, 4), 2 * 48, 0);
    expect_near(ring_GBps("dgx-a100", "gpu=h100", 8, 1), 12 * 30, 0);
    /* NVLink, at 20.6 of each 25 GB/s, bounds a ring that the NICs could feed faster. */
    expect(ring_GBps("dgx-h800", NULL, 32, 4) <= 200 * 20.6 / 25 * 8 / 7);
    /* In a mesh, two GPUs have only the link between them. */
    expect_near(ring_GBps("dgx-v100", NULL, 2, 1), 20, 0);
}

static void check_every_collective(const Cluster *cluster, GroupShape shape)
{
    const Comm comm = {.cluster = cluster, .model = COMM_NCCL};
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        if (!collective_is_tuned(kind))
            continue;
        CommCost cost = comm_cost(&comm, &(CommCall){{kind, GROUP_DP, 1 << 24}, shape}, NULL);
        expect(cost.algorithm != ALGORITHM_NONE && cost.latency_ns > 0 && cost.transfer_ns > 0 &&
               isfinite(cost.latency_ns + cost.transfer_ns));
    }
}

Test(nccl, prices_every_preset_however_its_keys_are_set)
{
    static const char *const assignments[] = {
        NULL,          "nic_gbps=0.001", "nic_gbps=1e6",  "nvlink_GBps=0.1", "nvlink_GBps=1e6",
        "collnet=yes", "scale_up=mesh",  "scale_up=pcie", "cpu=arm",         "nics_per_node=3",
    };
    static const GroupShape shapes[] = {{2, 1, 1},  {3, 1, 1},   {2, 2, 2},
                                        {11, 3, 3}, {72, 18, 1}, {1 << 24, 1 << 22, 1 << 22}};
    g_auto(GStrv) names = embedded_preset_names("clusters");
    for (size_t i = 0; names[i]; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(assignments); k++) {
            Cluster cluster = cluster_of(names[i], assignments[k]);
            for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++)
                check_every_collective(&cluster, shapes[s]);
        }
    }
}

Test(nccl, ranges_agree_with_the_choice_at_every_size_tried)
{
    Cluster cluster = cluster_of("p5en", NULL);
    for (TunerKind kind = 0; kind < TUNER_COUNT; kind++) {
        Comm comm = {.cluster = &cluster};
        tuner_init(&comm.tuner, kind, cluster.product);
        NcclTable table;
        comm_nccl_table(&comm, &(CommCall){{COLLECTIVE_ALL_REDUCE}, {192, 24, 24}}, &table);
        g_autoptr(GArray) ranges =
            tuner_ranges(&comm.tuner, &table, RANGES_RESOLVED, 0, UINT64_C(1) << 38);
        uint64_t next = 0;
        for (guint i = 0; i < ranges->len; i++) {
            SizeRange range = g_array_index(ranges, SizeRange, i);
            expect_equal(range.min_bytes, next);
            for (; next <= range.max_bytes; next += next / 50 + 1)
                expect(pair_equal(tuner_resolve(&comm.tuner, &table, next)->pair, range.pair));
            expect(
                pair_equal(tuner_resolve(&comm.tuner, &table, range.max_bytes)->pair, range.pair));
            next = range.max_bytes + 1;
        }
    }
}

Test(nccl, a_later_filter_entry_replaces_the_first_for_its_collective)
{
    PairFilter filter = {0};
    expect(name_filter_parse(" ring ; AllReduce: ^Ring, nvls_tree;", algorithm_names, "",
                             &filter.algorithms, NULL));
    const Pair ring = {ALGORITHM_RING, PROTOCOL_SIMPLE};
    const Pair nvls = {ALGORITHM_NVLS, PROTOCOL_SIMPLE};
    expect(pair_filter_allows(&filter, COLLECTIVE_ALL_GATHER, ring));
    expect(!pair_filter_allows(&filter, COLLECTIVE_ALL_GATHER, nvls));
    expect(!pair_filter_allows(&filter, COLLECTIVE_ALL_REDUCE, ring));
    expect(pair_filter_allows(&filter, COLLECTIVE_ALL_REDUCE, nvls));
    expect(pair_filter_allows(&filter, COLLECTIVE_ALLTOALL, nvls));
}
