#include "step/nic_traffic.h"
#include "support/expect.h"
#include "support/simulate.h"

#define MEGABYTE 1000000

static double domain_megabytes(CollectiveKind kind, uint32_t ranks, uint32_t domains,
                               Algorithm algorithm)
{
    CommCall call = {{kind, GROUP_DP, MEGABYTE}, {ranks, domains, domains}};
    return nic_domain_bytes(&call, algorithm) / MEGABYTE;
}

static NicTraffic traffic_of(const Simulation *simulation, uint32_t stage)
{
    expect_no_error(simulation->error);
    const JobOutcome *outcome = simulation->outcome;
    return nic_traffic_of_stage(outcome->result, outcome->workload, job_plan_comm(outcome->plan),
                                stage);
}

Test(nic_traffic, each_algorithm_sends_its_closed_form)
{
    expect_near(domain_megabytes(COLLECTIVE_ALL_REDUCE, 32, 4, ALGORITHM_RING), 62 / 32.0, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_ALL_GATHER, 32, 4, ALGORITHM_RING), 31 / 32.0, 1e-12);
    /* Three links, each crossed up and down, shared among four nodes. */
    expect_near(domain_megabytes(COLLECTIVE_ALL_REDUCE, 32, 4, ALGORITHM_TREE), 6 / 4.0, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_ALL_REDUCE, 16, 2, ALGORITHM_NVLS_TREE), 1, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_ALL_REDUCE, 32, 4, ALGORITHM_COLLNET_CHAIN), 1, 1e-12);
    /* Eight ranks each send a 32nd to 24 others. */
    expect_near(domain_megabytes(COLLECTIVE_ALLTOALL, 32, 4, ALGORITHM_NONE), 6, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_BROADCAST, 32, 4, ALGORITHM_RING), 0.75, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_SENDRECV, 32, 4, ALGORITHM_NONE), 1, 1e-12);
    expect_near(domain_megabytes(COLLECTIVE_ALL_REDUCE, 8, 1, ALGORITHM_RING), 0, 0);
}

Test(nic_traffic, ranks_share_the_nics_that_they_own)
{
    CommCost cost = {.latency_ns = 1000, .transfer_ns = 9000};
    CommCall full = {{COLLECTIVE_ALLTOALL, GROUP_DP, MEGABYTE}, {16, 2, 2}};
    CommCall one_a_node = {full.collective, {2, 2, 2}};
    Cluster many = {.gpus_per_node = 8, .nics_per_node = 32};
    Cluster few = {.gpus_per_node = 8, .nics_per_node = 2};
    expect_near(nic_traffic_of_call(&many, 8, &full, &cost).tx_bytes, 125000, 1e-6);
    expect_near(nic_traffic_of_call(&many, 1, &one_a_node, &cost).tx_bytes, 125000, 1e-6);
    expect_near(nic_traffic_of_call(&few, 8, &full, &cost).tx_bytes, 2000000, 1e-6);
    NicTraffic alone = nic_traffic_of_call(&few, 1, &one_a_node, &cost);
    expect_near(nic_mean_rates(&alone).tx_Gbps, 400, 1e-9);
}

Test(nic_traffic, a_step_sends_its_gradients_and_keeps_tp_on_nvlink)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 all_gpus: 32", "",
                      "l -1 3000000 ALLREDUCE 2000000 0 NONE 0 0 ALLREDUCE 4000000 0\n", 2, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1 overlap=none");
    NicTraffic traffic = traffic_of(simulation, 0);
    /* Two rings of 4 send 1.5 x 4 MB each, at a byte a nanosecond; TP takes 2 x 3.5 ms. */
    expect_near(traffic.tx_bytes, 12e6, 1e-3);
    expect_near(nic_busy_rates(&traffic).tx_Gbps, 8, 1e-9);
    expect_near(nic_mean_rates(&traffic).rx_Gbps, 8 * 12.0 / (6 + 7 + 12), 1e-9);
}

Test(nic_traffic, only_messages_between_nodes_count)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 4 pp: 4 ga: 3 all_gpus: 16 pp_comm: 1000", "",
                      "l -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n", 3, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    expect_no_error(simulation->error);
    double message_bytes = (double)simulation->outcome->workload->pp_bytes;
    expect(message_bytes > 0);
    /* Two stages share a node, so the network joins only stages 1 and 2. */
    for (uint32_t stage = 0; stage < 4; stage++) {
        NicTraffic traffic = traffic_of(simulation, stage);
        expect_near(traffic.tx_bytes, stage == 1 || stage == 2 ? 3 * message_bytes : 0, 1e-9);
        expect_near(traffic.rx_bytes, traffic.tx_bytes, 0);
    }
}

Test(nic_traffic, a_rack_of_nvlink_needs_no_network)
{
    g_autoptr(Simulation) simulation =
        simulate(NULL, "model=llama3-8b cluster=gb200-nvl72 gpus=64 global-batch=64 seq=4096");
    NicTraffic traffic = traffic_of(simulation, 0);
    expect_near(traffic.tx_bytes, 0, 0);
    expect_near(nic_busy_rates(&traffic).tx_Gbps, 0, 0);
}
