#include "support/expect.h"
#include "support/program.h"

#define NEMO "$ROOT/tests/fuzz/seeds/measured/nemo.log"
#define BRIDGE "$ROOT/tests/fuzz/seeds/measured/megatron-bridge.log"
#define COMPARE "stepsim compare --format json "
#define LLAMA "--model llama3-8b --gpus 32 --tp 2 --pp 2 --vpp 4 --global-batch 128 --seq 8192"

static void expect_llama(const char *command)
{
    g_autoptr(json_object) log = shell_json("%s", command);
    g_autoptr(json_object) run = shell_json("stepsim run " LLAMA " --format json");
    expect_near(json_number(log, "/step/predicted_us"), json_number(run, "/step_us"), 1e-3);
    expect_near(json_number(log, "/step/measured_us"), 4200e3, 1e-3);
}

Test(nemo_logs, a_dump_amid_other_ranks_gives_the_job_of_the_same_flags)
{
    expect_llama(COMPARE NEMO);
    expect_llama("sed '/^ 9/d; s/^ 0: //' " NEMO " | tr '\\n' '\\r' | " COMPARE "-");
    expect_llama(COMPARE BRIDGE);
    expect_llama("grep -v consumed " BRIDGE " | sed 's/^/[default0]:/' | " COMPARE "-");
}

Test(nemo_logs, steps_that_start_again_keep_their_job)
{
    expect_llama("{ cat " NEMO "; grep Epoch " NEMO "; } | " COMPARE "-");
    expect_llama("{ cat " BRIDGE "; grep consumed " BRIDGE "; } | " COMPARE "-");
}

Test(nemo_logs, two_runs_are_two_rows)
{
    g_autoptr(json_object) nemo =
        shell_json("{ cat " NEMO "; sed 's/fp8: false/fp8: true/' " NEMO "; } | " COMPARE "-");
    g_autoptr(json_object) bridge =
        shell_json("{ cat " BRIDGE "; sed 's/8192/4096/' " BRIDGE "; } | " COMPARE "-");
    expect_equal(json_length(nemo, "/runs"), 2);
    expect_equal(json_length(bridge, "/runs"), 2);
}

Test(nemo_logs, a_job_that_died_is_predicted_unless_its_dump_is_cut_off)
{
    g_autoptr(json_object) died = shell_json("grep -v Epoch " NEMO " | " COMPARE "-");
    expect_contains(json_notes(died), "there is only the prediction");
    g_autoptr(Outcome) cut = shell("head -n 24 " NEMO " | " COMPARE "-");
    expect_equal(cut->status, 1);
}

Test(nemo_logs, nemo_2_gives_its_layout_without_a_dump)
{
    scratch_write("n.log",
                  "[NeMo I 2026-01-05] Rank 0 has tensor model parallel group: [0, 1]\n"
                  "All distributed processes registered. Starting with 16 processes\n"
                  "[NeMo I 2026-01-05] config=GPTDatasetConfig(seed=1, sequence_length=4096, a=1)\n"
                  "[NeMo I 2026-01-05] setting number of microbatches to constant 4\n");
    g_autoptr(json_object) log =
        shell_json("i=0; for s in 30 2.1 2.2 2.3; do echo \"Training epoch 0, iteration $i/9 | "
                   "global_batch_size: 64 | global_step: $i | train_step_timing in s: $s | a: 1\"; "
                   "i=$((i+1)); done >>n.log; " COMPARE "n.log --model llama3-8b");
    expect_near(json_number(log, "/step/measured_us"), 2200e3, 1e-3);
    expect_equal(json_number(log, "/settings/tp"), 2);
    expect_equal(json_number(log, "/settings/seq"), 4096);
    expect_equal(json_number(log, "/settings/micro_batch"), 64 / (16 / 2) / 4);
}

Test(nemo_logs, bridges_summary_leaves_out_cores_defaults)
{
    scratch_write("b.log", "Configuration Summary (Non-Default Values vs Megatron Core)\n"
                           "====================\n[model]\n"
                           "  num_layers: 4  (Mcore default: 0)\n  hidden_size: 1024\n"
                           "  num_attention_heads: 8\n  bf16: True  (Mcore default: False)\n"
                           "  recompute_granularity: 'full'  (Mcore default: None)\n"
                           "[train]\n  global_batch_size: 128\n  micro_batch_size: 2\n"
                           "[dataset]\n  seq_length: 2048\n====================\n");
    g_autoptr(json_object) log =
        shell_json("grep consumed " BRIDGE " >>b.log; " COMPARE "b.log --gpus 8 --vocab 32000");
    expect_text(json_text(log, "/settings/recompute"), "full");
    expect_equal(json_number(log, "/settings/zero"), 0);
    expect_equal(json_number(log, "/settings/model_keys/ffn_hidden"), 4 * 1024);
}

Test(nemo_logs, real_logs_give_their_median_and_layout)
{
    static const struct {
        const char *name;
        double step_s;
        int gpus, micro_batch;
    } logs[] = {
        {"nemo-2025-qwen3-30b-ep8-b200", 3.93, 16, 4},
        {"nemo-2025-qwen2.5-32b-tp2-pp2-b200", 6.73, 64, 2},
        {"mlperf-2025-llama3-8b-b200-16", 0.5821, 16, 2},
        {"mlperf-2025-llama3-8b-gb300-72", 0.1608, 72, 1},
    };
    require_shared();
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(json_object) log =
            shell_json(COMPARE "$SHARED/corpus/newer-logs/%s.log", logs[i].name);
        expect_near(json_number(log, "/step/measured_us") / 1e6 / logs[i].step_s, 1, 0.002);
        expect_equal(json_number(log, "/settings/gpus"), logs[i].gpus);
        expect_equal(json_number(log, "/settings/micro_batch"), logs[i].micro_batch);
    }
}
