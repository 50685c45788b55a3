#include "support/expect.h"
#include "support/program.h"

#define RUNS "$ROOT/results/measured/runs.csv"
#define RECENT_RUNS "$ROOT/results/measured/recent-runs.csv"

/* The errors in the fit of results/training-runs.md. Lower these as the model improves. */
Test(compare_runs, the_error_on_earlier_runs_does_not_grow)
{
    g_autoptr(json_object) result = shell_json("stepsim compare " RUNS " --format json");
    expect_equal(json_length(result, "/runs"), 538);
    expect_equal(json_number(result, "/summary/high_trust/runs"), 301);
    expect(json_number(result, "/summary/high_trust/mean_error") <= 0.055);
    expect(json_number(result, "/summary/high_trust/median_error") <= 0.033);
    expect(json_number(result, "/summary/high_trust/fitting_share") >= 0.99);
    expect(json_number(result, "/summary/memory_error") <= 0.005);
}

Test(compare_runs, the_error_on_recent_runs_does_not_grow)
{
    g_autoptr(json_object) result = shell_json("stepsim compare " RECENT_RUNS " --format json");
    expect_equal(json_length(result, "/runs"), 139);
    expect_equal(json_number(result, "/summary/high_trust/runs"), 111);
    expect(json_number(result, "/summary/high_trust/mean_error") <= 0.057);
    expect(json_number(result, "/summary/high_trust/median_error") <= 0.045);
    expect(json_number(result, "/summary/high_trust/fitting_share") >= 0.97);
}

Test(compare_runs, labels_and_measurements_change_no_prediction)
{
    g_autofree char *whole =
        shell_output("stepsim compare " RUNS " --format csv | cut -d, -f2,5,6");
    g_autofree char *blanked = shell_output(
        "awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) blank[i] = $i ~ "
        "/^(id|suite|trust|model|step_time_s|peak_mem_gib|memory_kind|assumed|source)$/; count = "
        "NF }"
        "NR > 1 { NF = count; for (i in blank) if (blank[i]) $i = \"\" } 1' " RUNS " >blank.csv &&"
        "! grep -q nanotron blank.csv && stepsim compare blank.csv --format csv | cut -d, -f2,5,6");
    expect_text(blanked, whole);
}

#define HEADER "id,model,cluster,gpus,tp,seq_len,global_batch,step_time_s\n"

Test(compare_runs, a_short_table_is_predicted_as_run_would)
{
    scratch_write("r.csv",
                  HEADER "=ours,llama3-8b,p5,16,2,4096,64,2\nplanned,llama3-8b,p5,16,4,4096,64,\n");
    g_autoptr(json_object) table = shell_json("stepsim compare r.csv --format json");
    g_autoptr(json_object) run = shell_json("stepsim run --model llama3-8b --cluster p5 --gpus 16 "
                                            "--tp 2 --seq 4096 --global-batch 64 --format json");
    double predicted_s = json_number(run, "/step_us") / 1e6;
    expect_near(json_number(table, "/runs/0/predicted_s"), predicted_s, 1e-9);
    expect_near(json_number(table, "/runs/0/error"), predicted_s / 2 - 1, 1e-9);
    expect(json_number(table, "/runs/1/predicted_s") > 0);
    expect_equal(json_number(table, "/summary/timed_runs"), 1);
    g_autofree char *csv = shell_output("stepsim compare r.csv --format csv --max-error 90%%");
    expect_contains(csv, "'=ours");
    g_autoptr(Outcome) strict = shell("stepsim compare r.csv --max-error 1%%");
    expect_equal(strict->status, 3);
}

Test(compare_runs, a_bad_row_names_its_line)
{
    scratch_write("r.csv", HEADER "a,llama3-8b,p5,16,2,4096,64,2\nb,llama3-8b,p5,16,3,4096,64,2\n");
    expect_refusal(1, "r.csv:3: --tp 3 does not divide", "stepsim compare r.csv");
    scratch_write("r.csv", HEADER "a,llama3-8b,p5,16,2,4096,64,fast\n");
    expect_refusal(1, "r.csv:2:", "stepsim compare r.csv");
}

Test(compare_runs, calibration_finds_a_slower_gpu_and_predicts_other_runs)
{
    g_free(shell_output("rows() { echo model,gpus,tp,seq_len,global_batch,step_time_s; for row; do "
                        "set -- $(echo $row | tr , ' ');"
                        "stepsim run --model $1 --gpus $2 --tp $3 --seq $4 --global-batch $5 --set "
                        "gemm_efficiency=0.45 --format json |"
                        "awk -v row=$row '/^  \"step_us\"/ { print row \",\" $2 / 1e6 }'; done; };"
                        "rows llama3-8b,8,2,4096,32 llama3-8b,16,4,8192,32 llama2-7b,16,2,2048,64 "
                        "llama3-70b,64,8,4096,64 "
                        "llama2-7b,8,4,4096,16 llama3-8b,32,1,2048,128 >seen.csv; rows "
                        "qwen3-32b,32,8,4096,64 llama2-70b,128,8,2048,256 >unseen.csv"));
    g_autoptr(Outcome) before = shell("stepsim compare unseen.csv --max-error 10%%");
    expect_equal(before->status, 3);
    g_free(shell_output("stepsim calibrate seen.csv -o ours.ini && stepsim compare unseen.csv "
                        "--cluster ours.ini --max-error 3%%"));
}

