/* The jump over a steady state, against the engine without shortcuts. */
#include <string.h>

#include "step/program.h"
#include "step/random_job.h"
#include "support/expect.h"
#include "support/simulate.h"

static Program *run(const Simulation *simulation, const StepOptions *options,
                    const EngineOutcome **outcome)
{
    Program *program = program_new(simulation->outcome->workload, job_plan_comm(&simulation->plan),
                                   options, NULL, NULL);
    *outcome = program_run(program, NULL, false, NULL, NULL);
    return program;
}

/* Every account of every lane must be the same. Returns the rounds that were skipped. */
static uint32_t expect_exact(const Simulation *simulation, const char *flags)
{
    expect_no_error(simulation->error);
    StepOptions literal_options = simulation->plan.settings.step;
    literal_options.without_shortcuts = true;
    const EngineOutcome *quick = NULL;
    const EngineOutcome *literal = NULL;
    g_autoptr(Program) program = run(simulation, &simulation->plan.settings.step, &quick);
    G_GNUC_UNUSED g_autoptr(Program) literal_program = run(simulation, &literal_options, &literal);
    uint32_t ranks = simulation->result->lane_count * simulation->result->layout.pp;
    size_t tally_bytes = program_first_account(program, ranks) * sizeof(Tally);
    expect_equal_at(flags, literal->skipped_rounds, 0);
    expect_equal_at(flags, quick->end_ns, literal->end_ns);
    expect_equal_at(flags, memcmp(quick->idle_ns, literal->idle_ns, ranks * sizeof(int64_t)), 0);
    expect_equal_at(flags, memcmp(quick->tallies, literal->tallies, tally_bytes), 0);
    return quick->skipped_rounds;
}

Test(rounds, jumps_change_no_byte_of_random_jobs)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    int jumps[SCHEDULE_COUNT] = {0};
    int paired_jumps = 0;
    int jumps_with_lanes = 0;
    for (int round = 0; round < 300; round++) {
        g_auto(RandomJob) job = random_job_of(random, 5, 30);
        g_autoptr(Simulation) simulation = simulate(job.text, job.flags);
        if (expect_exact(simulation, job.flags) == 0)
            continue;
        jumps[simulation->plan.settings.step.schedule]++;
        paired_jumps += simulation->plan.settings.step.pipeline.pairs_passes;
        jumps_with_lanes += simulation->result->lane_count > 1;
    }
    for (ScheduleId schedule = 0; schedule < SCHEDULE_COUNT; schedule++)
        expect(schedule == SCHEDULE_GPIPE || jumps[schedule] > 0);
    expect(paired_jumps > 0);
    expect(jumps_with_lanes > 0);
}

Test(rounds, models_jump_and_change_no_byte)
{
    static const char *const jobs[] = {
        "model=llama3-8b pp=1 zero=3",
        "model=llama3-8b pp=1 tp=2 zero=3 overlap=all slow-gpu=3=1.3 slow-nic=9=2",
        "model=llama3-8b pp=4 schedule=1f1b",
        "model=llama3-8b pp=4 vpp=2 cp=2",
        "model=llama3-8b pp=4 schedule=zero-bubble slow-gpu=20=1.2",
        "model=mixtral-8x7b pp=1 ep=8 overlap=all",
        "model=mixtral-8x7b pp=2 vpp=2 ep=8 overlap=all",
        "model=mixtral-8x7b pp=4 ep=8 schedule=dualpipe-v overlap=all",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *flags = g_strconcat(jobs[i], " gpus=32 global-batch=768 seq=2048", NULL);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        expect_equal_at(flags, expect_exact(simulation, flags) > 0, true);
    }
}

#define BLOCK(forward_ns)                                                                          \
    "embedding_layer -1 10 NONE 0 10 NONE 0 10 NONE 0 0\n"                                         \
    "attention -1 " forward_ns " ALLREDUCE 4000 900 ALLREDUCE 4000 700 NONE 0 0\n"                 \
    "mlp -1 500 NONE 0 500 NONE 0 500 NONE 0 0\n"

Test(rounds, a_jump_stays_among_micro_batches_that_are_alike)
{
    static const char *const schedule_flags[] = {"schedule=1f1b", "schedule=zero-bubble"};
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 2 pp: 2 vpp: 1 all_gpus: 8 pp_comm: 1000",
                      BLOCK("1000") BLOCK("1000") BLOCK("7000") BLOCK("7000") BLOCK("3000"),
                      BLOCK("1000"), 40, BLOCK("5000") BLOCK("1000") BLOCK("1000") BLOCK("1000"));
    for (size_t i = 0; i < G_N_ELEMENTS(schedule_flags); i++) {
        g_autoptr(Simulation) simulation = simulate(text, schedule_flags[i]);
        expect(expect_exact(simulation, schedule_flags[i]) > 0);
        expect(simulation->outcome->workload->variant_count > 1);
    }
}

Test(rounds, skipped_time_counts_against_the_limit)
{
    /* A day for each micro-batch, nearly all of it in the collectives. */
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 2 pp: 1 all_gpus: 2", "",
        "embedding_layer -1 10 ALLREDUCE 86400000000000 10 NONE 0 10 NONE 0 0\n", 200, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    expect(simulation->error && strstr(simulation->error->message, "longer than the limit"));
}
