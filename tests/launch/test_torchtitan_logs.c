#include "support/expect.h"
#include "support/program.h"

#define COMPARE "stepsim compare --format json "
#define CASES "$ROOT/tests/measure/cases/"
#define MESH "Building 1-D device mesh with ['dp_shard'], [8]|"
#define MODEL "Building llama3 8B with ModelArgs(dim=4096)|"
#define BATCH                                                                                      \
    "Trainer is initialized with local batch size 4, global batch size 32, sequence length 2048, " \
    "total steps 9|"
#define STEP(number) "step: " #number "  loss: 9.0  memory: 50.00GiB(63.00%)  tps: 8,192  mfu: N/A|"
#define STEPS STEP(1) STEP(2) STEP(3)

/* Bars part the messages, which come a second apart. Those that start with a space or } go on from
 * the one before. */
static json_object *compare_log(const char *tag, const char *messages, const char *flags)
{
    g_auto(GStrv) lines = g_strsplit(messages, "|", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; lines[i] && *lines[i]; i++)
        if (*lines[i] == ' ' || *lines[i] == '}')
            g_string_append_printf(text, "[rank0]:%s\n", lines[i]);
        else
            g_string_append_printf(text, "[rank0]:%s2025-01-01 00:00:%02d,000 - root - INFO - %s\n",
                                   tag, i, lines[i]);
    scratch_write("t.log", text->str);
    return shell_json(COMPARE "t.log %s", flags);
}