Test(compare_runs, what_a_row_sets_holds_for_it_alone_and_is_not_fitted)
{
    g_autoptr(json_object) slow =
        shell_json("stepsim run --model llama3-8b --gpus 8 --seq 4096 --global-batch 32 --set "
                   "sustained_clock=0.5 --set hbm_GBps=2000 --format json");
    g_autofree char *table = g_strdup_printf(
        "model,gpus,seq_len,global_batch,step_time_s,set\n"
        "llama3-8b,8,4096,32,%.6f,sustained_clock=0.5; hbm_GBps=2000\nllama3-8b,8,4096,32,,\n",
        json_number(slow, "/step_us") / 1e6);
    scratch_write("r.csv", table);
    g_autoptr(json_object) result = shell_json("stepsim compare r.csv --format json");
    expect_near(json_number(result, "/runs/0/error"), 0, 1e-5);
    expect(json_number(result, "/runs/1/predicted_s") <
           0.7 * json_number(result, "/runs/0/predicted_s"));
    g_autoptr(json_object) fit = shell_json("stepsim calibrate r.csv -o ours.ini --format json");
    expect_near(json_number(fit, "/errors/after"), 0, 1e-3);
}

static void expect_row_as_run(json_object *table, int row, const char *flags)
{
    g_autoptr(json_object) run =
        shell_json("stepsim run --gpus 16 --seq 1024 --global-batch 32 --format json %s", flags);
    expect_near(json_number(table, "/runs/%d/predicted_s", row), json_number(run, "/step_us") / 1e6,
                1e-9);
}

Test(compare_runs, a_config_counts_from_the_tables_folder)
{
    g_free(shell_output("mkdir kept"));
    scratch_write("kept/small.json", "{\"model_type\": \"olmo3\", \"num_hidden_layers\": 4}");
    scratch_write("kept/r.csv",
                  "model,hf_config,gpus,seq_len,global_batch\n"
                  "llama3-70b,small.json,16,1024,32\n,Qwen3-8B-Base.json,16,1024,32\n");
    g_autoptr(json_object) table = shell_json("stepsim compare kept/r.csv --format json");
    expect_row_as_run(table, 0, "--model kept/small.json");
    expect_row_as_run(table, 1, "--model qwen3-8b");
    expect_contains(json_notes(table), "the preset qwen3-8b stands in");
    expect_refusal(1, "r.csv:2: hf_config: there is no file",
                   "cp kept/r.csv . && stepsim compare r.csv");
}

Test(compare_runs, a_pattern_and_every_flag_of_a_recipe_are_columns)
{
    scratch_write("m.ini", "base = llama3-8b\nlayer_pattern = (WA)*/D*\nwindow = 64\n");
    scratch_write("r.csv", "model,layer_pattern,window,gpus,seq_len,global_batch,pp,ep,mtp_layers,"
                           "layer_split,image_tokens,freeze_vision,overlap,overlap_ep,notes\n"
                           "llama3-8b,(WA)*/D*,64,16,1024,32,2,,1,20; 12,,,dp; wg,,first try\n"
                           "qwen3-vl-30b-a3b,,,16,1024,32,,8,,,512,1,dp,1,\n");
    g_autoptr(json_object) table = shell_json("stepsim compare r.csv --format json");
    expect_lacks(json_notes(table), "is ignored");
    expect_row_as_run(table, 0,
                      "--model m.ini --pp 2 --mtp-layers 1 --layer-split 20,12 --overlap dp,wg");
    expect_row_as_run(table, 1,
                      "--model qwen3-vl-30b-a3b --ep 8 --image-tokens 512 --freeze-vision "
                      "--overlap dp,ep --ep-comm alltoall");
}

Test(compare_runs, free_text_in_a_column_that_the_first_release_ignored_is_no_error)
{
    scratch_write("plain.csv", "model,gpus,global_batch,seq\nllama3-8b,8,8,4096\n");
    scratch_write("labelled.csv", "model,gpus,global_batch,seq,optimizer,offload,set\n"
                                  "llama3-8b,8,8,4096,AdamW,some,train\n");
    g_autoptr(json_object) plain = shell_json("stepsim compare plain.csv --format json");
    g_autoptr(json_object) labelled = shell_json("stepsim compare labelled.csv --format json");
    expect_text(json_text(labelled, "/runs/0/predicted_s"),
                json_text(plain, "/runs/0/predicted_s"));
    expect_contains(json_notes(labelled), "not simulated: labelled.csv:2: offload");
    expect_lacks(json_notes(labelled), "AdamW");
}
