#include "step/random_job.h"
#include "support/expect.h"
#include "support/simulate.h"

#define EMBEDDING "embedding_layer -1 0 NONE 0 0 NONE 0 0 NONE 0 0\n"
#define LAYER "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n"
#define OPTIMIZER "optimizer1 -1 500 NONE 0 0 NONE 0 0 NONE 0 0\n"

Test(stragglers, one_gpu_at_factor_two_doubles_a_stage_at_any_size)
{
    g_autofree char *text = workload_text("pp: 1 ga: 4", "", EMBEDDING LAYER, 4, OPTIMIZER);
    static const char *const jobs[] = {"gpus=8 slow-gpu=5=2", "gpus=100000 slow-gpu=99999=2"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(Simulation) simulation = simulate(text, jobs[i]);
        expect_equal(simulation->result->step_ns, 2 * (4 * 3000 + 500));
        expect_equal(simulation->result->lane_count, 1);
    }
}

Test(stragglers, a_slow_gpu_doubles_a_models_step_without_communication)
{
    const char *job = "model=llama3-8b gpus=64 tp=2 global-batch=64 seq=1024 free=all";
    g_autofree char *slow = g_strconcat(job, " slow-gpu=17=2", NULL);
    expect_equal(step_ns_of(NULL, slow), 2 * step_ns_of(NULL, job));
}

/* With one micro-batch, a pipeline takes the sum of its stages. */
Test(stragglers, add_up_along_a_pipeline_but_not_across_replicas)
{
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 2 pp: 2 vpp: 1 all_gpus: 8 pp_comm: 0", "", LAYER, 1, "");
    expect_equal(step_ns_of(text, "slow-gpu=0=2"), 6000 + 3000);
    /* Ranks 0 and 1 are one TP group, and 4 and 5 the next stage of their replica. */
    expect_equal(step_ns_of(text, "slow-gpu=0=2 slow-gpu=1=3"), 9000 + 3000);
    expect_equal(step_ns_of(text, "slow-gpu=0=2 slow-gpu=5=3"), 6000 + 9000);
    g_autoptr(Simulation) apart = simulate(text, "slow-gpu=0=2,6=3");
    expect_equal(apart->result->step_ns, 3000 + 9000);
    expect_equal(apart->result->lane_count, 2);
    expect_equal(apart->result->stages[1].breakdown.share_ns[SHARE_COMPUTE], 9000);
    /* Experts tie the two replicas together. */
    expect_equal(step_ns_of(text, "slow-gpu=0=2,6=3 ep=2"), 6000 + 9000);
}

Test(stragglers, replicas_wait_for_each_other_in_a_collective_over_dp)
{
    /* The gradient of each row is reduced before the next row starts, in 2 x 1/2 x 100 ns. */
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 1 pp: 2 vpp: 1 all_gpus: 4 pp_comm: 0", "",
                      "layer -1 0 NONE 0 1000 NONE 0 0 ALLREDUCE 100 0\n", 1, "");
    /* Alone, either would take 3000 + 1000 + 200. */
    expect_equal(step_ns_of(text, "busbw=1 overlap=none slow-gpu=0=3,3=3"), 3000 + 3000 + 200);
}

Test(stragglers, a_slow_nic_holds_up_only_what_crosses_the_network)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 pp: 1 all_gpus: 16", "",
                      "layer -1 0 ALLREDUCE 4000 0 NONE 0 0 ALLREDUCE 1000 0\n", 1, "");
    /* TP stays in the node, at 2 x 7/8 x 4000 ns; DP crosses, at 2 x 1/2 x 1000. */
    expect_equal(step_ns_of(text, "busbw=1 overlap=none slow-nic=3=4"), 7000 + 4 * 1000);
    expect_equal(step_ns_of(text, "busbw=1 overlap=none slow-nic=3=4 gpus-per-node=16"), 8000);
}

Test(stragglers, a_slow_nic_slows_its_stages_messages_both_ways)
{
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 8 pp: 3 vpp: 1 all_gpus: 24 pp_comm: 500", "", LAYER, 1, "");
    expect_equal(step_ns_of(text, "busbw=1 slow-nic=0=3"), 9000 + 2 * 1500 + 2 * 500);
    expect_equal(step_ns_of(text, "busbw=1 slow-nic=8=3"), 9000 + 4 * 1500);
}

