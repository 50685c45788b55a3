/* Files as each format version wrote them. They are never edited: a new version adds a folder. */
#include "support/expect.h"
#include "support/program.h"

#define VERSION_1 "cd $ROOT/tests/formats/1 && stepsim "

Test(stored_files, a_cluster_a_model_and_a_workload_of_version_1_open)
{
    g_autoptr(json_object) model = shell_json(
        VERSION_1 "run --model model.ini --cluster cluster.ini --gpus 512 --pp 8 --ep 64 "
                  "--global-batch 64 --seq 1024 --format json");
    expect_near(json_number(model, "/parameters"), 671e9, 1e9);
    expect_equal(json_number(model, "/settings/cluster_keys/nic_gbps"), 200);
    expect_near(json_number(model, "/settings/cluster_keys/launch_us"), 5.5, 0);
    g_autoptr(json_object) workload = shell_json(VERSION_1 "run workload.txt --format json");
    expect_equal(json_length(workload, "/stages"), 8);
    expect_text(json_text(workload, "/settings/schedule"), "1f1b");
}

Test(stored_files, a_model_of_version_2_opens)
{
    g_autoptr(json_object) run = shell_json("stepsim run --model $ROOT/tests/formats/2/model.ini "
                                            "--global-batch 8 --seq 1024 --format json");
    expect_text(json_text(run, "/layer_pattern"), "WCGKMPA-/DDES-SSE");
    expect_equal(json_number(run, "/model/mamba_state"), 64);
    expect_equal(json_number(run, "/model/vision_layers"), 2);
    expect_text(json_text(run, "/not_modelled/0"), "odd_key");
    g_autoptr(json_object) sparse =
        shell_json("stepsim run --model $ROOT/tests/formats/2/sparse.ini --global-batch 8 --seq "
                   "1024 --format json");
    expect_near(json_number(sparse, "/parameters"), 671.9e9, 0.1e9);
}

Test(stored_files, a_sweep_and_its_shards_of_version_1_open)
{
    g_autoptr(json_object) sweep = shell_json(VERSION_1 "sweep sweep.ini --format json");
    expect_equal(json_number(sweep, "/candidates"), 3);
    g_autoptr(json_object) merged =
        shell_json(VERSION_1 "sweep --merge shard-*.json --format json");
    expect_near(json_number(merged, "/results/0/step_us"), 242356.845, 0);
    expect_equal(json_length(merged, "/front"), 3);
}

Test(stored_files, a_recording_of_version_1_opens)
{
    g_autoptr(json_object) recording = shell_json(VERSION_1 "compare recording.json --format json");
    expect_near(json_number(recording, "/ports/0/peak_tx_Gbps"), 320, 0.5);
    expect_near(json_number(recording, "/ports/0/tx_Gbps"), 160, 1);
}

Test(stored_files, a_recording_with_a_spoilt_sample_says_so)
{
    g_autofree char *notes = shell_output(
        "sed '4s/\"value\":0/\"value\":null/' $ROOT/tests/formats/1/recording.json >r.json; "
        "stepsim compare r.json 2>&1 >/dev/null");
    expect_contains(notes, "r.json: 1 sample without a usable value");
}
