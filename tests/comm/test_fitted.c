#include <math.h>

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

static double time_ns(CommCost cost)
{
    return cost.latency_ns + cost.transfer_ns;
}

/* Makes one key of the cluster better, by a factor of up to 4. */
static void improve(Cluster *cluster, GRand *random)
{
    static const char *const rates[] = {
        "nic_gbps",         "nvlink_GBps",     "nvlink_efficiency",  "ll_efficiency",
        "ll128_efficiency", "tree_efficiency", "nvls_efficiency",    "nvls_tree_efficiency",
        "p2p_channel_GBps", "nic_efficiency",  "net_p2p_efficiency", "net_ll_GBps",
        "net_channel_GBps", "domain_nics"};
    static const char *const costs[] = {
        "launch_us",          "ll_hop_us",        "simple_hop_us",     "setup_us",
        "nvlink_ramp_mib",    "local_copy_share", "p2p_serial_mib",    "nic_latency_us",
        "nic_ramp_mib",       "net_ll_hop_us",    "net_simple_hop_us", "net_ll_step_us",
        "net_simple_step_us", "net_peer_us"};
    bool is_rate = g_rand_boolean(random);
    const char *key = is_rate ? rates[g_rand_int_range(random, 0, G_N_ELEMENTS(rates))]
                              : costs[g_rand_int_range(random, 0, G_N_ELEMENTS(costs))];
    const Field *field = cluster_find_field(key, NULL);
    double *value = field_in(field, cluster);
    double factor = g_rand_double_range(random, 1, 4);
    *value = CLAMP(is_rate ? *value * factor : *value / factor, field->min, field->max);
}

Test(fitted, better_hardware_is_never_slower_and_keeps_to_its_link)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    g_auto(GStrv) names = embedded_preset_names("clusters");
    unsigned gains = 0;
    for (size_t n = 0; names[n]; n++) {
        Cluster preset;
        expect(cluster_load(names[n], NULL, NULL, &preset, NULL));
        for (int trial = 0; trial < 200; trial++) {
            Cluster cluster = preset;
            cluster.nic_gbps /= g_rand_double_range(random, 1, 8);
            CollectiveKind kind =
                (CollectiveKind)g_rand_int_range(random, COLLECTIVE_NONE + 1, COLLECTIVE_COUNT);
            uint32_t nodes = (uint32_t)exp2(g_rand_double_range(random, 0, 9));
            uint32_t ranks =
                (uint32_t)g_rand_int_range(random, 1, (gint32)cluster.gpus_per_node + 1);
            uint64_t bytes = (uint64_t)exp2(g_rand_double_range(random, 3, 34));
            CommCost before = cost_on(&cluster, kind, nodes, ranks, bytes);
            for (int step = 0; step < 8; step++) {
                improve(&cluster, random);
                CommCost after = cost_on(&cluster, kind, nodes, ranks, bytes);
                expect(time_ns(after) <= time_ns(before) * (1 + 1e-12));
                expect_equal(after.link, before.link);
                gains += time_ns(after) < time_ns(before);
                before = after;
            }
        }
    }
    expect(gains > 1000);
}

Test(fitted, a_faster_nic_does_not_crowd_tensor_parallel_traffic)
{
    double last_us = HUGE_VAL;
    for (int gbps = 100; gbps <= 400; gbps *= 2) {
        g_autoptr(json_object) run =
            shell_json("stepsim run --model llama3-8b --gpus 16 --tp 2 --global-batch 8 --seq 8192 "
                       "--cluster pcie-a100 --set nic_gbps=%d --format json",
                       gbps);
        expect(json_number(run, "/step_us") < last_us);
        last_us = json_number(run, "/step_us");
    }
}

Test(fitted, the_smallest_messages_go_by_ll)
{
    g_auto(GStrv) names = embedded_preset_names("clusters");
    for (size_t n = 0; names[n]; n++) {
        Cluster cluster;
        expect(cluster_load(names[n], NULL, NULL, &cluster, NULL));
        for (uint32_t nodes = 1; nodes <= 64; nodes *= 2)
            expect_equal(
                cost_on(&cluster, COLLECTIVE_ALL_REDUCE, nodes, cluster.gpus_per_node, 8).protocol,
                PROTOCOL_LL);
    }
}

Test(fitted, keeps_to_the_protocols_of_the_cluster_and_to_ll_at_any_size)
{
    g_autoptr(json_object) p4d =
        shell_json("stepsim coll all_reduce -b 8 -e 8 --nodes 2 --cluster p4d --format json");
    expect_text(json_text(p4d, "/rows/0/protocol"), "Simple");
    g_autoptr(json_object) forced =
        shell_json("stepsim coll all_reduce -b 1G -e 1G --cluster p4d --proto LL --format json");
    expect_text(json_text(forced, "/rows/0/protocol"), "LL");
}

/* Rows of results/measured/collectives.csv, each of which one mechanism decides. */
Test(fitted, is_near_published_times)
{
    static const struct {
        const char *cluster;
        CollectiveKind kind;
        uint32_t nodes;
        uint64_t bytes;
        double time_us;
    } rows[] = {
        {"dgx-h100", COLLECTIVE_ALLTOALL, 1, GIB / 1024, 16},
        {"dgx-b200", COLLECTIVE_ALLTOALL, 1, GIB / 256, 26},
        {"dgx-h100", COLLECTIVE_ALL_GATHER, 10, GIB / 32, 682},
        {"dgx-b300", COLLECTIVE_ALL_REDUCE, 2, 8 * GIB, 21000},
        {"gb200-nvl72", COLLECTIVE_ALL_REDUCE, 16, 8 * GIB, 18960},
        {"gb200-nvl72", COLLECTIVE_ALL_REDUCE, 48, 8 * GIB, 22820},
        {"p5", COLLECTIVE_ALL_REDUCE, 2, 256, 74},
        {"p6-b200", COLLECTIVE_ALL_REDUCE, 2, 256, 57},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Cluster cluster;
        expect(cluster_load(rows[i].cluster, NULL, NULL, &cluster, NULL));
        CommCost cost =
            cost_on(&cluster, rows[i].kind, rows[i].nodes, cluster.gpus_per_node, rows[i].bytes);
        expect_near(time_ns(cost) / 1000 / rows[i].time_us, 1, 0.15);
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
    expect(pair_GBps > 35 && pair_GBps < 64);
    expect(busbw_GBps("mi300x", "", COLLECTIVE_SENDRECV, 1, 8) < 64);
}

Test(fitted, a_rack_is_one_domain)
{
    expect(busbw_GBps("gb200-nvl72", "", COLLECTIVE_ALL_GATHER, 16, 4) > 600);
    expect(busbw_GBps("gb200-nvl72", "fabric=infiniband", COLLECTIVE_ALL_GATHER, 16, 4) < 200);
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
        shell_json("stepsim coll all_reduce --cluster hgx-h20 --format json");
    expect_contains(json_text(table, "/notes/0"), "no measurement backs");
}
