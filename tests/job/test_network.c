#include <string.h>

#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

/* So that a transfer takes its bytes over the rate, and little else. */
#define IDEAL                                                                                      \
    "algo=Ring proto=Simple set=nic_efficiency=1 set=net_p2p_efficiency=1 set=nic_ramp_mib=1e-6 "
/* Two nodes a leaf, whose uplink has 1 GB/s. */
#define NARROW IDEAL "set=nodes_per_leaf=2 set=oversubscription=100 "
#define JOB "--model llama3-8b --gpus 64 --tp 2 --pp 2 --global-batch 64 --seq 2048 "

Test(job_network, dp_and_ep_share_an_uplink)
{
    /* The all-reduce of the later row runs beside the all-to-all of the earlier one. */
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 ep: 4 pp: 1 vpp: 1 ga: 1 all_gpus: 32", "",
                      "early -1 0 NONE 0 0 ALLTOALL_EP 1000000000 0 NONE 0 0\n"
                      "late -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 1000000000 0\n",
                      1, "");
    g_autoptr(Simulation) simulation = simulate(text, NARROW "overlap=all");
    expect_no_error(simulation->error);
    /* One flow of the ring carries 1.5 GB out of a leaf, and each of its two nodes 0.5 GB more. */
    expect_near(simulation->result->step_ns, 2.5e9, 2e6);
    expect_near(simulation->outcome->network->utilisation, 1, 1e-3);
    /* They did meet: each would take only 1 s and 1.5 s by itself. */
    expect(find_line(simulation->result, 0, "early")->cells[PHASE_INPUT_GRAD].tally.comm_ns >
           1900000000);
}

Test(job_network, dp_and_pp_of_different_stages_share_an_uplink)
{
    /* Each leaf has a node of each stage, and every ring and every message leaves it. */
    scratch_write("hosts", "node0 node2 node3 node1");
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 8 ep: 1 pp: 2 vpp: 1 ga: 1 all_gpus: 32 pp_comm: 1000000000", "",
        "row -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 1000000000 0\n", 1, "");
    g_autoptr(Simulation) simulation = simulate(text, NARROW "overlap=all placement=hosts");
    expect_no_error(simulation->error);
    double step_ns = (double)simulation->result->step_ns;
    /* A gigabyte for each stage's ring, and one for the message each way. */
    expect_near(simulation->outcome->network->utilisation * step_ns, 4e9, 1e3);
    expect(step_ns >= 4e9);
}

Test(job_network, a_slow_nic_behind_a_narrower_link_costs_nothing_more)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 ep: 1 pp: 1 vpp: 1 ga: 1 all_gpus: 32", "",
                      "row -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 1000000000 0\n", 1, "");
    expect_near(step_ns_of(text, NARROW "slow-nic=3=10"), 1.5e9, 2e6);
    expect_near(step_ns_of(text, NARROW "slow-nic=3=100"), 3e9, 2e6);
}

