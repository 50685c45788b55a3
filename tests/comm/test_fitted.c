#include "base/embedded.h"
#include "cluster/cluster_file.h"
#include "comm/comm.h"
#include "support/expect.h"
#include "support/program.h"

#define GIB (UINT64_C(1) << 30)

static CommCost cost_on(const Cluster *cluster, CollectiveKind kind, uint32_t nodes,
                        uint32_t ranks_per_node, uint64_t bytes)
{
    Layout layout = {nodes * ranks_per_node, ranks_per_node, 1, 1, 1, 1, 1};
    const Comm comm = {.cluster = cluster, .model = COMM_FITTED};
    CommCall call = {{kind, GROUP_DP, bytes}, layout_group_shape(&layout, cluster, GROUP_DP, 0)};
    return comm_cost(&comm, &call, NULL);
}

static double busbw_GBps(const char *name, const char *set, CollectiveKind kind, uint32_t nodes,
                         uint32_t ranks_per_node)
{
    g_autoptr(Ini) overrides = ini_new(NULL);
    g_auto(GStrv) assignments = g_strsplit(set, " ", -1);
    for (size_t i = 0; assignments[i]; i++)
        expect(cluster_add_override(overrides, assignments[i], NULL));
    Cluster cluster;
    expect(cluster_load(name, overrides, NULL, &cluster, NULL));
    CommCost cost = cost_on(&cluster, kind, nodes, ranks_per_node, 64 * GIB);
    return 64.0 * GIB * collective_bus_factor(kind, nodes * ranks_per_node) /
           (cost.latency_ns + cost.transfer_ns);
}

Test(fitted, time_never_falls_as_size_grows)
{
    static const uint32_t shapes[][2] = {{1, 2}, {1, 4},  {2, 1},    {2, 4},
                                         {3, 3}, {40, 4}, {25000, 4}};
    g_auto(GStrv) names = embedded_preset_names("clusters");
    for (size_t n = 0; names[n]; n++) {
        Cluster cluster;
        expect(cluster_load(names[n], NULL, NULL, &cluster, NULL));
        for (CollectiveKind kind = COLLECTIVE_NONE + 1; kind < COLLECTIVE_COUNT; kind++) {
            for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++) {
                double last_ns = 1;
                for (uint64_t bytes = 8; bytes <= 16 * GIB; bytes += bytes / 3) {
                    CommCost cost = cost_on(&cluster, kind, shapes[s][0], shapes[s][1], bytes);
                    expect(cost.latency_ns > 0 && cost.transfer_ns > 0);
                    expect(cost.latency_ns + cost.transfer_ns >= last_ns * (1 - 1e-12));
                    last_ns = cost.latency_ns + cost.transfer_ns;
                }
            }
        }
    }
}

Test(fitted, a_partial_node_gets_its_own_gpus_nics)
{
    /* One 400 Gb/s NIC each. */
    expect_near(busbw_GBps("dgx-h100", "", COLLECTIVE_ALL_GATHER, 8, 1), 48, 2);
    expect_near(busbw_GBps("dgx-h100", "", COLLECTIVE_ALL_GATHER, 8, 2), 96, 4);
}

Test(fitted, in_switch_reduction_beats_the_ring_where_there_is_a_switch)
{
    /* Published for 8 x H200: 473 GB/s with NVLS and 366 by ring. */
    expect_near(busbw_GBps("dgx-h200", "", COLLECTIVE_ALL_REDUCE, 1, 8), 473, 30);
    expect_near(busbw_GBps("dgx-h200", "scale_up=mesh", COLLECTIVE_ALL_REDUCE, 1, 8), 366, 20);
}

Test(fitted, a_pair_in_a_mesh_has_one_link)
{
    double pair_GBps = busbw_GBps("mi300x", "", COLLECTIVE_ALL_REDUCE, 1, 2);
    expect(pair_GBps > 40 && pair_GBps < 64);
}

Test(fitted, a_rack_is_one_domain)
{
    expect(busbw_GBps("gb200-nvl72", "", COLLECTIVE_ALL_GATHER, 16, 4) > 600);
    expect(busbw_GBps("gb200-nvl72", "fabric=infiniband", COLLECTIVE_ALL_GATHER, 16, 4) < 200);
}

Test(fitted, an_oversubscribed_spine_slows_all_to_all_but_not_a_ring)
{
    const char *spine = "nodes_per_leaf=8 oversubscription=4";
    /* Of a node's traffic to the 63 others, that to 56 leaves the leaf. */
    expect_near(busbw_GBps("dgx-h100", "", COLLECTIVE_ALLTOALL, 64, 8) /
                    busbw_GBps("dgx-h100", spine, COLLECTIVE_ALLTOALL, 64, 8),
                4.0 * 56 / 63, 0.02);
    expect_near(busbw_GBps("dgx-h100", spine, COLLECTIVE_ALL_GATHER, 64, 8),
                busbw_GBps("dgx-h100", "", COLLECTIVE_ALL_GATHER, 64, 8), 1e-9);
}

Test(fitted, keeps_to_the_allowed_algorithm_and_protocol)
{
    g_autoptr(json_object) table =
        shell_json("stepsim coll all_reduce -b 1G -e 1G --algo Tree --proto LL128 --format json");
    expect_text(json_text(table, "/rows/0/algorithm"), "Tree");
    expect_text(json_text(table, "/rows/0/protocol"), "LL128");
}

Test(fitted, says_when_no_measurement_backs_a_preset)
{
    g_autoptr(json_object) table =
        shell_json("stepsim coll all_reduce --cluster p6-b200 --format json");
    expect_contains(json_text(table, "/notes/0"), "no measurement backs");
}
