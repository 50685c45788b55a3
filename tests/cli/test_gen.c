#include "support/expect.h"
#include "support/program.h"

#define JOB "--model llama3-8b --gpus 16 --seq 4096 --global-batch 64"

Test(gen, a_file_runs_as_its_model_does)
{
    static const char *const layouts[] = {"", "--tp 2 --recompute full", "--tp 2 --cp 2",
                                          "--zero 3", "--tp 4 --no-sequence-parallel --zero 0"};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(json_object) model =
            shell_json("stepsim run " JOB " %s --overlap none --format json", layouts[i]);
        g_autoptr(json_object) file =
            shell_json("stepsim gen " JOB
                       " %s --overlap none -o w && stepsim run w --overlap none --format json",
                       layouts[i]);
        expect_near(json_number(file, "/step_us") / json_number(model, "/step_us"), 1, 0.01);
        g_free(shell_output("stepsim simai -w w -g_p_s 8 -nv 360 -nic 48.5 -n_p_s 8 -r x- && grep "
                            "-q attention_row results/x-EndToEnd.csv"));
    }
}

Test(gen, a_file_stays_close_to_its_model_under_any_schedule_and_overlap)
{
    static const char *const cases[][2] = {
        {"--cp 2", "dp,wg"},
        {"--pp 4 --schedule zero-bubble", "dp,wg,pp"},
        {"--model mixtral-8x7b --pp 2 --ep 8 --schedule dualpipe-v", "all"},
        {"--model mixtral-8x7b --tp 2 --ep 4", "none"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *job = g_strdup_printf(JOB " %s --overlap %s", cases[i][0], cases[i][1]);
        g_autoptr(json_object) model = shell_json("stepsim run %s --format json", job);
        g_autoptr(json_object) file = shell_json(
            "stepsim gen %s | stepsim run - --overlap %s --format json", job, cases[i][1]);
        expect_near_at(job, json_number(file, "/step_us") / json_number(model, "/step_us"), 1,
                       0.05);
    }
}

Test(gen, a_file_holds_every_kind_of_layer)
{
    static const char *const models[] = {
        "nemotron3-super-120b-a12b --ep 8 --ep-comm alltoall --mtp-layers 1",
        "qwen3.5-27b --tp 2 --image-tokens 512", "gpt-oss-20b --cp 2",
        "deepseek-v3.2 --tp 2 --ep 8 --ep-comm alltoall", "kimi-linear-48b-a3b --recompute full"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *job = g_strdup_printf(JOB " --model %s --overlap none", models[i]);
        g_autoptr(json_object) model = shell_json("stepsim run %s --format json", job);
        g_autoptr(json_object) file =
            shell_json("stepsim gen %s | stepsim run - --overlap none --format json", job);
        expect_near_at(job, json_number(file, "/step_us") / json_number(model, "/step_us"), 1,
                       0.02);
    }
}

Test(run_model, flags_of_a_file_and_of_a_model_do_not_mix)
{
    expect_refusal(2, "--zero describes a model", "stepsim run $ROOT/workloads/dense.txt --zero 3");
    expect_refusal(2, "--cp describes a model", "stepsim run $ROOT/workloads/dense.txt --cp 2");
    expect_refusal(2, "--repair is for workload files", "stepsim run " JOB " --repair");
    expect_refusal(2, "expected --seq", "stepsim run --model llama3-8b --global-batch 8");
    expect_refusal(2, "nothing to simulate", "stepsim run --tp 2");
    expect_refusal(2, "no model to write", "stepsim gen --tp 2");
}

Test(gen, a_pipeline_keeps_its_schedule_and_chunks)
{
    g_autoptr(json_object) interleaved =
        shell_json("stepsim gen " JOB " --pp 4 --vpp 2 | stepsim run - --format json");
    expect_text(json_text(interleaved, "/settings/schedule"), "interleaved");
    expect_equal(json_number(interleaved, "/settings/vpp"), 2);
    g_autoptr(json_object) gpipe =
        shell_json("stepsim gen " JOB " --pp 4 --schedule gpipe | stepsim run - --format json");
    expect_text(json_text(gpipe, "/settings/schedule"), "gpipe");
    expect_equal(json_number(gpipe, "/settings/vpp"), 1);
}

Test(gen, it_says_what_the_format_cannot_hold)
{
    g_autoptr(Outcome) outcome = shell("stepsim gen --model llama3-405b --tp 8 --pp 16 --gpus 128 "
                                       "--seq 1024 --global-batch 16 -o w");
    expect_contains(outcome->err, "the format holds one stage");
    expect_refusal(1, "does not divide", "cp w k; stepsim gen " JOB " --tp 3 -o k");
    g_free(shell_output("cmp w k"));
}

Test(run_model, tokens_and_mfu_follow_from_the_step)
{
    g_autoptr(json_object) result = shell_json("stepsim run " JOB " --tp 2 --format json");
    double tokens_per_s = 64 * 4096 / (json_number(result, "/step_us") / 1e6);
    expect_near(json_number(result, "/tokens_per_s") / tokens_per_s, 1, 1e-9);
    expect_near(json_number(result, "/mfu"),
                tokens_per_s * json_number(result, "/flops_per_token") / (16 * 989e12), 1e-9);
    expect_equal(json_number(result, "/parameters"), 8030261248);
    expect_text(json_text(result, "/fits"), "true");
    g_autoptr(json_object) megatron = shell_json(
        "stepsim run --model llama3-8b --gpus 16 --seq-length 4096 --global-batch-size 64 "
        "--tensor-model-parallel-size 2 --bf16 --use-distributed-optimizer --format json");
    expect_equal(json_number(megatron, "/step_us"), json_number(result, "/step_us"));
}
