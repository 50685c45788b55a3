#include "support/expect.h"
#include "support/program.h"

#define SWEEP                                                                                      \
    "stepsim sweep --model llama3-8b --global-batch 32 --seq 1024 --tp 1,2,4 --cp 1 --pp 1,2 "     \
    "--vpp 1,2 --micro-batch 1,2 --top 4 "
#define FOUR_JOBS SWEEP "--gpus 8,16 --set nic_gbps=25,400 "

static void expect_same_layouts(json_object *actual, json_object *expected)
{
    static const char *const keys[] = {"step_ns", "peak_memory_bytes", "tp", "pp", "zero", "tied"};
    expect_equal(json_object_array_length(actual), json_object_array_length(expected));
    for (size_t i = 0; i < json_object_array_length(expected); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(keys); j++)
            expect_text(json_text(actual, "/%zu/%s", i, keys[j]),
                        json_text(expected, "/%zu/%s", i, keys[j]));
}

Test(sweep_jobs, each_has_the_lists_of_an_exhaustive_sweep_of_it_alone)
{
    g_autoptr(json_object) all = shell_json(FOUR_JOBS "--format json");
    expect_equal(json_length(all, "/jobs"), 4);
    for (int i = 0; i < 4; i++) {
        int gpus = i % 2 ? 16 : 8;
        int nic_gbps = i / 2 ? 400 : 25;
        expect_equal(json_number(all, "/jobs/%d/varied/gpus", i), gpus);
        expect_equal(json_number(all, "/scenarios/%d/varied/nic_gbps", i), nic_gbps);
        g_autoptr(json_object) alone = shell_json(
            SWEEP "--gpus %d --set nic_gbps=%d --exhaustive --format json", gpus, nic_gbps);
        expect_same_layouts(json_at(all, "/jobs/%d/results", i), json_at(alone, "/results"));
        expect_same_layouts(json_at(all, "/jobs/%d/front", i), json_at(alone, "/front"));
    }
}

Test(sweep_jobs, the_csv_has_the_varied_keys_and_survives_shards)
{
    g_autofree char *csv = shell_output(
        FOUR_JOBS
        "--per-job --format csv --save s.ini --out o | tee whole && cmp whole o/jobs.csv");
    expect_contains(csv, ",job,job_gpus,nic_gbps\n");
    expect_contains(csv, ",2,8,400\n4,");
    g_autofree char *rows = shell_output("wc -l <o/jobs.csv; wc -l <o/layouts.csv");
    expect_text(rows, "17\n5\n");
    g_free(shell_output(
        "set -e; for i in 0 1 2; do stepsim sweep s.ini --shard $i/3 --format json >$i.json; done; "
        "stepsim sweep --merge 1.json 2.json 0.json --out m; "
        "for f in layouts jobs fronts; do cmp o/$f.csv m/$f.csv; done"));
    expect_refusal(1, "from an older stepsim",
                   "sed -i 's/^  \"jobs\":/  \"other\":/' 0.json 1.json 2.json; "
                   "stepsim sweep --merge 0.json 1.json 2.json --per-job");
}

Test(sweep_jobs, the_table_stays_short_and_names_a_job_without_a_layout)
{
    g_autofree char *few = shell_output(SWEEP "--gpus 7,8,16");
    expect_contains(few, "(2 of 3 have a layout that fits)");
    expect_contains(few, "No layout for the job with gpus=7\n");
    const char *many = SWEEP "--gpus 8 --zero 1 --recompute none --set nic_gbps=$(seq -s, 11 40)";
    g_autofree char *cut = shell_output("%s", many);
    expect_contains(cut, "and 6 more; --per-job");
    g_autofree char *whole = shell_output("%s --per-job | grep -c '^The job with nic_gbps='", many);
    expect_text(whole, "30\n");
}

Test(sweep_jobs, each_has_the_baseline_that_run_gives)
{
    g_autoptr(json_object) sweep = shell_json(
        SWEEP "--gpus 16 --emit megatron >args && stepsim sweep --launch args --gpus 16 --tp 2 "
              "--cp 1 --pp 1 --set nic_gbps=25,400 --format json");
    for (int i = 0; i < 2; i++) {
        g_autoptr(json_object) run = shell_json(
            "stepsim run --launch args --gpus 16 --set nic_gbps=%d --format json", i ? 400 : 25);
        expect_text(json_text(sweep, "/jobs/%d/baseline/step_us", i), json_text(run, "/step_us"));
    }
}

/* A replica has 8 GPUs, so a batch of 2,048 takes 8 times a power of two, and 1,000 GPUs take a
 * multiple of 125. */
Test(sweep_jobs, a_batch_that_cannot_divide_gets_the_nearest_counts)
{
    const char *job =
        "--model llama3-8b --gpus 1000 --global-batch 2048 --seq 1024 --tp 4 --pp 2 --cp 1";
    expect_refusal(1, "--gpus 512 or 1024, or on the same GPUs --global-batch 2000 or 2125",
                   "stepsim sweep %s", job);
    expect_refusal(1, "2000 or 2125; or keep the batch, with --gpus 512 or 1024", "stepsim run %s",
                   job);
    expect_refusal(1, "the batch divides over --gpus 512 or 1024", "stepsim run %s --gpus 1004",
                   job);
}
