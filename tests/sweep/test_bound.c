#include <math.h>

#include "support/expect.h"
#include "support/simulate.h"
#include "sweep/bound.h"

static const char *const choices[][4] = {
    {"model=llama3-8b", "model=mixtral-8x7b ep=2", "model=qwen3-30b-a3b ep=4", "model=gpt3-175b"},
    {"gpus=48 global-batch=96", "gpus=64 global-batch=64", "gpus=16 global-batch=32",
     "gpus=192 global-batch=384"},
    {"cluster=dgx-h100", "cluster=p5 comm=nccl", "cluster=gb200-nvl72",
     "cluster=dgx-h800 busbw=20"},
    {"tp=1", "tp=2", "tp=4 no-sequence-parallel=yes", "tp=8"},
    {"pp=1", "pp=2", "pp=4 vpp=3", "pp=4 schedule=gpipe"},
    {"cp=1", "cp=2", "cp=2 cp-comm=alltoall", "micro-batch=2"},
    {"zero=0", "zero=1", "zero=2", "zero=3"},
    {"recompute=none", "recompute=selective", "recompute=full", "precision=fp8"},
    {"overlap=none", "overlap=all", "overlap=tp,pp", "seq=4096"},
    {"stack=megatron-core", "stack=torch-eager", "stack=megatron-legacy", "seq=512"},
    {"attention=flash", "attention=flash", "schedule=zero-bubble", "schedule=dualpipe-v"},
    {"free=none", "free=ep,dp", "expert-imbalance=1.5", "slow-gpu=1=1.1,14=1.2 slow-nic=9=2"},
};

static const char *const controls[][4] = {
    {"lora-rank=0", "optimizer=muon", "lora-rank=16", "lora-rank=8 base-weights=nf4"},
    {"lora-targets=all", "shard-group=2", "shard-group=4", "shard-group=2 grad-reduce=16-bit"},
    {"accumulate=sharded", "accumulate=sharded", "accumulate=unsharded", "doc-length=300"},
    {"offload=none", "offload=optimizer", "offload=activations offload-layers=2",
     "offload=weights,expert-activations zero=3"},
    {"ep-comm=alltoall", "ep-comm=allgather", "ep-comm=hybridep", "ep-comm=deepep"},
    {"cp-comm=ring", "cp-comm=allgather", "cp-comm=alltoall+ring", "cuda-graphs=partial"},
    {"recompute-layers=1", "recompute-layers=3", "recompute-modules=layernorm,mlp,moe",
     "loss-chunks=4 stack=transformers"},
};

/* `models` stand in for the first row of the choices, and `fixed` overrides any. */
static void expect_true_bounds(const char *const models[4], const char *fixed, bool has_controls,
                               uint64_t usual_rounds)
{
    const char *rounds_text = g_getenv("STEPSIM_ROUNDS");
    uint64_t rounds = rounds_text ? g_ascii_strtoull(rounds_text, NULL, 10) : usual_rounds;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    unsigned ran = 0;
    double ratios = 0;
    bool has_network = false;
    for (uint64_t round = 0; round < rounds; round++) {
        g_autoptr(GString) flags = g_string_new("seq=2048");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(flags, " %s",
                                   (i == 0 ? models : choices[i])[g_rand_int_range(random, 0, 4)]);
        for (size_t i = 0; has_controls && i < G_N_ELEMENTS(controls); i++)
            g_string_append_printf(flags, " %s", controls[i][g_rand_int_range(random, 0, 4)]);
        g_string_append(flags, fixed);
        g_autoptr(Simulation) simulation = simulate(NULL, flags->str);
        if (simulation->error)
            continue;
        const JobOutcome *outcome = simulation->outcome;
        g_autoptr(Bounder) bounder = bounder_new();
        bounder_take_blocks(bounder, outcome->plan, outcome->blocks);
        expect_at(flags->str, bound_by_stages(bounder, outcome->plan) <= outcome->result->step_ns);
        expect_at(flags->str, bound_by_passes(bounder, outcome->plan) <= outcome->result->step_ns);
        Memory peak =
            memory_peak_of(&outcome->plan->training, outcome->blocks, &outcome->plan->settings.step,
                           job_plan_cluster(outcome->plan));
        expect_equal_at(flags->str, (int64_t)peak.peak_bytes, (int64_t)outcome->memory.peak_bytes);
        StepOptions pass_by_pass = outcome->plan->settings.step;
        pass_by_pass.without_shortcuts = true;
        Memory walked = memory_peak_of(&outcome->plan->training, outcome->blocks, &pass_by_pass,
                                       job_plan_cluster(outcome->plan));
        expect_at(flags->str, fabs(walked.peak_bytes - peak.peak_bytes) < 1);
        ratios +=
            (double)bound_by_passes(bounder, outcome->plan) / (double)outcome->result->step_ns;
        has_network |= outcome->plan->platform->comm.wiring != NULL;
        ran++;
    }
    expect(ran > rounds / 3);
    /* A bound of 0 would be true too. It leaves out most waiting for shared links, of which a
     * narrow network has more. */
    expect(ratios / ran > (has_network ? 0.6 : 0.8));
}