Test(job_network, a_narrower_one_never_makes_a_step_faster)
{
    static const char *const choices[][4] = {
        {"model=llama3-8b", "model=mixtral-8x7b ep=8", "model=qwen3-30b-a3b ep=16",
         "model=llama3-8b cp=2"},
        {"tp=1", "tp=2 pp=2", "tp=4 pp=4 vpp=2", "tp=2 pp=2 rank-order=tp-cp-pp-dp"},
        {"zero=0", "zero=1", "zero=3", "zero=1 overlap=none"},
        {"cluster=dgx-h100", "cluster=p5 comm=nccl", "cluster=dgx-a100", "slow-nic=9=2"},
        {"placement=packed", "placement=random", "neighbours=1", "set=rails=no"},
    };
    static const char *const keys[][5] = {
        {"set=oversubscription=", "1", "2", "7", "30"},
        {"set=nodes_per_pod=4 set=pod_oversubscription=", "1", "3", "9", "40"},
        {"set=sites=2 set=site_gbps=", "0", "3200", "400", "50"},
        {"set=sites=2 set=site_latency_us=", "0", "300", "5000", "20000"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    unsigned slowed = 0;
    for (int round = 0; round < 40; round++) {
        g_autoptr(GString) job = g_string_new(
            "gpus=128 global-batch=128 seq=2048 set=nodes_per_leaf=2 set=routing=adaptive");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(job, " %s", choices[i][g_rand_int_range(random, 0, 4)]);
        int64_t cost_ns = 0;
        for (int i = 1; i < 5; i++) {
            g_autofree char *flags =
                g_strconcat(job->str, " ", keys[round % 4][0], keys[round % 4][i], NULL);
            g_autoptr(Simulation) simulation = simulate(NULL, flags);
            if (simulation->error)
                break;
            /* The engine rounds to nanoseconds. */
            expect_at(flags, simulation->outcome->network_cost_ns >= cost_ns - 1000);
            expect_at(flags, simulation->outcome->network->utilisation <= 1);
            cost_ns = simulation->outcome->network_cost_ns;
        }
        slowed += cost_ns > 0;
    }
    expect(slowed > 25);
}

Test(job_network, run_tells_its_cost_and_its_busiest_link)
{
    const char *network = "--set nodes_per_leaf=2 --set oversubscription=16";
    g_autoptr(json_object) plain = shell_json("stepsim run " JOB "--format json");
    g_autoptr(json_object) run =
        shell_json("stepsim run " JOB "%s --what-if --format json", network);
    g_autoptr(json_object) faster =
        shell_json("stepsim run " JOB "%s --set nic_gbps=800 --format json", network);
    expect_near(json_number(plain, "/network/cost_us"), 0, 0);
    expect(json_number(run, "/network/cost_us") > 1000);
    expect_near(json_number(run, "/network/cost_us"),
                json_number(run, "/step_us") - json_number(plain, "/step_us"), 1e-3);
    expect_near(json_number(run, "/what_if_us/full_fat_tree"), json_number(plain, "/step_us"), 0);
    expect_near(json_number(run, "/what_if_us/double_nic"), json_number(faster, "/step_us"), 0);
    expect_contains(json_text(run, "/network/busiest_link"), "leaf");
    expect_equal(json_number(run, "/network/tiers/0/cables"), 64);
    expect_equal(json_number(run, "/network/tiers/1/GBps"), 64 * 50 / 16);
    expect_near(json_number(run, "/network/tiers/1/peak_utilisation"),
                json_number(run, "/network/utilisation"), 0);
    expect_contains(json_object_to_json_string(json_at(run, "/beyond_evidence")),
                    "an oversubscribed spine");
    g_autofree char *table = shell_output("stepsim run " JOB "%s", network);
    expect_contains(table, "against a full fat tree");
}

Test(job_network, a_stated_routing_survives_in_a_shown_cluster)
{
    g_autoptr(json_object) run =
        shell_json("stepsim show dgx-h100 --set fabric=roce --set routing=ecmp >c.ini; "
                   "stepsim run " JOB "--cluster c.ini --format json");
    expect_equal(json_number(run, "/network/hosts"), 8);
}

Test(job_network, net_names_keys_that_only_a_job_uses)
{
    g_autoptr(json_object) net = shell_json(
        "stepsim net --nodes 4 --set nic_efficiency=0.9 --set nvlink_GBps=300 --set nic_gbps=200 "
        "--format json");
    expect_contains(json_notes(net), "nic_efficiency and nvlink_GBps have no effect");
}

Test(job_network, remedies_of_a_large_job_are_timed_on_a_full_fat_tree)
{
    const char *run = "stepsim run --model llama3-70b --gpus 16384 --tp 4 --seq 8192 "
                      "--global-batch 4096 --format json";
    g_autoptr(json_object) plain = shell_json("%s", run);
    g_autoptr(json_object) narrow =
        shell_json("%s --set oversubscription=8 --placement random", run);
    expect(json_number(narrow, "/network/cost_us") > 0);
    expect_contains(json_notes(narrow), "% on a full fat tree)");
    g_autoptr(GString) advice = g_string_new(strstr(json_notes(narrow), "the job is"));
    g_string_truncate(advice, strcspn(advice->str, "\""));
    g_string_replace(advice, " on a full fat tree", "", 0);
    expect_contains(json_notes(plain), advice->str);
}

Test(job_network, compare_and_calibrate_hold_a_log_to_the_described_network)
{
    const char *leaves = "--nodes 8 --set nodes_per_leaf=1 --set oversubscription=4";
    g_free(shell_output("stepsim coll all_gather -b 1M -e 4G -f 8 %s >log", leaves));
    static const char *const commands[] = {"compare", "calibrate -o c.ini"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Outcome) told = shell("stepsim %s log --ranks 64 %s", commands[i], leaves);
        expect_contains(told->out, " 0.0% from 1 MiB");
        expect_lacks(told->err, "unhealthy");
    }
    g_autoptr(Outcome) untold = shell("stepsim compare log --ranks 64 --nodes 8");
    expect_contains(untold->err, "unhealthy");
}
