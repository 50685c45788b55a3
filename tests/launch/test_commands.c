/* How the commands take a launch file, whatever its framework. */
#include "support/expect.h"
#include "support/program.h"

#define MODEL                                                                                      \
    "--num-layers 16 --hidden-size 4096 --num-attention-heads 32 --swiglu --ffn-hidden-size "      \
    "14336 "                                                                                       \
    "--position-embedding-type rope --max-position-embeddings 4096 --seq-length 4096 --bf16 "      \
    "--global-batch-size 64 --micro-batch-size 1 --normalization RMSNorm --disable-bias-linear "   \
    "--attention-dropout 0 --hidden-dropout 0 "
#define SLOW_LAYOUT                                                                                \
    "--tensor-model-parallel-size 4 --pipeline-model-parallel-size 4 "                             \
    "--num-layers-per-virtual-pipeline-stage 2 --recompute-activations "
#define JOB "train.sh --gpus 32 --vocab 32768 "

static void write_script(const char *layout)
{
    g_autofree char *script =
        g_strconcat("#!/bin/bash\npython pretrain_gpt.py " MODEL, layout, "\n", NULL);
    scratch_write("train.sh", script);
}

static double step_us_of(const char *command)
{
    g_autoptr(json_object) run = shell_json("%s --format json", command);
    return json_number(run, "/step_us");
}

Test(launch_commands, what_is_missing_is_asked_for_and_flags_override_the_file)
{
    write_script(SLOW_LAYOUT);
    expect_refusal(
        1, "train.sh:1: the launch does not tell all of its job; expected --vocab and --gpus",
        "stepsim run train.sh");
    g_autoptr(json_object) run = shell_json("stepsim run " JOB "--tp 2 --vpp 4 --format json");
    expect_equal(json_number(run, "/settings/tp"), 2);
    expect_equal(json_number(run, "/settings/pp"), 4);
    expect_equal(json_number(run, "/settings/vpp"), 4);
    expect_equal(json_number(run, "/settings/zero"), 0);
    expect_near(step_us_of("stepsim run --launch - --gpus 32 --vocab 32768 <train.sh"),
                step_us_of("stepsim run " JOB), 0);
    expect_refusal(2, "--vocab completes a launch file",
                   "stepsim run $ROOT/workloads/dense.txt --vocab 9");
    expect_refusal(1, "would replace the input", "stepsim gen --launch " JOB "-o train.sh");
}

Test(launch_commands, gen_writes_the_files_job)
{
    write_script(SLOW_LAYOUT);
    g_autofree char *workload = shell_output("stepsim gen --launch " JOB);
    expect_contains(workload, "model_parallel_NPU_group: 4 ");
    expect_contains(workload, "all_gpus: 32");
}

Test(launch_commands, megatrons_names_as_flags_point_to_its_own_defaults)
{
    const char *job =
        "stepsim run --model llama3-8b --gpus 16 --global-batch 16 --seq 4096 --format json";
    g_autoptr(json_object) own = shell_json("%s --tp 2", job);
    g_autoptr(json_object) named = shell_json("%s --tensor-model-parallel-size 2 --bf16", job);
    expect_near(json_number(named, "/step_us"), json_number(own, "/step_us"), 0);
    expect_lacks(json_notes(own), "--launch");
    expect_contains(json_notes(named),
                    "assumes ZeRO-1, sequence parallelism and overlapped gradients");
    expect_refusal(2, "stepsim run --launch -", "stepsim run " MODEL);
}

Test(launch_commands, a_sweep_sets_the_files_layout_beside_the_best)
{
    write_script(SLOW_LAYOUT);
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep --launch " JOB "--top 3 --format json");
    expect_near(json_number(sweep, "/baseline/step_us"), step_us_of("stepsim run " JOB), 0);
    expect_equal(json_number(sweep, "/baseline/tp"), 4);
    double best_us = json_number(sweep, "/results/0/step_us");
    expect(best_us < 0.9 * json_number(sweep, "/baseline/step_us"));
    g_autofree char *changed = g_strconcat("stepsim run " JOB, json_text(sweep, "/changes"), NULL);
    expect_near(step_us_of(changed), best_us, 0);
    expect_lacks(json_text(sweep, "/changes"), "--cp");
    for (size_t i = 0; i < json_length(sweep, "/front"); i += 3) {
        g_autoptr(GString) command = g_string_new("stepsim run ");
        g_string_append(command, json_text(sweep, "/job_flags"));
        for (size_t j = 0; j < json_length(sweep, "/front/%zu/flags", i); j++)
            g_string_append_printf(command, " %s", json_text(sweep, "/front/%zu/flags/%zu", i, j));
        expect_near(step_us_of(command->str), json_number(sweep, "/front/%zu/step_us", i), 0);
    }
}