Test(bound, never_exceeds_the_simulated_step)
{
    expect_true_bounds(choices[0], "", false, 900);
}

Test(bound, holds_in_other_rank_orders)
{
    expect_true_bounds(choices[0], " rank-order=pp-dp-cp-tp", true, 60);
    expect_true_bounds(choices[0], " rank-order=tp-cp-pp-dp set=sites=2 set=site_gbps=100", false,
                       100);
}

Test(bound, holds_under_the_memory_controls)
{
    expect_true_bounds(choices[0], "", true, 900);
}

Test(bound, holds_for_unlike_layers)
{
    expect_true_bounds((const char *const[]){"model=nemotron3-nano-30b-a3b ep=2",
                                             "model=gemma3-27b", "model=qwen3.5-27b",
                                             "model=kimi-linear-48b-a3b ep=4"},
                       "", false, 300);
}

Test(bound, holds_with_multi_token_layers_and_towers)
{
    expect_true_bounds(
        (const char *const[]){"model=llama3-8b mtp-layers=2",
                              "model=deepseek-v3.2 ep=4 mtp-layers=1",
                              "model=gemma3-27b image-tokens=512",
                              "model=qwen3.5-27b image-tokens=256 freeze-vision=yes mtp-layers=1"},
        "", false, 300);
}

Test(bound, holds_on_narrow_networks)
{
    expect_true_bounds(
        (const char *const[]){
            "model=llama3-8b set=oversubscription=8 placement=random",
            "model=mixtral-8x7b ep=8 set=routing=ecmp neighbours=1 placement=random",
            "model=qwen3-30b-a3b ep=16 set=nodes_per_pod=4 set=pod_oversubscription=9",
            "model=gpt3-175b set=sites=2 set=site_gbps=200 set=site_latency_us=9000"},
        " set=nodes_per_leaf=2", false, 300);
}

Test(bound, holds_for_paired_passes)
{
    expect_true_bounds((const char *const[]){"model=mixtral-8x7b ep=2", "model=mixtral-8x7b ep=8",
                                             "model=qwen3-30b-a3b ep=4", "model=deepseek-v3 ep=16"},
                       " overlap=all schedule=interleaved", false, 300);
}

Test(bound, holds_for_split_passes)
{
    expect_true_bounds((const char *const[]){"model=mixtral-8x7b ep=2", "model=qwen3-30b-a3b ep=4",
                                             "model=llama3-8b", "model=deepseek-v3 ep=8"},
                       " overlap=all vpp=2 schedule=dualpipe-v global-batch=1536", false, 100);
}

/* Documents, and stages that lie between the ranks of EP, make blocks depend on the stages. */
Test(bound, shared_blocks_equal_those_of_each_layout)
{
    static const char *const jobs[] = {"", "doc-length=300", "rank-order=tp-cp-pp-dp"};
    static const char *const savings[] = {"recompute=full", "recompute=none", "loss-chunks=8",
                                          "recompute=full recompute-layers=2",
                                          "recompute=selective recompute-modules=layernorm,moe"};
    for (size_t job = 0; job < G_N_ELEMENTS(jobs); job++) {
        BlockCache caches[G_N_ELEMENTS(savings)] = {0};
        for (uint32_t stages = 1; stages <= 3; stages++) {
            for (size_t i = 0; i < G_N_ELEMENTS(savings); i++) {
                g_autofree char *flags = g_strdup_printf(
                    "model=mixtral-8x7b gpus=24 ep=4 seq=2048 global-batch=48 pp=%u %s %s", stages,
                    savings[i], jobs[job]);
                g_autoptr(Simulation) simulation = simulate(NULL, g_strstrip(flags));
                cr_assert_null(simulation->error, "%s", flags);
                const JobPlan *plan = simulation->outcome->plan;
                const Blocks *own = simulation->outcome->blocks;
                caches[i].lender = i > 0 ? &caches[i - 1] : NULL;
                const Blocks *shared =
                    block_cache_get(&caches[i], &plan->training, job_plan_comm(plan));
                for (uint32_t b = 0; b < own->count; b++) {
                    expect_equal_at(flags, (int64_t)shared->of[b].time_ns,
                                    (int64_t)own->of[b].time_ns);
                    expect_equal_at(flags,
                                    (int64_t)(shared->of[b].held_bytes + shared->of[b].logit_bytes),
                                    (int64_t)(own->of[b].held_bytes + own->of[b].logit_bytes));
                }
            }
        }
        if (job == 0)
            expect_equal((int64_t)caches[0].builds, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(savings); i++)
            block_cache_clear(&caches[i]);
    }
}
