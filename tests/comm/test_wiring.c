#include <math.h>

#include "base/embedded.h"
#include "comm/hindrance.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

#define GIB (UINT64_C(1) << 30)
#define LEAVES "set=nodes_per_leaf=8 set=oversubscription=4 "
#define TWO_SITES "gpus=128 algo=Ring proto=Simple set=sites=2 "

/* With TP 8, as here unless the flags differ, a DP group has one rank on each node. */
static Simulation *job(const char *flags)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 ep: 1 pp: 1 vpp: 1 ga: 1", "",
                      "row -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n", 4, "");
    return simulate(text, flags);
}

static CommCost cost_on_stage(const char *flags, CollectiveKind kind, uint32_t stage)
{
    g_autoptr(Simulation) simulation = job(flags);
    expect_no_error(simulation->error);
    const Comm *comm = &simulation->platform.comm;
    const CommCall call = {{kind, GROUP_DP, GIB},
                           comm_group_shape(comm, &simulation->plan.layout, GROUP_DP, stage)};
    return comm_cost(comm, &call, NULL);
}

static double slowdown(const char *flags, const char *network, CollectiveKind kind)
{
    g_autofree char *both = g_strconcat(flags, " ", network, NULL);
    return cost_on_stage(both, kind, 0).transfer_ns / cost_on_stage(flags, kind, 0).transfer_ns;
}

static void expect_same_costs(const Simulation *simulation, const char *flags)
{
    const Comm *comm = &simulation->platform.comm;
    const Layout *layout = &simulation->plan.layout;
    static const Group groups[] = {GROUP_TP, GROUP_DP, GROUP_PP};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (CollectiveKind kind = COLLECTIVE_ALL_REDUCE; kind < COLLECTIVE_COUNT; kind++)
            for (uint64_t bytes = 1024; bytes <= GIB; bytes *= 1024) {
                CommCall call = {{kind, groups[i], bytes},
                                 comm_group_shape(comm, layout, groups[i], layout->pp - 1)};
                CommCost laid = comm_cost(comm, &call, NULL);
                call.shape = layout_group_shape(layout, comm->cluster, groups[i], layout->pp - 1);
                CommCost plain = comm_cost(comm, &call, NULL);
                expect_near_at(flags, laid.transfer_ns, plain.transfer_ns, 0);
                expect_near_at(flags, laid.latency_ns, plain.latency_ns, 0);
            }
}