Test(torchtitan_logs, real_jobs_are_read_as_they_ran)
{
    static const char *const cases[][2] = {
        {"titan-float8.log --cluster dgx-h200", "precision=fp8 gpus=32 stack=torch-compile"},
        {"titan-mesh.log --set gpu=h100-96g-500w", "tp=2 gpus=4"},
        {"titan-full-ac.log --set gpu=h100-96g-500w", "recompute=full model=qwen3-32b"},
        {"titan-hsdp.log --set gpu=h100-96g-500w", "shard_group=8 gpus=16"},
        {"titan-gpipe.log --cluster dgx-a100", "schedule=gpipe pp=16 micro_batch=1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) log = shell_json(COMPARE CASES "%s", cases[i][0]);
        expect_settings(log, cases[i][1]);
    }
}

Test(torchtitan_logs, the_lines_of_each_release_give_their_settings)
{
    static const char *const cases[][3] = {
        {"",
         "Building 2-D device mesh with ['dp', 'sp'], [4, 2]|" MODEL
         "Swapped to Float8Linear layers with enable_fsdp_float8_all_gather=True|"
         "Compiled each TransformerBlock with torch.compile|Applied Async Tensor Parallelism to "
         "the model|"
         "Training starts at step 1, with local batch size: 2, sequence length: 2048, total steps: "
         "9|",
         "tp=2 gpus=8 global_batch=8 precision=fp8 fp8_param_gather=true overlap=dp,tp"},
        {"", "Building 1-D device mesh with ['dp'], [8]|" MODEL "Applied DDP to the model|" BATCH,
         "zero=0"},
        {"[titan] ",
         MESH MODEL "Compiling the loss function with torch.compile|Applied CPU Offloading to the "
                    "model|" BATCH,
         "stack=torch-eager offload=optimizer,weights recompute=none"},
        {"[titan] ",
         "Building 3-D device mesh with ['dp_shard_mod_ep', 'dp_shard_in_ep', 'cp'], [2, 4, 2]|"
         "Building qwen3 30B-A3Bwith {|Applying DeepEP to MoE layer|" BATCH,
         "model=qwen3-30b-a3b gpus=16 ep=8 cp=2 ep_comm=deepep"},
        {"[titan] ",
         "Building device mesh with parallelism: pp=2, dp_replicate=1, dp_shard=4, cp=1, tp=1, "
         "ep=1|"
         "Building llama3 8B|CUDA capacity: NVIDIA B200 with 178.35GiB memory|"
         "Converted Linear layers to MXFP8Linear|Applied SelectiveAC activation checkpointing to "
         "the model|"
         "Using pipeline schedule Interleaved1F1B with 4 microbatches and 8 stages.|"
         "Trainer is initialized with 16384 tokens per DP rank, 65536 tokens per train step, "
         "gradient "
         "accumulation steps 1, maximum context length 2048, total steps 9|",
         "vpp=4 micro_batch=2 global_batch=32 precision=mxfp8 recompute=selective "
         "cluster=dgx-b200"},
        {"[titan] ",
         "Running with configs: {|  \"loss\": {|    \"num_chunks\": 8|  },|  \"training\": "
         "{\"dtype\": \"bfloat16\"}|}|" MESH MODEL BATCH,
         "loss_chunks=8 optimizer=pure-bf16"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *messages = g_strconcat(cases[i][1], STEPS, NULL);
        g_autoptr(json_object) log = compare_log(cases[i][0], messages, "");
        expect_settings(log, cases[i][2]);
        expect_near(json_number(log, "/step/measured_us"), 1e6, 20);
    }
}

Test(torchtitan_logs, validation_is_no_part_of_a_step)
{
    g_autoptr(json_object) log = compare_log(
        "[titan] ", STEP(1) "waiting|validate " STEP(1) STEP(2) "validate " STEP(2) STEP(3), "");
    expect_equal(json_number(log, "/step/count"), 2);
    expect_near(json_number(log, "/step/measured_us"), 1e6, 20);
}

Test(torchtitan_logs, each_run_is_a_row)
{
    g_autoptr(json_object) same = shell_json(
        COMPARE CASES "titan-two-runs.log --model llama3-8b --gpus 8 --global-batch 8 --seq 8192");
    expect_equal(json_length(same, "/runs"), 2);
    expect_near(json_number(same, "/runs/0/measured_s"), 1, 1e-5);
    expect_near(json_number(same, "/runs/1/measured_s"), 2, 1e-5);

    g_autoptr(json_object) second = compare_log(
        "[titan] ", MESH "Float8 training active|" MODEL BATCH MESH MODEL BATCH STEPS, "");
    expect_settings(second, "precision=bf16");
}

Test(torchtitan_logs, selective_and_full_checkpointing_are_two_runs_in_either_order)
{
    g_free(shell_output("cp " CASES "titan-full-ac.log full; sed s/FullAC/selective/ full >some"));
    static const char *const orders[] = {"full some", "some full"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autoptr(json_object) both = shell_json(COMPARE "%s --cluster dgx-h200", orders[i]);
        expect_equal(json_length(both, "/runs"), 2);
    }
}

Test(torchtitan_logs, a_job_that_died_is_still_predicted)
{
    g_autoptr(json_object) dead = compare_log("[titan] ", MESH MODEL BATCH, "");
    g_autoptr(json_object) alive = compare_log("[titan] ", MESH MODEL BATCH STEPS, "");
    expect_near(json_number(dead, "/step/predicted_us"), json_number(alive, "/step/predicted_us"),
                0);
}

Test(torchtitan_logs, what_a_log_does_not_show_is_noted_or_taken_from_its_file)
{
    const char *messages =
        MESH MODEL "Model llama3 8B size: 2,000,000,000 total parameters|"
                   "Applied selective activation checkpointing to the model|" BATCH STEPS;
    g_autoptr(json_object) alone = compare_log("[titan] ", messages, "");
    expect_contains(json_notes(alone),
                    "does not show whether selective checkpointing goes by operator");
    expect_contains(json_notes(alone), "2.00 billion parameters, but llama3-8b has 8.03");

    scratch_write("job.toml",
                  "[model]\nflavor = '8B'\n[activation_checkpoint]\nselective_ac_option = '4'");
    g_autoptr(json_object) both = compare_log("[titan] ", messages, "--launch job.toml");
    expect_settings(both, "recompute=full recompute_layers=8 micro_batch=4");
}

Test(torchtitan_logs, published_logs_give_their_steps, .init = require_shared)
{
    static const struct {
        const char *name;
        double step_us;
    } logs[] = {{"b200", 2.445e6}, {"fp8-b200", 2.621e6}};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(json_object) log = shell_json(
            COMPARE "$SHARED/corpus/newer-logs/torchtitan-2026-qwen3-14b-%s.log", logs[i].name);
        expect_near(json_number(log, "/step/measured_us"), logs[i].step_us, 1e3);
        expect_settings(log, "gpus=8 micro_batch=5 global_batch=40 seq=4096 optimizer=pure-bf16");
        expect_lacks(json_notes(log), "billion parameters");
    }
}
