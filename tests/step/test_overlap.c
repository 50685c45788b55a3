/* At busbw=1 an all-reduce over two ranks takes a nanosecond a byte, and a gather half that. */
#include "support/expect.h"
#include "support/simulate.h"

#define DP2 "model_parallel_NPU_group: 1 all_gpus: 2"
#define TP2 "model_parallel_NPU_group: 2 all_gpus: 2"
#define LAYER "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n"

Test(overlap, dp_hides_all_but_the_last_gradient_bucket)
{
    g_autofree char *text = workload_text(
        DP2, "", "l -1 1000000 NONE 0 1000000 NONE 0 1000000 ALLREDUCE 500000 0\n", 4, "");
    expect_equal(step_ns_of(text, "busbw=1"), 12500000);
    expect_equal(step_ns_of(text, "busbw=1 overlap=none"), 14000000);
}

Test(overlap, long_buckets_queue_behind_one_another)
{
    g_autofree char *text = workload_text(
        DP2, "", "l -1 1000000 NONE 0 1000000 NONE 0 1000000 ALLREDUCE 3000000 0\n", 4, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    expect_equal(simulation->result->step_ns, 18000000);
    /* The first row's bucket is the last to leave, and its end lets the step go on. */
    expect_equal(simulation->result->stages[0].lines[0].cells[PHASE_WEIGHT_GRAD].tally.exposed_ns,
                 6000000);
}

Test(overlap, grad_rows_are_spread_over_the_layers)
{
    g_autofree char *text =
        workload_text(DP2,
                      "grad_gather -1 0 NONE 0 0 NONE 0 0 ALLGATHER 4000 0\n"
                      "grad_param_comm -1 0 NONE 0 0 NONE 0 0 REDUCESCATTER 8000 0\n",
                      LAYER, 4, "");
    /* A quarter of each is left: the first gather, and the last reduction. */
    expect_equal(step_ns_of(text, "busbw=1"), 12000 + 500 + 1000);
    expect_equal(step_ns_of(text, "busbw=1 overlap=none"), 12000 + 2000 + 4000);
}

Test(overlap, gradients_leave_only_in_the_last_micro_batch)
{
    g_autofree char *text =
        workload_text(DP2 " ga: 3", "grad_param_comm -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 10000 0\n",
                      "embedding_layer -1 0 NONE 0 0 NONE 0 0 NONE 0 0\n" LAYER LAYER, 3, "");
    /* The first of two buckets has one layer's backward pass to hide behind. */
    expect_equal(step_ns_of(text, "busbw=1"), 3 * 6000 + 10000 - 2000);
}

Test(overlap, wg_hides_a_reduction_but_not_a_gather)
{
    g_autofree char *reduces =
        workload_text(TP2, "", "l -1 0 NONE 0 100 ALLREDUCE 700 500 NONE 0 0\n", 2, "");
    expect_equal(step_ns_of(reduces, "busbw=1"), 2 * (100 + 700));
    expect_equal(step_ns_of(reduces, "busbw=1 overlap=dp"), 2 * (100 + 700 + 500));
    g_autofree char *gathers =
        workload_text(TP2, "", "l -1 0 NONE 0 100 ALLGATHER 1400 500 NONE 0 0\n", 2, "");
    expect_equal(step_ns_of(gathers, "busbw=1"), 2 * (100 + 700 + 500));
}

Test(overlap, tp_leaves_a_quarter_of_the_shorter_of_the_two)
{
    g_autofree char *compute_bound =
        workload_text(TP2, "", "l -1 4000 ALLREDUCE 800 0 NONE 0 0 NONE 0 0\n", 1, "");
    expect_equal(step_ns_of(compute_bound, "busbw=1 overlap=tp"), 4000 + 200);
    g_autofree char *link_bound =
        workload_text(TP2, "", "l -1 800 ALLREDUCE 4000 0 NONE 0 0 NONE 0 0\n", 1, "");
    expect_equal(step_ns_of(link_bound, "busbw=1 overlap=tp"), 4000 + 200);
}

Test(overlap, two_communicators_share_a_link_only_if_it_bounds_both)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 2 all_gpus: 4", "",
                      "l -1 0 NONE 0 0 ALLREDUCE 1000 0 ALLREDUCE 1000 0\n", 1, "");
    expect_equal(step_ns_of(text, "busbw=1"), 2000);
    expect_equal(step_ns_of(text, "busbw=1 gpus-per-node=2"), 1000);
}

Test(overlap, column_12_lengthens_each_real_collective)
{
    g_autofree char *text =
        workload_text(TP2, "", "l -1 0 ALLREDUCE 100 0 ALLREDUCE 100 0 ALLREDUCE 100 7\n", 1, "");
    /* DP is 1, so there is no third. */
    expect_equal(step_ns_of(text, "busbw=1 overlap=none"), 2 * 107);
}

