#include "support/expect.h"
#include "support/program.h"

#define SEEDS "$ROOT/tests/fuzz/seeds/launch/"
#define LLAMA "--model.name llama3 --model.flavor 8B --training.seq_len 4096 "

static json_object *run_overrides(const char *overrides)
{
    return shell_json("echo '" LLAMA "%s' | stepsim run --launch - --gpus 16 --format json",
                      overrides);
}

Test(torchtitan, a_toml_file_is_the_job_that_its_flags_are)
{
    g_autoptr(json_object) file = shell_json("stepsim run " SEEDS "torchtitan.toml --format json");
    /* 34 places in 8 chunks; every second of a chunk's 4 layers is recomputed by default. */
    g_autoptr(json_object) flags = shell_json(
        "stepsim run --model llama3-8b --gpus 16 --tp 2 --pp 4 --vpp 2 --micro-batch 2 --seq 4096 "
        "--global-batch 16 --zero 2 --accumulate unsharded --grad-reduce fp32 --precision fp8 "
        "--fp8-param-gather --stack torch-compile --overlap dp,pp,tp --recompute full "
        "--recompute-layers 2 --layer-split 4,5,4,4,4,4,4,3 --format json");
    expect_near(json_number(file, "/step_us"), json_number(flags, "/step_us"), 0);
    expect_equal(json_length(file, "/not_modelled"), 0);
    expect_lacks(json_notes(file), "not known");
}

Test(torchtitan, the_development_branch_counts_tokens)
{
    g_autoptr(json_object) run = shell_json("stepsim run " SEEDS "torchtitan.json --format json");
    expect_settings(run, "model=qwen3-30b-a3b gpus=16 micro_batch=2 global_batch=64 seq=4096 ep=8 "
                         "etp=1 ep_comm=deepep shard_group=8 recompute=selective loss_chunks=8 "
                         "optimizer=pure-bf16 stack=torch-eager");
}

Test(torchtitan, keys_of_every_release_are_mapped)
{
    static const char *const cases[][2] = {
        {"", "micro_batch=8 global_batch=128 zero=3 recompute=full recompute_layers=16 "
             "grad_reduce=fp32"},
        {"--training.batch_size 2 --training.tensor_parallel_degree 2 --training.compile "
         "--float8.enable_float8_linear --experimental.enable_async_tensor_parallel",
         "micro_batch=2 global_batch=16 tp=2 stack=torch-compile precision=fp8 overlap=dp,tp"},
        {"--experimental.pipeline_parallel_degree 2 --experimental.pipeline_parallel_schedule "
         "gpipe",
         "pp=2 micro_batch=4 global_batch=64 schedule=gpipe zero=2 layer_split=16,16"},
        {"--parallelism.pipeline-parallel-degree 2 "
         "--parallelism.pipeline_parallel_layers_per_stage 6 "
         "--parallelism.pipeline_parallel_schedule Interleaved1F1B "
         "--parallelism.fsdp_reshard_after_forward always",
         "vpp=3 micro_batch=1 zero=3 layer_split=5,6,6,6,5,4"},
        {"--parallelism.data_parallel_replicate_degree 16 --parallelism.data_parallel_shard_degree "
         "1",
         "zero=0"},
        {"--parallelism.data_parallel_replicate_degree 2 --parallelism.context_parallel_degree 2",
         "shard_group=8 cp_comm=allgather global_batch=64"},
        {"--parallelism.context_parallel_degree 2 --parallelism.context_parallel_rotate_method "
         "alltoall",
         "cp_comm=ring"},
        {"--training.enable_cpu_offload --activation_checkpoint.mode none "
         "--training.global_batch_size 256",
         "offload=optimizer,weights recompute=none global_batch=256"},
        {"--training.steps 9 activation-checkpoint:none --compile.no-enable",
         "recompute=none stack=torch-eager"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) run = run_overrides(cases[i][0]);
        expect_settings(run, cases[i][1]);
        expect_lacks(json_notes(run), "not known");
    }
}

Test(torchtitan, what_is_not_simulated_is_named)
{
    static const char *const cases[][2] = {
        {"--activation_checkpoint.mode memory_budget", "memory-budget"},
        {"--parallelism.disable_loss_parallel", "disable-loss-parallel"},
        {"--model.converters float8 --float8.recipe_name rowwise", "recipe-name"},
        {"--compile.enable --compile.components loss", "compile.components"},
        {"--parallelism.pipeline_parallel_degree 2 --training.global_batch_size 128",
         "global-batch-size"},
        {"--parallelism.pipeline_parallel_degree 2 --parallelism.pipeline_parallel_schedule "
         "LoopedBFS",
         "schedule"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) run = run_overrides(cases[i][0]);
        expect_equal(json_length(run, "/not_modelled"), 1);
        expect_contains(json_text(run, "/not_modelled/0"), cases[i][1]);
    }
}

