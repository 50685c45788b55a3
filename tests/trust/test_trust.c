#include "base/units.h"
#include "support/expect.h"
#include "support/program.h"

#define DENSE                                                                                      \
    "stepsim run --model llama3-70b --gpus 512 --tp 4 --pp 8 --vpp 5 --global-batch 1024 --seq "   \
    "8192 "
#define EXPERTS "stepsim run --model qwen3-30b-a3b --gpus 64 --ep 8 --global-batch 512 --seq 4096 "
#define SMALL "--model llama3-8b --gpus 8 --global-batch 32 --seq 4096 --tp 2,4 --pp 1 --cp 1 "

static double width_of(const char *command)
{
    g_autoptr(json_object) run = shell_json("%s --format json", command);
    double step_us = json_number(run, "/step_us");
    expect(json_number(run, "/step_range_us/low") < step_us);
    expect(json_number(run, "/step_range_us/high") > step_us);
    return (json_number(run, "/step_range_us/high") - json_number(run, "/step_range_us/low")) /
           step_us;
}

Test(trust, a_range_is_written_to_three_digits)
{
    expect_text(units_format_time_range(15.424e9, 14.56e9, 16.54e9).text, "15.4 s (14.6 to 16.5)");
    expect_text(units_format_time_range(960e6, 900e6, 1050e6).text, "960 ms (900 to 1050)");
    expect_text(units_format_time_range(999.7e6, 900e6, 1100e6).text, "1.00 s (0.90 to 1.10)");
}

Test(trust, the_range_holds_most_published_runs_but_not_all)
{
    static const char *const tables[] = {"runs", "recent-runs"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(json_object) result = shell_json(
            "grep -v ',low,' $ROOT/results/measured/%s.csv | stepsim compare - --format json",
            tables[i]);
        double count = (double)json_length(result, "/runs");
        double held = 0;
        for (size_t run = 0; run < json_length(result, "/runs"); run++) {
            double measured_s = json_number(result, "/runs/%zu/measured_s", run);
            held += json_number(result, "/runs/%zu/low_s", run) <= measured_s &&
                    measured_s <= json_number(result, "/runs/%zu/high_s", run);
        }
        expect(held / count > 0.7 && held < count);
    }
}

Test(trust, each_way_beyond_the_measured_runs_is_named)
{
    g_autoptr(json_object) usual = shell_json(DENSE "--format json");
    expect_equal(json_length(usual, "/beyond_evidence"), 0);
    static const char *const cases[][2] = {
        {DENSE "--gpus 32768 --global-batch 8192", "32,768 GPUs (measured up to "},
        {DENSE "--set nic_gbps=10", "a network of 10 Gb/s a GPU (measured down to "},
        {DENSE "--cluster hgx-h20", "the GPU h20"},
        {DENSE "--optimizer muon", "--optimizer muon"},
        {DENSE "--vpp 1 --schedule zero-bubble", "--schedule zero-bubble"},
        {EXPERTS "--model deepseek-v3.2", "layers with sparse attention"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) run = shell_json("%s --format json", cases[i][0]);
        expect_contains(json_object_to_json_string_ext(json_at(run, "/beyond_evidence"),
                                                       JSON_C_TO_STRING_NOSLASHESCAPE),
                        cases[i][1]);
        g_autofree char *table = shell_output("%s", cases[i][0]);
        expect_contains(table, cases[i][1]);
    }
}

Test(trust, sweep_merge_and_compare_also_warn_of_an_unchecked_range)
{
    static const char *const cases[][2] = {
        {"stepsim sweep " SMALL "$gpu", "/results/0/range_caveat"},
        {"for i in 0 1; do stepsim sweep " SMALL "$gpu --shard $i/2 --format json >$i.json; done; "
         "stepsim sweep --merge 0.json 1.json",
         "/results/0/range_caveat"},
        {"stepsim compare $ROOT/workloads/made-up.log $gpu", "/step/range_caveat"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *usual = shell_output("gpu='--cluster dgx-h100'; %s", cases[i][0]);
        expect_lacks(usual, "may not hold");
        g_autofree char *table = shell_output("gpu='--cluster hgx-h20'; %s", cases[i][0]);
        expect_contains(table, "The range may not hold, as no measured run has: the GPU h20");
        g_autoptr(json_object) result =
            shell_json("gpu='--cluster hgx-h20'; %s --format json", cases[i][0]);
        expect_contains(json_text(result, "%s", cases[i][1]), "the GPU h20");
    }
}

/* A site whose GPUs are a tenth slower, measured without noise. */
Test(trust, calibrating_narrows_the_range_of_the_jobs_that_it_saw)
{
    g_free(shell_output(
        "echo model,gpus,tp,seq_len,global_batch,step_time_s >ours.csv; "
        "for job in llama3-8b,8,1,2048 llama3-8b,16,2,8192 llama2-7b,8,2,4096 llama2-7b,16,1,1024 "
        "qwen3-8b,8,4,4096 qwen3-32b,32,8,2048 llama3-70b,64,8,4096; do "
        "printf 'model,gpus,tp,seq_len,global_batch\\n%%s,64\\n' $job | stepsim compare - --format "
        "csv --set bf16_tflops=890 | "
        "tail -1 | cut -d, -f2 | sed \"s/^/$job,64,/\" >>ours.csv; done; stepsim calibrate "
        "ours.csv -o ours.ini"));
    expect(width_of(DENSE "--cluster ours.ini") < 0.75 * width_of(DENSE));
    expect_near(width_of(EXPERTS "--cluster ours.ini"), width_of(EXPERTS), 1e-6);
    expect_near(width_of(DENSE "--cluster ours.ini --stack torch-compile"), width_of(DENSE), 1e-6);
}