/* Takes each flag that is to go out of `layout`, with its value. */
static char *edited(const char *layout, const char *removed, const char *set)
{
    g_autofree char *names = g_strdelimit(g_strdup(removed ? removed : "-----"), " ", '|');
    g_autofree char *pattern = g_strdup_printf("(%s)( [^- ]\\S*)* ", names);
    g_autoptr(GRegex) flags = g_regex_new(pattern, 0, 0, NULL);
    g_autofree char *kept = g_regex_replace_literal(flags, layout, -1, 0, "", 0, NULL);
    return g_strconcat(kept, set, NULL);
}

Test(launch_commands, the_edits_of_a_sweep_turn_the_file_into_the_best)
{
    static const char *const cases[][2] = {
        {SLOW_LAYOUT, ""},
        {SLOW_LAYOUT, "--pp 2 --vpp 8 --recompute full"},
        {SLOW_LAYOUT, "--pp 4 --vpp 2 --zero 1"},
        {"--use-custom-fsdp --recompute-granularity full --recompute-method block "
         "--recompute-num-layers 9 ",
         "--zero 1"},
        {"--pipeline-model-parallel-size 4 --decoder-first-pipeline-num-layers 1 ",
         "--pp 2 --vpp 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_script(cases[i][0]);
        g_autoptr(json_object) sweep =
            shell_json("stepsim sweep " JOB "%s --top 1 --format json", cases[i][1]);
        json_object *removes = json_object_object_get(sweep, "launch_removes");
        g_autofree char *layout =
            edited(cases[i][0], json_object_get_string(removes), json_text(sweep, "/launch_sets"));
        expect_lacks(json_text(sweep, "/launch_sets"), "--num-layers ");
        write_script(layout);
        expect_near_at(layout, step_us_of("stepsim run " JOB),
                       json_number(sweep, "/results/0/step_us"), 0);
    }
}

Test(launch_commands, shards_and_a_saved_sweep_keep_the_baseline)
{
    write_script(SLOW_LAYOUT);
    const char *sweep = "stepsim sweep train.sh --gpus 16,32 --vocab 32768 --cp 1 --format json";
    g_autoptr(json_object) whole = shell_json("%s --save ours.ini", sweep);
    g_autoptr(json_object) saved = shell_json("stepsim sweep ours.ini --format json");
    g_autoptr(json_object) merged = shell_json("for i in 0 1 2; do %s --shard $i/3 >$i.json; done; "
                                               "stepsim sweep --merge ?.json --format json",
                                               sweep);
    expect_equal(json_number(whole, "/baseline/gpus"), 32);
    static const char *const keys[] = {"baseline", "changes", "launch_sets", "results"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        expect_text(json_text(saved, "/%s", keys[i]), json_text(whole, "/%s", keys[i]));
        expect_text(json_text(merged, "/%s", keys[i]), json_text(whole, "/%s", keys[i]));
    }
}

Test(launch_commands, a_layout_that_does_not_fit_or_cannot_run_is_said_so)
{
    write_script("--micro-batch-size 32");
    g_autofree char *table = shell_output("stepsim sweep train.sh --gpus 2 --vocab 32768");
    expect_contains(table, "Your layout does not fit");
    write_script(SLOW_LAYOUT);
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep train.sh --gpus 8 --vocab 32768 --format json");
    expect(!json_object_object_get(sweep, "baseline"));
    expect_contains(json_notes(sweep), "does not divide 8 GPUs");
}

Test(launch_commands, each_layout_has_a_range_and_close_ones_are_tied)
{
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep --model llama3-8b --gpus 8 --global-batch 8 --seq 4096 --top 400 "
                   "--format json");
    double best_us = json_number(sweep, "/results/0/step_us");
    size_t tied = 0;
    for (size_t i = 1; i < json_length(sweep, "/results"); i++) {
        double step_us = json_number(sweep, "/results/%zu/step_us", i);
        bool is_tied = json_object_get_boolean(json_at(sweep, "/results/%zu/tied", i));
        expect(json_number(sweep, "/results/%zu/step_range_us/low", i) < step_us);
        expect(json_number(sweep, "/results/%zu/step_range_us/high", i) > step_us);
        expect_equal(is_tied, step_us <= best_us * (1 + json_number(sweep, "/tie_share")));
        tied += is_tied;
    }
    expect(tied > 0 && tied + 1 < json_length(sweep, "/results"));
}