Test(wiring, a_full_fat_tree_costs_exactly_what_no_network_does)
{
    static const char *const choices[][4] = {
        {"gpus=48", "gpus=120", "gpus=288", "gpus=168"},
        {"tp=1", "tp=3 pp=2", "tp=12", "tp=2 pp=4 rank-order=tp-cp-pp-dp"},
        {"comm=fitted", "comm=nccl", "comm=torch", "set=nics_per_node=3"},
        {"placement=random", "set=rails=no", "set=nodes_per_pod=8", "neighbours=2"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    g_auto(GStrv) names = embedded_preset_names("clusters");
    unsigned laid = 0;
    for (guint round = 0; round < 6 * g_strv_length(names); round++) {
        g_autoptr(GString) flags = g_string_new("set=nodes_per_leaf=4 set=routing=adaptive");
        g_string_append_printf(flags, " cluster=%s", names[round / 6]);
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(flags, " %s", choices[i][g_rand_int_range(random, 0, 4)]);
        g_autoptr(Simulation) simulation = job(flags->str);
        if (simulation->error)
            continue;
        expect_same_costs(simulation, flags->str);
        laid += simulation->outcome->network != NULL;
    }
    expect(laid > 3 * g_strv_length(names));
}

Test(wiring, an_all_to_all_is_slowed_by_the_share_that_leaves_a_leaf)
{
    /* Of a node's traffic to the 63 others, that to 56 leaves the leaf. */
    expect_near(slowdown("gpus=512", LEAVES, COLLECTIVE_ALLTOALL), 4.0 * 56 / 63, 1e-6);
    expect_near(slowdown("gpus=512 tp=1", LEAVES, COLLECTIVE_ALLTOALL), 4.0 * 56 / 63, 1e-6);
    expect_near(slowdown("gpus=512", LEAVES "set=rails=no", COLLECTIVE_ALLTOALL), 4.0 * 56 / 63,
                1e-6);
}

Test(wiring, pxn_keeps_an_all_to_all_on_its_rails)
{
    expect_near(slowdown("gpus=64 tp=1", LEAVES, COLLECTIVE_ALLTOALL), 1, 0);
}

Test(wiring, some_rounds_of_a_large_all_to_all_stand_for_all)
{
    /* 1,023 rounds, of which 256 are laid. A pod holds a quarter of the nodes. */
    expect_near(slowdown("gpus=8192", "set=nodes_per_pod=256 set=pod_oversubscription=8",
                         COLLECTIVE_ALLTOALL),
                8.0 * 768 / 1023, 0.02);
}

Test(wiring, a_packed_ring_leaves_a_leaf_once)
{
    expect_near(slowdown("gpus=512", LEAVES, COLLECTIVE_ALL_GATHER), 1, 0);
    expect_near(slowdown("gpus=512", LEAVES "set=oversubscription=24", COLLECTIVE_ALL_GATHER), 3,
                1e-6);
}

Test(wiring, a_scattered_ring_leaves_a_leaf_at_every_hop)
{
    scratch_write("hosts", "node0,node8 node1 # comment\r\n\nnode9,node2,node10,node3,node11\n");
    /* Four flows on two uplinks. */
    expect_near(
        slowdown("gpus=64 algo=Ring proto=Simple", LEAVES "placement=hosts", COLLECTIVE_ALL_GATHER),
        2, 1e-6);
    expect_near(slowdown("gpus=1024 algo=Ring proto=Simple", LEAVES "placement=random",
                         COLLECTIVE_ALL_GATHER),
                4, 1e-6);
}

Test(wiring, more_edges_of_the_trees_leave_a_leaf)
{
    /* Between nodes 0-3 and 4-7 each tree has two edges, and the busiest node has four in all. */
    expect_near(slowdown("gpus=64 algo=Tree proto=Simple",
                         "set=nodes_per_leaf=4 set=oversubscription=12", COLLECTIVE_ALL_REDUCE),
                3, 1e-6);
}

Test(wiring, ecmp_holds_a_ring_to_its_fullest_link)
{
    const char *ring = "gpus=1024 algo=Ring proto=Simple";
    double factor = slowdown(ring, "set=routing=ecmp placement=random", COLLECTIVE_ALL_GATHER);
    /* 64 times, some 24 flows are hashed onto 32 links. */
    expect(factor > 2.5 && factor < 8.5);
    expect_near(factor, round(factor), 1e-6);
}

Test(wiring, a_slow_cable_slows_only_the_stage_that_crosses_it)
{
    const char *healthy = "gpus=64 pp=2 algo=Ring proto=Simple";
    g_autofree char *slow = g_strconcat(healthy, " slow-link=node5/nic0:leaf0=3", NULL);
    double usual_ns = cost_on_stage(healthy, COLLECTIVE_ALL_GATHER, 0).transfer_ns;
    expect_near(cost_on_stage(slow, COLLECTIVE_ALL_GATHER, 0).transfer_ns / usual_ns, 1, 0);
    expect_near(cost_on_stage(slow, COLLECTIVE_ALL_GATHER, 1).transfer_ns / usual_ns, 3, 1e-6);
}

Test(wiring, the_other_nics_carry_the_share_of_a_dead_one)
{
    expect_near(slowdown("gpus=64 algo=Ring proto=Simple", "slow-link=node5/nic0:leaf0=down",
                         COLLECTIVE_ALL_GATHER),
                8.0 / 7, 1e-6);
}

Test(wiring, the_other_models_take_as_long_as_the_slowest_flow)
{
    static const char *const models[] = {"comm=nccl algo=Ring", "comm=torch"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *flags =
            g_strconcat("gpus=512 " LEAVES "set=oversubscription=400 ", models[i], NULL);
        /* One ring on an uplink of 1 GB/s. */
        expect_near(cost_on_stage(flags, COLLECTIVE_ALL_GATHER, 0).transfer_ns, GIB * 63.0 / 64, 1);
    }
    g_autoptr(Outcome) stated =
        shell("stepsim coll all_gather --nodes 64 --busbw 40 --set oversubscription=4");
    expect_contains(stated->err, "so the network does not slow them");
}

Test(wiring, only_shards_cross_between_sites)
{
    const char *flags = TWO_SITES "set=site_gbps=8 set=site_latency_us=20000 set=nic_ramp_mib=1e-6 "
                                  "set=nic_efficiency=1";
    CommCost cost = cost_on_stage(flags, COLLECTIVE_ALL_REDUCE, 0);
    expect(cost.goes_by_sites);
    /* Each of eight groups sends its buffer once at 1 GB/s, where a ring would send it 15/8 times.
     * Inside a site, eight nodes reduce and gather at 50 GB/s. */
    expect_near(cost.transfer_ns / (8.0 * GIB + 2 * 7.0 / 8 * GIB / 50), 1, 1e-3);
    expect_near(cost.latency_ns, 2 * 20e6, 1e6);
}

Test(wiring, a_broadcast_crosses_between_two_sites_once)
{
    CommCost cost = cost_on_stage(TWO_SITES "set=site_latency_us=20000", COLLECTIVE_BROADCAST, 0);
    expect_near(cost.latency_ns, 20e6, 1e6);
}

Test(wiring, neighbours_share_the_link_between_sites)
{
    expect_near(slowdown(TWO_SITES "set=site_gbps=8", "neighbours=2", COLLECTIVE_BROADCAST), 3,
                1e-6);
}

Test(wiring, racks_stay_whole_wherever_they_are_placed)
{
    /* A leaf is a rack, so each of 16 channels leaves it once, in any order of the racks. */
    const char *racks = "cluster=gb200-nvl72 gpus=512 tp=1 algo=Ring proto=Simple "
                        "set=nodes_per_leaf=18 set=oversubscription=18";
    expect_near(slowdown(racks, "placement=random", COLLECTIVE_ALL_GATHER), 1, 0);
}

Test(wiring, names_a_bad_placement)
{
    static const char *const cases[][2] = {
        {"node0\ngpu7\n", "hosts:2: the network of the cluster's keys has no host gpu7"},
        {"node[0-2]\nnode1\n", "hosts:2: node1 is named twice"},
        {"node[0-2]\n", "hosts: it names 3 hosts; expected one for each of the job's 4 nodes"},
        {"", "hosts: it names 0 hosts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("hosts", cases[i][0]);
        expect_refusal(1, cases[i][1], "stepsim coll all_reduce --nodes 4 --placement hosts");
    }
    expect_refusal(1, "is not packed or random",
                   "stepsim coll all_reduce --nodes 4 --placement randm");
}

Test(wiring, names_hosts_that_cannot_reach_each_other)
{
    expect_refusal(1, "cannot reach the other",
                   "stepsim coll all_reduce --nodes 3 --set nics_per_node=1 --slow-link "
                   "node2/nic0:leaf0=down");
}

Test(wiring, a_file_gives_the_nodes_and_must_have_enough)
{
    /* Two servers of two GPUs, each GPU with 100 Gb/s to one switch. */
    scratch_write("small", "7 2 2 1 8 H100\n4 5 6\n"
                           "0 4 2880Gbps 25ns 0\n1 4 2880Gbps 25ns 0\n2 5 2880Gbps 25ns 0\n"
                           "3 5 2880Gbps 25ns 0\n0 6 100Gbps 500ns 0\n1 6 100Gbps 500ns 0\n"
                           "2 6 100Gbps 500ns 0\n3 6 100Gbps 500ns 0\n");
    expect_near(
        slowdown("gpus=4 tp=2 set=gpus_per_node=2 set=nics_per_node=2 algo=Ring proto=Simple",
                 "topology=small set=gpus_per_node=8", COLLECTIVE_ALL_GATHER),
        4, 1e-6);
    expect_refusal(1, "small: it has 2 hosts, but the job needs 3",
                   "stepsim coll all_reduce --nodes 3 --topology small");
}

Test(wiring, coll_names_the_link_that_holds_it_back)
{
    g_autoptr(Outcome) outcome = shell("stepsim coll alltoall -b 1G -e 1G --nodes 64 --set "
                                       "nodes_per_leaf=8 --set oversubscription=4");
    expect_contains(outcome->err, "holds the messages to 28.1% of the NICs' rate");
}
