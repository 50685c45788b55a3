#include "gpt.h"

static double held_by_a_layer(const char *flags)
{
    g_autofree char *all =
        g_strconcat(GPT "global-batch=2 tp=8 gpus=8 attention=unfused ", flags, NULL);
    g_autoptr(Simulation) simulation = simulate(NULL, all);
    expect_no_error(simulation->error);
    return simulation->outcome->blocks->of[PIECE_LAYER].held_bytes;
}

/* Table 2 of the paper. */
Test(memory, a_layer_holds_what_korthikanti_counts)
{
    const double t = 8;
    const double sbh = s * b * h;
    expect_near(held_by_a_layer("no-sequence-parallel=yes"),
                sbh * (10 + 24 / t + 5 * a * s / (h * t)), 1);
    expect_near(held_by_a_layer("recompute=none"), sbh * (34 / t + 5 * a * s / (h * t)), 1);
    expect_near(held_by_a_layer("no-sequence-parallel=yes recompute=selective"),
                sbh * (10 + 24 / t), 1);
    expect_near(held_by_a_layer("recompute=selective"), sbh * 34 / t, 1);
    expect_near(held_by_a_layer("no-sequence-parallel=yes recompute=full"), sbh * 2, 1);
}

static double bytes_of(const char *flags, uint32_t stage, MemoryKind kind)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return simulation->outcome->memory.stages[stage].bytes[kind];
}

#define PIPELINE GPT "global-batch=64 tp=8 pp=8 gpus=64"

Test(memory, a_stage_holds_what_its_schedule_has_in_flight)
{
    const double stage_bytes = layers / 8 * 34 * s * b * h / 8;
    expect_near(bytes_of(PIPELINE, 0, MEMORY_ACTIVATIONS), 8 * stage_bytes, 1);
    expect_near(bytes_of(PIPELINE, 5, MEMORY_ACTIVATIONS), 3 * stage_bytes, 1);
    expect_near(bytes_of(PIPELINE " schedule=gpipe", 5, MEMORY_ACTIVATIONS), 32 * stage_bytes, 1);
    /* The paper's 1 + (p - 1) / (p m), for m chunks. */
    expect_near(bytes_of(PIPELINE " vpp=3", 0, MEMORY_ACTIVATIONS),
                8 * stage_bytes * (1 + 7.0 / 24), 1);
}

Test(memory, zero_shards_one_more_state_at_each_stage)
{
    const double weights = 8030261248;
    static const double bytes_a_weight[] = {18, 6 + 12.0 / 16, 2 + 16.0 / 16, 16.0 / 16};
    for (unsigned zero = 0; zero < G_N_ELEMENTS(bytes_a_weight); zero++) {
        g_autofree char *flags = g_strdup_printf(
            "model=llama3-8b seq=1024 global-batch=16 gpus=16 gradients=fp32 zero=%u", zero);
        double bytes = bytes_of(flags, 0, MEMORY_WEIGHTS) + bytes_of(flags, 0, MEMORY_GRADIENTS) +
                       bytes_of(flags, 0, MEMORY_OPTIMIZER);
        expect_near(bytes / weights, bytes_a_weight[zero], 1e-4);
    }
}

Test(memory, a_job_that_does_not_fit_gets_its_time_and_a_remedy)
{
    /* 18 bytes for each of 8 billion weights are 135 GiB. */
    g_autoptr(Simulation) over =
        simulate(NULL, "model=llama3-8b seq=1024 global-batch=16 gpus=16 zero=0");
    expect(over->result->step_ns > 0);
    expect(memory_excess_bytes(&over->outcome->memory) > 55 * 0x1p30);
    expect_contains(over->notes, "over a GPU's memory");
    expect_contains(over->notes, "--zero 1 fits");
}