Test(launch_commands, compare_takes_the_job_that_a_log_of_steps_lacks)
{
    write_script(SLOW_LAYOUT);
    g_autoptr(json_object) result =
        shell_json("grep 'elapsed time' $ROOT/tests/fuzz/seeds/measured/megatron.log | sed "
                   "'s/global batch size: *[0-9]*/x/' >steps.log; "
                   "stepsim compare steps.log --launch " JOB "--format json");
    expect_near(json_number(result, "/step/predicted_us"), step_us_of("stepsim run " JOB), 1e-3);
}

Test(launch_commands, the_gpu_that_a_log_names_chooses_the_cluster)
{
    const char *compare = "stepsim compare named.log --model llama3-8b --gpus 8 --global-batch 8 "
                          "--seq 8192 --format json";
    g_autoptr(json_object) named =
        shell_json("{ echo '[titan] 2025-06-01 10:00:00,000 - root - INFO - CUDA capacity: NVIDIA "
                   "B200 with 178.36GiB memory'; "
                   "grep 'step:' $ROOT/tests/fuzz/seeds/measured/torchtitan.log; } >named.log; %s",
                   compare);
    g_autoptr(json_object) chosen = shell_json("%s --cluster dgx-b200", compare);
    g_autoptr(json_object) other = shell_json("%s --cluster dgx-h100", compare);
    expect_text(json_text(named, "/step/predicted_us"), json_text(chosen, "/step/predicted_us"));
    expect_contains(json_notes(other), "the logs name the GPU NVIDIA B200");
    g_autoptr(json_object) narrow = shell_json("%s --set oversubscription=2", compare);
    expect_contains(json_notes(narrow), "the cluster is taken as dgx-b200");
}

Test(launch_commands, a_sweeps_overrides_of_nemo_give_its_best_layout)
{
    scratch_write("nemo.yaml",
                  "trainer: {devices: 8, num_nodes: 2, precision: bf16}\nmodel:\n  num_layers: 16\n"
                  "  hidden_size: 4096\n  num_attention_heads: 32\n  encoder_seq_length: 2048\n"
                  "  override_vocab_size: 32768\n  micro_batch_size: 1\n  global_batch_size: 64\n"
                  "  tensor_model_parallel_size: 4\n  pipeline_model_parallel_size: 4\n"
                  "  virtual_pipeline_model_parallel_size: 2\n"
                  "  activations_checkpoint_granularity: full\n"
                  "  optim: {name: mcore_distributed_optim}\n");
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep nemo.yaml --pp 1 --zero 1 --tp 2 --top 1 --format json");
    g_autofree char *script = g_strconcat("python megatron_gpt_pretraining.py --config-name nemo ",
                                          json_text(sweep, "/launch_sets"), "\n", NULL);
    scratch_write("train.sh", script);
    expect_near_at(script, step_us_of("stepsim run --launch train.sh"),
                   json_number(sweep, "/results/0/step_us"), 0);
}

Test(launch_commands, a_sweep_names_no_shard_group_of_all_ranks)
{
    write_script("--use-distributed-optimizer --num-distributed-optimizer-instances 2 ");
    g_autofree char *table = shell_output("stepsim sweep " JOB "--tp 1 --pp 1 --cp 1 --zero 1");
    expect_lacks(table, "shard group 0");
}

Test(launch_commands, the_files_of_two_frameworks_jobs_are_not_mixed)
{
    write_script("");
    scratch_write("sft.yaml", "base_model: llama3.2-1b\n");
    expect_refusal(1, "sft.yaml:1: this is a job of axolotl, and train.sh is one of Megatron-LM",
                   "stepsim run --launch " JOB "--launch sft.yaml");
}