Test(torchtitan, overrides_win_over_the_file_in_either_order)
{
    scratch_write("line", "--job.config_file job.toml --training.seq_len 512 --compile.no-enable");
    static const char *const orders[] = {"line", "line --launch job.toml",
                                         "job.toml --launch line"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autoptr(json_object) run = shell_json(
            "cp " SEEDS "torchtitan.toml job.toml && stepsim run --launch %s --format json",
            orders[i]);
        expect_settings(run, "seq=512 pp=4 stack=torch-eager");
    }
}

Test(torchtitan, what_only_code_holds_is_asked_for)
{
    expect_refusal(1, "--seq",
                   "echo '--module llama3 --config llama3_8b' | stepsim run --launch - --gpus 8");
    expect_refusal(1, "--model",
                   "printf '[model]\\nflavor = \"debugmodel\"' | stepsim run --launch - --gpus 8");
    expect_refusal(
        1, "job.toml:3: activation_checkpoint.mode: cannot use 'ful'",
        "printf 'model.flavor = \"8B\"\\n[activation_checkpoint]\\nmode = \"ful\"' >job.toml; "
        "stepsim run job.toml --gpus 8");
}

Test(torchtitan, what_a_sweep_writes_reads_back)
{
    static const char *const jobs[] = {
        "--model llama3-8b --gpus 8 --pp 1",
        "--model llama3-8b --gpus 16 --pp 2 --tp 2 --precision fp8 --fp8-param-gather",
        "--model llama3-70b --gpus 64 --pp 4 --tp 4 --vpp 5 --cp 1",
        "--model llama3-70b --gpus 32 --pp 4 --vpp 1 --cp 1 --optimizer pure-bf16",
        "--model qwen3-0.6b --gpus 8 --zero 0 --stack torch-eager",
        "--model llama3-8b --gpus 8 --cp 2 --shard-group 4 --recompute full --recompute-layers 8",
        "--model qwen3-30b-a3b --gpus 16 --ep 8 --pp 1 --ep-comm deepep --offload weights",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *written = shell_output("stepsim sweep %s --global-batch %d --seq %d --top "
                                                "1 --emit torchtitan --out o%zu",
                                                jobs[i], 32 << g_rand_int_range(random, 0, 2),
                                                1024 << g_rand_int_range(random, 0, 3), i);
        scratch_write("args", written);
        g_autoptr(json_object) sweep = shell_json("cat o%zu/summary.json", i);
        g_autoptr(json_object) run = shell_json("stepsim run --launch - --format json <args");
        expect_near(json_number(run, "/step_us"), json_number(sweep, "/results/0/step_us"), 0);
        expect_equal(json_length(run, "/not_modelled"), 0);
    }
}

#define SWEEP "stepsim sweep --model llama3-8b --gpus 8 --global-batch 8 --seq 2048 "

Test(torchtitan, a_job_that_it_cannot_run_is_refused)
{
    expect_refusal(1, "no layout has torchtitan arguments: torchtitan has no ZeRO-1",
                   SWEEP "--zero 1 --emit torchtitan");
    expect_refusal(1, "torchtitan has no LoRA", SWEEP "--lora-rank 8 --emit torchtitan");
}

Test(torchtitan, shards_of_a_saved_sweep_write_the_same)
{
    g_autofree char *whole = shell_output(SWEEP "--emit torchtitan --save s.ini");
    g_autofree char *merged = shell_output(
        "for i in 0 1; do stepsim sweep s.ini --shard $i/2 --format json >$i.json; done; "
        "stepsim sweep --merge 0.json 1.json --emit torchtitan");
    expect_contains(whole, "--model.name llama3 --model.flavor 8B");
    expect_text(merged, whole);
}

Test(torchtitan, a_file_with_the_overrides_of_its_sweep_is_the_best_layout)
{
    scratch_write("job.toml", "[model]\nflavor = '8B'\n[training]\nlocal_batch_size = 4\n"
                              "[parallelism]\ntensor_parallel_degree = 8");
    static const char *const limits[] = {"--tp 1 --pp 1", "--tp 1 --pp 2 --zero 3"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(json_object) sweep =
            shell_json("stepsim sweep job.toml --gpus 16 %s --top 1 --format json", limits[i]);
        scratch_write("line", json_text(sweep, "/launch_sets"));
        g_autoptr(json_object) run =
            shell_json("stepsim run job.toml --launch line --gpus 16 --format json");
        expect_near(json_number(run, "/step_us"), json_number(sweep, "/results/0/step_us"), 0);
    }
}