Test(stragglers, uneven_experts_scale_their_rows_and_exchanges)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 1 pp: 1 ep: 4 all_gpus: 4", "",
                      "attention -1 600 NONE 0 0 NONE 0 0 NONE 0 0\n"
                      "shared_experts -1 400 NONE 0 0 NONE 0 0 NONE 0 0\n"
                      "mlp_moelayer -1 2000 ALLTOALL_EP 400 0 NONE 0 0 NONE 0 0\n",
                      1, "");
    expect_equal(step_ns_of(text, "busbw=1"), 1000 + 2000 + 300);
    expect_equal(step_ns_of(text, "busbw=1 expert-imbalance=1.5"), 1000 + 3000 + 450);
    g_autoptr(Simulation) beyond = simulate(text, "busbw=1 expert-imbalance=9");
    expect_equal(beyond->result->step_ns, 1000 + 4 * 2300);
    expect_contains(beyond->notes, "at most 4 times the mean");
}

Test(stragglers, the_busiest_expert_rank_of_a_model_computes_and_holds_more)
{
    const char *job = "model=mixtral-8x7b gpus=8 ep=8 global-batch=8 seq=8192";
    g_autofree char *flags = g_strconcat(job, " expert-imbalance=2", NULL);
    g_autoptr(Simulation) even = simulate(NULL, job);
    g_autoptr(Simulation) uneven = simulate(NULL, flags);
    const Cell *before = find_line(even->result, 0, "moe_expert_down")->cells;
    const Cell *after = find_line(uneven->result, 0, "moe_expert_down")->cells;
    expect_near((double)after->tally.compute_ns / (double)before->tally.compute_ns, 2, 0.1);
    expect_equal(find_line(uneven->result, 0, "moe_dispatch")->cells->comm.bytes,
                 2 * find_line(even->result, 0, "moe_dispatch")->cells->comm.bytes);
    expect(uneven->outcome->memory.peak_bytes > even->outcome->memory.peak_bytes);
}

#define MOST_FACTOR 6

/* A few of 32. */
static char *random_slow_ranks(GRand *random)
{
    GString *flags = g_string_new(NULL);
    for (int rank = g_rand_int_range(random, 0, 8); rank < 32;
         rank += g_rand_int_range(random, 8, 20))
        g_string_append_printf(flags, " %s=%d=%s", PICK(random, "slow-gpu", "slow-nic"), rank,
                               PICK(random, "1.2", "2", "3.5", G_STRINGIFY(MOST_FACTOR)));
    return g_string_free(flags, FALSE);
}

/* Lanes that started their collectives over DP in different orders would wait for each other for
 * ever. Sharded weights put such collectives into every pass. */
Test(stragglers, any_schedule_and_overlap_ends_within_the_slowest_ranks_factor)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    unsigned paired_lanes = 0;
    for (int round = 0; round < 120; round++) {
        const char *parts[] = {
            "gpus=32 gpus-per-node=4 global-batch=128 seq=1024",
            PICK(random, "model=mixtral-8x7b ep=2", "model=mixtral-8x7b ep=8",
                 "model=qwen3-30b-a3b ep=4 tp=2"),
            PICK(random, "pp=1", "pp=2 vpp=2", "schedule=dualpipe-v", "pp=2 schedule=dualpipe-v",
                 "pp=2 schedule=zero-bubble", "pp=2 schedule=gpipe"),
            PICK(random, "overlap=all", "overlap=ep", "overlap=dp,ep", "overlap=dp,wg"),
            PICK(random, "zero=1", "zero=2", "zero=3", "zero=3"),
            NULL};
        g_autofree char *job = g_strjoinv(" ", (char **)parts);
        g_autofree char *slow_ranks = random_slow_ranks(random);
        g_autofree char *flags = g_strconcat(job, slow_ranks, NULL);
        g_autoptr(Simulation) slow = simulate(NULL, flags);
        expect_no_error(slow->error);
        double ratio = (double)slow->result->step_ns / (double)step_ns_of(NULL, job);
        /* Transfers that meet on a link at other times may gain or lose a little. */
        expect_at(flags, ratio > 0.99 && ratio < 1.01 * MOST_FACTOR);
        paired_lanes +=
            slow->plan.settings.step.pipeline.pairs_passes && slow->result->lane_count > 1;
    }
    expect(paired_lanes >= 20);
}
