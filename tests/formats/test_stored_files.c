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

/* Release 1.0.0 fitted it to lambda-h100's collectives and to some H100 runs in results/measured/.
 */
Test(stored_files, each_constant_of_a_calibrated_cluster_is_kept_or_named_in_a_note)
{
    g_autoptr(json_object) run = shell_json(
        VERSION_1 "run --model llama3-8b --cluster calibrated.ini --gpus 16 --global-batch 32 "
                  "--seq 1024 --format json");
    g_autofree char *listed =
        shell_output("sed -n '/^.gpu.$/,$ s/^\\([^# ]*\\) = \\([^ ]*\\).*/\\1 \\2/p' "
                     "$ROOT/tests/formats/1/calibrated.ini");
    g_auto(GStrv) words = g_strsplit_set(g_strchomp(listed), " \n", -1);
    expect(g_strv_length(words) > 2 * 10);
    json_object *keys = json_at(run, "/settings/cluster_keys");
    for (char **pair = words; *pair; pair += 2) {
        g_autofree char *retired = g_strconcat(pair[0], " no longer acts", NULL);
        json_object *kept = json_object_object_get(keys, g_strdelimit(pair[0], "-", '_'));
        if (kept)
            expect_near_at(pair[0], json_object_get_double(kept), g_ascii_strtod(pair[1], NULL), 0);
        else
            expect_contains(json_notes(run), retired);
    }
    expect_contains(json_notes(run), "calibrated.ini was calibrated by release 1.0.0");
}

Test(stored_files, a_cluster_that_is_calibrated_again_is_not_called_old)
{
    g_autofree char *notes =
        shell_output("cd $ROOT/tests && stepsim calibrate fuzz/seeds/measured/nccl-tests.log "
                     "--cluster formats/1/calibrated.ini -o $OLDPWD/new.ini &>/dev/null && "
                     "stepsim show $OLDPWD/new.ini 2>&1");
    expect_contains(notes, ", calibrated");
    expect_lacks(notes, "release 1.0.0");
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

Test(stored_files, recorded_calls_of_version_1_open)
{
    g_autoptr(json_object) late = shell_json(VERSION_1 "compare calls-late --format json");
    expect_text(json_text(late, "/late/0/process"), "node1:4102");
    g_autoptr(json_object) hung = shell_json(VERSION_1 "compare calls-hung --format json");
    expect_text(json_text(hung, "/hangs/0/entered/ranks"), "0-1, 3");
}

Test(stored_files, what_was_emitted_for_deepspeed_in_version_1_opens)
{
    g_autoptr(json_object) run = shell_json(VERSION_1 "run --launch deepspeed.json --format json");
    expect_settings(run, "model=llama3-8b gpus=8 seq=2048 global_batch=32 micro_batch=4 zero=3");
}

Test(stored_files, a_recording_with_a_spoilt_sample_says_so)
{
    g_autofree char *notes = shell_output(
        "sed '4s/\"value\":0/\"value\":null/' $ROOT/tests/formats/1/recording.json >r.json; "
        "stepsim compare r.json 2>&1 >/dev/null");
    expect_contains(notes, "r.json: 1 sample without a usable value");
}

Test(stored_files, results_keep_the_settings_that_scripts_of_version_1_read)
{
    g_autoptr(json_object) run = shell_json(VERSION_1 "run workload.txt --format json");
    expect_text(json_text(run, "/settings/precision"), "bf16");
    expect(json_object_object_get_ex(json_at(run, "/settings/cluster_keys"), "expert_rows", NULL));
    const char *sweep =
        "stepsim sweep --model llama3-8b --gpus 8 --tp 8 --global-batch 8 --seq 64 --format json";
    g_autoptr(json_object) usual = shell_json("%s", sweep);
    expect_settings(usual, "precision=bf16 attention=flash");
    g_autoptr(json_object) old = shell_json("%s --set gpu=v100-32g", sweep);
    expect_settings(old, "precision=fp16 attention=unfused");
}
