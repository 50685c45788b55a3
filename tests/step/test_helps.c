/* What should help a model's job does not slow it. docs/simulation.md states the exceptions. */
#include "support/expect.h"
#include "support/simulate.h"

enum { CHOICES = 4 };

static const char *const choices[][CHOICES] = {
    {"model=llama2-7b", "model=llama3-70b", "model=mixtral-8x7b ep=2", "model=qwen3-30b-a3b ep=8"},
    {"gpus=16 global-batch=16", "gpus=32 global-batch=128", "gpus=64 global-batch=64",
     "gpus=128 global-batch=256"},
    {"cluster=dgx-h100", "cluster=pcie-a100", "cluster=gb200-nvl72", "cluster=p4d"},
    {"tp=1", "tp=2", "tp=4 no-sequence-parallel=yes", "tp=8"},
    {"pp=1", "pp=1", "pp=2", "pp=4"},
    {"vpp=1", "vpp=2", "schedule=zero-bubble", "schedule=dualpipe-v"},
    {"cp=1", "cp=1", "cp=2", "cp=2 cp-comm=alltoall"},
    {"zero=0", "zero=1", "zero=2", "zero=3"},
    {"recompute=none", "recompute=none", "recompute=selective", "recompute=full"},
    {"stack=megatron-core", "stack=megatron-legacy", "stack=torch-eager", "stack=torch-compile"},
    {"seq=1024", "seq=2048", "seq=4096", "seq=8192"},
};

static char *overlap_flag(int overlap)
{
    g_autofree char *list = field_format_choices(overlap_names, overlap);
    return g_strconcat("overlap=", list, NULL);
}

/* Flags, each of which should help. */
static GPtrArray *improvements(const Simulation *simulation)
{
    const Cluster *cluster = job_plan_cluster(&simulation->plan);
    int overlap = simulation->plan.settings.step.overlap;
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(list, g_strdup_printf("set=nic_gbps=%.0f", 2 * cluster->nic_gbps));
    g_ptr_array_add(list, g_strdup_printf("set=nvlink_GBps=%.0f", 2 * cluster->gpu.nvlink_GBps));
    for (size_t i = 0; traffic_names[i]; i++)
        g_ptr_array_add(list, g_strconcat("free=", traffic_names[i], NULL));
    for (Overlap mechanism = 0; mechanism < OVERLAP_COUNT; mechanism++)
        if (!(overlap & 1 << mechanism))
            g_ptr_array_add(list, overlap_flag(overlap | 1 << mechanism));
    return list;
}

/* By what share of the step `change` makes a job slower. */
static double harm_of(const char *flags, int64_t step_ns, const char *change)
{
    g_autofree char *changed = g_strjoin(" ", flags, change, NULL);
    return (double)step_ns_of(NULL, changed) / (double)step_ns - 1;
}

static bool pairs_passes(const Simulation *simulation)
{
    return simulation->plan.settings.step.pipeline.pairs_passes;
}

/* To begin pairing passes is to change the schedule, which may not pay. */
static double most_harm(const Simulation *before, const Simulation *after)
{
    return pairs_passes(after) && !pairs_passes(before) ? 0.08 : 0.02;
}

Test(helps, faster_links_free_traffic_and_more_overlap)
{
    const char *rounds_text = g_getenv("STEPSIM_ROUNDS");
    uint64_t rounds = rounds_text ? g_ascii_strtoull(rounds_text, NULL, 10) : 150;
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    unsigned changes = 0;
    unsigned harmful = 0;
    unsigned helpful = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        g_autofree char *overlap = overlap_flag(g_rand_int_range(random, 0, 1 << OVERLAP_COUNT));
        g_autoptr(GString) flags = g_string_new(overlap);
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(flags, " %s", choices[i][g_rand_int_range(random, 0, CHOICES)]);
        g_autoptr(Simulation) before = simulate(NULL, flags->str);
        if (before->error)
            continue;
        g_autoptr(GPtrArray) list = improvements(before);
        for (guint i = 0; i < list->len; i++) {
            g_autofree char *changed = g_strjoin(" ", flags->str, list->pdata[i], NULL);
            g_autoptr(Simulation) after = simulate(NULL, changed);
            expect_no_error(after->error);
            double harm = (double)after->result->step_ns / (double)before->result->step_ns - 1;
            expect_at(changed, harm <= most_harm(before, after));
            changes++;
            harmful += harm > 0.001;
            helpful += harm < -0.001;
        }
    }
    expect(harmful < changes / 80);
    expect(helpful > changes / 3);
}

static void expect_no_harm(const char *flags, const char *change)
{
    expect_at(flags, harm_of(flags, step_ns_of(NULL, flags), change) < 1e-5);
}

Test(helps, a_faster_nic_does_not_move_traffic_onto_a_busier_link)
{
    expect_no_harm("model=llama3-8b gpus=16 tp=2 global-batch=8 seq=8192 cluster=pcie-a100",
                   "set=nic_gbps=400");
}

Test(helps, a_faster_nvlink_does_not_slow_a_dispatch_that_its_sms_bound)
{
    expect_no_harm("model=qwen3-30b-a3b ep=8 gpus=8 global-batch=8 seq=2048 cluster=gb200-nvl72",
                   "set=nvlink_GBps=1800");
}

Test(helps, hidden_traffic_gives_the_host_no_time_to_catch_up)
{
    const char *dense = "model=llama2-7b gpus=8 tp=8 global-batch=8 seq=2048 overlap=all";
    expect_no_harm(dense, "free=tp");
    expect_no_harm(
        "model=llama2-7b gpus=8 tp=8 global-batch=8 seq=1024 schedule=zero-bubble overlap=none",
        "overlap=wg");
}

Test(helps, reductions_do_not_slow_each_stage_of_the_last_backward_pass_in_turn)
{
    expect_no_harm("model=deepseek-v3 gpus=128 pp=8 ep=4 global-batch=512 seq=4096 "
                   "stack=torch-compile overlap=none",
                   "overlap=dp");
}
