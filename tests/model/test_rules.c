#include "support/expect.h"
#include "support/simulate.h"

static void expect_rule(const char *flags, const char *message)
{
    g_autofree char *all =
        g_strconcat("model=llama3-70b seq=8192 global-batch=128 gpus=64 ", flags, NULL);
    g_autoptr(Simulation) simulation = simulate(NULL, all);
    expect_contains(simulation->error ? simulation->error->message : "", message);
}

Test(rules, an_error_has_the_rule_and_the_nearest_values)
{
    expect_rule(
        "tp=3 gpus=48",
        "llama3-70b: --tp 3 does not divide the heads, 64; expected a divisor, such as 2 or 4");
    expect_rule("tp=4 global-batch=100", "such as 96 or 112");
    expect_rule("cp=4 seq=8190", "such as 8184 or 8192");
    expect_rule("tp=8 cp=16 gpus=128 cp-comm=alltoall", "the heads on a TP rank");
    expect_rule("ep=2", "has no experts");
    expect_rule("model=mixtral-8x7b ep=3", "such as 2 or 4");
    expect_rule("cluster=dgx-a100 precision=fp8", "has no fp8");
    expect_rule("pp=2 layer-split=40,41", "81");
    expect_rule("pp=2 layer-split=20,30,30", "lists 3 counts");
    expect_rule("pp=2 layer-split=40,many", "'many' is not a number");
    expect_rule("pp=32 vpp=3", "80 layers cannot fill 32 stages x 3 chunks");
    expect_rule("precision=mxfp8", "has no mxfp8");
    expect_rule("sequence-parallel=yes no-sequence-parallel=yes", "exclude each other");
}

#define CHUNK_LAYERS "num-layers-per-virtual-pipeline-stage="

static uint32_t chunks_of(const char *flags)
{
    g_autofree char *all = g_strconcat("seq=512 global-batch=128 gpus=64 ", flags, NULL);
    g_autoptr(Simulation) simulation = simulate(NULL, all);
    expect_no_error(simulation->error);
    return simulation->result->chunks;
}

Test(rules, megatrons_chunk_size_sets_the_chunks)
{
    expect_equal(chunks_of("model=llama3-70b pp=4 " CHUNK_LAYERS "5"), 80 / 4 / 5);
    expect_equal(chunks_of("model=llama3-405b pp=16 " CHUNK_LAYERS "1"), (126 + 2) / 16);
    /* As a sweep's flags and a what-if repeat it. */
    expect_equal(chunks_of("model=llama3-70b " CHUNK_LAYERS "5"), 1);
    expect_equal(chunks_of("model=llama3-70b vpp=1 " CHUNK_LAYERS "5"), 1);
    expect_rule("pp=4 " CHUNK_LAYERS "3", "do not make whole chunks of 3");
    expect_rule("pp=4 vpp=2 " CHUNK_LAYERS "5", "do not make that many chunks");
}

Test(rules, without_gpus_a_model_gets_the_fewest_full_nodes)
{
    static const struct {
        const char *flags;
        uint32_t gpus;
    } cases[] = {{"model=llama3-8b", 8},
                 {"model=llama3-8b tp=2 pp=3", 24},
                 {"model=llama3-8b tp=8 cp=2 pp=2", 32},
                 {"model=qwen3-30b-a3b tp=2 pp=3 ep=16", 48}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *all = g_strconcat("seq=512 global-batch=64 ", cases[i].flags, NULL);
        g_autoptr(Simulation) simulation = simulate(NULL, all);
        expect_no_error(simulation->error);
        expect_equal_at(all, simulation->result->layout.gpus, cases[i].gpus);
        expect_contains(simulation->notes, "set it with --gpus");
    }
}

Test(rules, uneven_stages_keep_every_layer)
{
    g_autoptr(Simulation) simulation =
        simulate(NULL, "model=llama3-405b seq=8192 global-batch=16 tp=8 pp=16 gpus=128");
    for (uint32_t i = 0; i < 16; i++)
        expect_equal(simulation->plan.training.split[i], i == 0 || i == 15 ? 7 : 8);
}

Test(rules, any_layout_is_refused_or_adds_up, .timeout = 120)
{
    static const char *const choices[][4] = {
        {"model=llama3-8b", "model=mixtral-8x7b", "model=qwen3-30b-a3b", "model=llama2-7b"},
        {"tp=1", "tp=2", "tp=4", "tp=8"},
        {"pp=1", "pp=2", "pp=4 vpp=2", "pp=4 schedule=gpipe"},
        {"cp=1", "cp=2", "cp=2 cp-comm=alltoall", "ep=4"},
        {"zero=0", "zero=1", "zero=2", "zero=3"},
        {"recompute=none", "recompute=selective", "recompute=full", "precision=fp8"},
        {"overlap=none", "overlap=all", "stack=torch-eager", "stack=megatron-legacy"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned ran = 0;
    for (int round = 0; round < 60; round++) {
        g_autoptr(GString) flags = g_string_new("seq=2048 global-batch=64 gpus=64");
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(flags, " %s", choices[i][g_rand_int_range(random, 0, 4)]);
        g_autoptr(Simulation) simulation = simulate(NULL, flags->str);
        if (simulation->error)
            continue;
        int64_t sum_ns = 0;
        for (int share = 0; share < SHARE_COUNT; share++)
            sum_ns += simulation->result->breakdown.share_ns[share];
        expect_equal_at(flags->str, sum_ns, simulation->result->step_ns);
        expect_at(flags->str, job_outcome_mfu(simulation->outcome) > 0 &&
                                  job_outcome_mfu(simulation->outcome) < 1);
        ran++;
    }
    expect(ran >= 40);
}