Test(overlap, the_optimizer_waits_for_every_stage)
{
    g_autofree char *text = workload_text("pp: 2 vpp: 1 pp_comm: 0", "", LAYER, 1,
                                          "optimizer1 -1 50 NONE 0 0 NONE 0 0 NONE 0 0\n");
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_equal(simulation->result->step_ns, 2 * 3000 + 50);
    expect_equal(simulation->result->stages[1].breakdown.share_ns[SHARE_BUBBLE], 3000);
}

Test(overlap, ep_hides_one_micro_batchs_exchange_behind_anothers_compute)
{
    /* Each pass computes for 1000 ns, exchanges for 1/2 x 1200, and computes for 1000 more. */
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 1 ep: 2 pp: 1 all_gpus: 2 ga: 10", "",
                      "embedding_layer -1 1000 ALLTOALL_EP 1200 1000 NONE 0 0 NONE 0 0\n"
                      "experts -1 1000 NONE 0 1000 ALLTOALL_EP 1200 0 NONE 0 0\n",
                      10, "");
    expect_equal(step_ns_of(text, "busbw=1"), 20 * 2600);
    /* Only the first forward pass and the last backward one have no partner. */
    expect_equal(step_ns_of(text, "busbw=1 overlap=ep"), 20 * 2000 + 2 * 600);
    g_autoptr(Simulation) unpaired = simulate(text, "busbw=1 overlap=ep schedule=gpipe");
    expect_equal(unpaired->result->step_ns, 20 * 2600);
}

Test(overlap, dualpipe_v_hides_most_of_deepseeks_expert_traffic)
{
    const char *job =
        "model=deepseek-v3 cluster=dgx-h800 gpus=2048 pp=8 ep=64 global-batch=15360 seq=4096";
    g_autofree char *paired_flags = g_strconcat(job, " schedule=dualpipe-v overlap=all", NULL);
    g_autoptr(Simulation) plain = simulate(NULL, job);
    g_autoptr(Simulation) paired = simulate(NULL, paired_flags);
    expect(3 * paired->result->breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_EP] <
           plain->result->breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_EP]);
    expect(paired->result->step_ns < plain->result->step_ns);
}

static int64_t lost_to_dp_ns(const Result *result)
{
    return result->breakdown.slowed_ns[TRAFFIC_DP] +
           result->breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_DP];
}

#define SHARDED "model=llama3-8b gpus=64 zero=3 stack=torch-compile global-batch=64 seq=8192 "

Test(overlap, exposed_and_slowed_time_are_what_free_traffic_saves)
{
    g_autoptr(Simulation) slow = simulate(NULL, SHARDED "set=nic_gbps=100");
    expect(slow->result->breakdown.slowed_ns[TRAFFIC_DP] > 0);
    expect_equal(slow->result->step_ns - lost_to_dp_ns(slow->result),
                 step_ns_of(NULL, SHARDED "free=dp"));
}

/* The share of its speed that a second of compute loses beside an all-reduce that outlasts it. */
static double loss_beside_all_reduce(const char *flags, double *bus_GBps)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 all_gpus: 8", "",
                      "a -1 0 NONE 0 0 ALLREDUCE 1000000000000 1000000000 NONE 0 0\n", 1, "");
    g_autoptr(Simulation) simulation = simulate(text, flags);
    expect_no_error(simulation->error);
    const Tally *tally = &find_line(simulation->result, 0, "a")->cells[PHASE_INPUT_GRAD].tally;
    *bus_GBps = 1e12 * 2 * 7 / 8 / (double)tally->comm_ns;
    return (double)tally->slowed_ns / (1e9 + (double)tally->slowed_ns);
}

Test(overlap, the_slowdown_follows_the_bus_bandwidth_unless_it_is_given)
{
    double bus_GBps = 0;
    double loss = loss_beside_all_reduce("cluster=dgx-h100", &bus_GBps);
    expect_near(loss, 1 - (1 - 24.0 / 132) * (1 - 2.5 * bus_GBps / 3350), 0.002);
    loss = loss_beside_all_reduce("cluster=dgx-h100 set=nvlink_GBps=10", &bus_GBps);
    expect_near(loss, 1 - (1 - 2.0 / 132) * (1 - 2.5 * bus_GBps / 3350), 0.002);
    expect_near(loss_beside_all_reduce("set=overlap_slowdown=0.3", &bus_GBps), 0.3, 0.002);
    expect_near(loss_beside_all_reduce("set=overlap_slowdown=0", &bus_GBps), 0, 0);
    expect_near(loss_beside_all_reduce("busbw=100", &bus_GBps), 0, 0);
}
