#include <string.h>

#include "support/expect.h"
#include "support/program.h"

#define SEEDS "$ROOT/tests/fuzz/seeds/launch/"
#define STEPSIM "HF_HUB_CACHE=none stepsim "
#define SMALL "--model llama3.2-1b --seq 512 --gpus 8 "
#define FACTORY "model_name_or_path: llama3.2-1b\nfinetuning_type: full\nbf16: true\n"
#define AXOLOTL "base_model: llama3.2-1b\n"

/* `wanted` is "key=value ...", of `settings`; a + stands before a name in `not_modelled`. */
static void expect_job(const char *arguments, const char *wanted)
{
    json_object *run = shell_json(STEPSIM "run %s --format json", arguments);
    g_auto(GStrv) pairs = g_strsplit(wanted, " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (**pair == '+') {
            expect_contains(json_text(run, "/not_modelled"), *pair + 1);
            continue;
        }
        g_autofree char *key = g_strndup(*pair, strcspn(*pair, "="));
        g_autofree char *found = g_strdup_printf("%s=%s", key, json_text(run, "/settings/%s", key));
        expect_text_at(arguments, found, *pair);
    }
    if (!strchr(wanted, '+'))
        expect_equal_at(arguments, (int64_t)json_length(run, "/not_modelled"), 0);
    json_object_put(run);
}

static void expect_file(const char *text, const char *flags, const char *wanted)
{
    scratch_write("job", text);
    g_autofree char *arguments = g_strconcat("--launch job ", flags, NULL);
    expect_job(arguments, wanted);
}

Test(hugging_face, each_trainer_has_its_own_defaults)
{
    expect_job("--launch " SEEDS "llama-factory.yaml --gpus 2",
               "stack=transformers zero=0 micro_batch=8 global_batch=16 seq=2048 recompute=full "
               "lora_rank=8 lora_targets=all");
    expect_file(AXOLOTL, "--gpus 2",
                "micro_batch=1 global_batch=2 seq=512 recompute=none "
                "lora_rank=0 precision=bf16 optimizer=pure-bf16");
    expect_job("--launch " SEEDS "trl.yaml --gpus 2",
               "global_batch=16 seq=512 recompute=none lora_rank=0 attention=unfused +fp32");
}

Test(hugging_face, adapters_optimizers_and_kernels_are_mapped)
{
    expect_job("--launch " SEEDS "axolotl.yaml --gpus 4",
               "global_batch=24 lora_rank=32 lora_targets=attention base_weights=nf4 "
               "optimizer=adam-8bit loss_chunks=16");
    expect_file(AXOLOTL "adapter: lora\nlora_r: 4\nlora_target_modules: [q_proj, v_proj]\n"
                        "optimizer: adafactor\ntorch_compile: true\n",
                "--gpus 1", "lora_targets=qkv stack=torch-compile +lora_target_modules +optimizer");
    expect_file(FACTORY "pure_bf16: true\nflash_attn: disabled\nuse_galore: true\n", "--gpus 1",
                "optimizer=pure-bf16 attention=unfused freeze_vision=true +use_galore");
}

Test(hugging_face, fsdp_is_read_in_each_spelling)
{
    expect_job("--launch " SEEDS "trl.yaml --launch " SEEDS "accelerate.yaml",
               "gpus=16 global_batch=128 zero=3 shard_group=8 recompute=full accumulate=unsharded");
    expect_file(AXOLOTL "fsdp_version: 2\nfsdp_config: {reshard_after_forward: false}\n",
                "--gpus 4", "zero=2 optimizer=adam");
    expect_file(AXOLOTL "fsdp: [full_shard, offload]\ndp_shard_size: 2\ndp_replicate_size: 3\n", "",
                "gpus=6 zero=3 shard_group=2 offload=optimizer,weights");
    expect_file(
        "distributed_type: FSDP\nmixed_precision: fp16\nfsdp_config: {fsdp_sharding_strategy: 2}\n",
        SMALL "--global-batch 8", "zero=2 precision=fp16");
}

Test(hugging_face, three_files_make_one_job_in_any_order)
{
    scratch_write("a", "distributed_type: DEEPSPEED\nnum_processes: 4\n"
                       "deepspeed_config: {deepspeed_config_file: elsewhere.json}\n");
    scratch_write("t", FACTORY "per_device_train_batch_size: 2\ngradient_accumulation_steps: 3\n");
    scratch_write("d", "{\"train_batch_size\": \"auto\", \"zero_optimization\": {\"stage\": 2},"
                       "\"stepsim\": {\"recompute\": \"none\"}}");
    const char *wanted = "gpus=4 zero=2 micro_batch=2 global_batch=24 recompute=full overlap=none";
    expect_job("--launch a --launch t --launch d", wanted);
    expect_job("--launch d --launch t --launch a", wanted);
    expect_refusal(1, "--zero", STEPSIM "run --launch a --launch t");
}

Test(hugging_face, a_named_file_is_read_or_asked_for)
{
    scratch_write("job", FACTORY "deepspeed: configs/z3.json\n");
    expect_refusal(1, "--zero", STEPSIM "run --launch job --gpus 2");
    expect_job("--launch job --gpus 2 --zero 2", "zero=2 grad_reduce=16-bit");
    scratch_write("z3.json", "{\"zero_optimization\": {\"stage\": 3}}");
    expect_job("--launch job --gpus 2", "zero=3");
    expect_file(AXOLOTL "deepspeed: {zero_optimization: {stage: 1}}\n", "--gpus 2",
                "zero=1 optimizer=adam");
}

Test(hugging_face, other_kinds_of_job_are_refused)
{
    const char *const files[] = {FACTORY "stage: dpo\n", AXOLOTL "rl: grpo\n",
                                 "model_name_or_path: a\nmax_length: 8\nnum_generations: 8\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        scratch_write("job", files[i]);
        expect_refusal(1, "another kind of job", STEPSIM "run --launch job --gpus 2");
    }
}

Test(hugging_face, llama_factory_has_a_megatron_mode)
{
    expect_file(FACTORY "pipeline_model_parallel_size: 2\nuse_distributed_optimizer: true\n"
                        "per_device_train_batch_size: 1\ngradient_accumulation_steps: 4\n",
                "--gpus 8",
                "stack=megatron-core pp=2 zero=1 global_batch=16 seq=2048 recompute=none");
}

Test(hugging_face, only_a_known_copy_of_a_model_is_its_preset)
{
    g_autofree char *copy = shell_output(STEPSIM "show unsloth/Qwen3-8B-unsloth-bnb-4bit");
    expect_contains(copy, "name = qwen3-8b ");
    expect_refusal(1, "hf download", STEPSIM "show somebody/Qwen3-8B");
    expect_refusal(1, "hf download", STEPSIM "show unsloth/DeepSeek-R1-Distill-Llama-8B");
}

Test(deepspeed, two_batch_sizes_fix_the_third)
{
    const char *const cases[][2] = {
        {"\"train_batch_size\": 64", "micro_batch=8 global_batch=64"},
        {"\"train_batch_size\": 64, \"gradient_accumulation_steps\": 4", "micro_batch=2"},
        {"\"train_micro_batch_size_per_gpu\": 3", "global_batch=24"},
        {"\"train_micro_batch_size_per_gpu\": 3, \"gradient_accumulation_steps\": 2",
         "global_batch=48"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("{\"bf16\": {\"enabled\": true}, %s}", cases[i][0]);
        expect_file(text, SMALL, cases[i][1]);
    }
    scratch_write("job", "{\"train_batch_size\": 10, \"train_micro_batch_size_per_gpu\": 2,\n"
                         "\"gradient_accumulation_steps\": 2}");
    expect_refusal(1, "job:1: train_batch_size: 10 does not fit",
                   STEPSIM "run --launch job " SMALL);
}

Test(deepspeed, sharding_is_mapped_or_named)
{
    expect_job("--launch " SEEDS "deepspeed.json", "gpus=8 global_batch=64 zero=3 shard_group=4 "
                                                   "offload=optimizer recompute=full overlap=dp");
    expect_file("{\"zero_optimization\": {\"stage\": 3, \"zero_hpz_partition_size\": 4,"
                "\"offload_param\": {\"device\": \"nvme\"}}}",
                SMALL "--global-batch 8",
                "offload=optimizer,weights +hpz +offload_param.device +fp32");
}

Test(deepspeed, it_leaves_megatron_its_stack)
{
    scratch_write("d", "{\"zero_optimization\": {\"stage\": 1}}");
    scratch_write("m", "--num-layers 4 --hidden-size 512 --num-attention-heads 8 --seq-length 512 "
                       "--max-position-embeddings 512 --micro-batch-size 1 --global-batch-size 8 "
                       "--vocab-size 1024 --bf16\n");
    json_object *run = shell_json("stepsim run --launch d --launch m --gpus 4 --format json");
    expect_contains(json_text(run, "/settings/stack"), "megatron");
    expect_equal(json_number(run, "/settings/zero"), 1);
    json_object_put(run);
}

Test(deepspeed, what_a_sweep_emits_reads_back_to_its_step)
{
    const char *const extras[] = {"",
                                  "--zero 0",
                                  "--zero 1 --precision fp16",
                                  "--zero 2 --gradients 16-bit",
                                  "--lora-rank 8 --base-weights nf4",
                                  "--zero 3 --offload weights,activations",
                                  "--tp 2 --optimizer muon",
                                  "--zero 3 --shard-group 4 --overlap none",
                                  "--stack torch-compile --doc-length 300"};
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        const char *model = g_rand_boolean(random) ? "llama3.2-1b" : "qwen3-0.6b";
        int gpus = 8 << g_rand_int_range(random, 0, 2);
        g_autofree char *job = g_strdup_printf("--model %s --gpus %d --seq %d", model, gpus,
                                               2048 << g_rand_int_range(random, 0, 6));
        g_free(
            shell_output("stepsim sweep %s --global-batch 32 %s --emit deepspeed --save s.ini >d",
                         job, extras[i]));
        json_object *sweep = shell_json("stepsim sweep s.ini --top 1 --format json");
        json_object *run =
            shell_json("stepsim run --launch - %s --format json <d", i % 2 ? job : "");
        expect_near_at(extras[i], json_number(run, "/step_us"),
                       json_number(sweep, "/results/0/step_us"), 0);
        json_object_put(sweep);
        json_object_put(run);
    }
}

Test(hugging_face, a_script_names_the_files_and_overrides_them)
{
    scratch_write("f.yaml", FACTORY "per_device_train_batch_size: 4\n");
    scratch_write("x.yaml", AXOLOTL);
    scratch_write("t.yaml", "model_name_or_path: llama3.2-1b\nmax_length: 256\nbf16: true\n");
    scratch_write("a.yaml", "distributed_type: FSDP\nnum_processes: 8\n");
    scratch_write("z.json", "{\"zero_optimization\": {\"stage\": 2}}");
    const char *const scripts[][3] = {
        {"llamafactory-cli train f.yaml cutoff_len=128 deepspeed=z.json", "--gpus 2",
         "seq=128 global_batch=8 zero=2"},
        {"torchrun --nproc_per_node 2 src/train.py f.yaml", "", "global_batch=8 recompute=full"},
        {"axolotl train x.yaml --micro-batch-size 3", "--gpus 2", "global_batch=6 seq=512"},
        {"accelerate launch --config_file a.yaml -m axolotl.cli.train x.yaml", "", "gpus=8 zero=3"},
        {"accelerate launch --config_file a.yaml --num_processes 4 sft.py --config t.yaml "
         "--max_length 64",
         "", "gpus=4 zero=3 seq=64 global_batch=32"},
        {"deepspeed --num_gpus 4 run_clm.py --deepspeed z.json --model_name_or_path llama3.2-1b "
         "--bf16 --block_size 128 --per_device_train_batch_size 2 --gradient_checkpointing True",
         "", "zero=2 global_batch=8 recompute=full"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        expect_file(scripts[i][0], scripts[i][1], scripts[i][2]);
    const char *const refused[][2] = {
        {"llamafactory-cli train lost.yaml", "YAML was not found"},
        {"accelerate launch --config_file lost.yaml sft.py --config t.yaml", "--zero"},
        {"trl dpo --config t.yaml", "another kind of job"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        scratch_write("job", refused[i][0]);
        expect_refusal(1, refused[i][1], STEPSIM "run --launch job --gpus 2");
    }
}

Test(hugging_face, a_sweep_advises_in_the_files_own_keys)
{
    scratch_write("job",
                  FACTORY "per_device_train_batch_size: 1\ngradient_accumulation_steps: 4\n");
    scratch_write(
        "ds",
        "{\"train_micro_batch_size_per_gpu\": \"auto\", \"zero_optimization\": {\"stage\": 3}}");
    g_autoptr(json_object) sweep =
        shell_json(STEPSIM "sweep job --launch ds --gpus 8 --micro-batch 2 --zero 2 --format json");
    expect_text(json_text(sweep, "/launch_sets"),
                "per_device_train_batch_size=2 disable_gradient_checkpointing=true "
                "zero_optimization.stage=2 gradient_accumulation_steps=2 "
                "zero_optimization.overlap_comm=true");
    expect_lacks(json_text(sweep, "/results"), "selective");
    g_autoptr(json_object) alone = shell_json(STEPSIM "sweep job --gpus 8 --zero 2 --format json");
    expect_contains(json_notes(alone), "needs zero = 2, for which these files have no key");
}

Test(hugging_face, a_sweep_keeps_the_splits_that_the_file_has)
{
    scratch_write("job",
                  AXOLOTL "tensor_parallel_size: 2\ncontext_parallel_size: 2\ndp_shard_size: 2\n"
                          "sequence_len: 4096\nfsdp_config: {reshard_after_forward: true}\n");
    g_autoptr(json_object) sweep = shell_json(STEPSIM "sweep job --format json");
    expect(json_number(sweep, "/results/0/tp") * json_number(sweep, "/results/0/cp") >= 4);
    expect(json_number(sweep, "/results/0/step_us") <= json_number(sweep, "/baseline/step_us"));
}

Test(hugging_face, the_file_of_fsdp_config_is_read)
{
    const char *script =
        "python train.py --model_name_or_path llama3.2-1b --bf16 True --max_length 512 "
        "--fsdp 'shard_grad_op auto_wrap' --fsdp_config fsdp.json\n";
    expect_file(script, "--gpus 8", "zero=2 recompute=none +--fsdp-config");
    scratch_write("fsdp.json", "{\"activation_checkpointing\": true, \"use_orig_params\": true}");
    expect_file(script, "--gpus 8", "zero=2 recompute=full");
}

#define TRAINER_FLAGS                                                                              \
    " --model_name_or_path llama3.2-1b --per_device_train_batch_size 2 --max_length 512 --bf16 "
#define TORCHRUN "torchrun --nproc_per_node 4 "

Test(hugging_face, adapters_without_a_switch_are_not_dropped)
{
    expect_file(TORCHRUN "train_lora.py" TRAINER_FLAGS "--lora_r 8 --q_lora True", "",
                "lora_rank=8 base_weights=nf4 +lora-target-modules");
    expect_file(TORCHRUN "train_lora.py" TRAINER_FLAGS "--lora_r 8 --use_lora False", "",
                "lora_rank=0");
    expect_file(TORCHRUN "sft.py" TRAINER_FLAGS "--lora_r 8", "", "lora_rank=0");
    g_autoptr(json_object) run = shell_json(STEPSIM "run job --format json");
    expect_contains(json_notes(run), "if your script trains adapters, add --lora-rank");
}

Test(hugging_face, a_flag_may_hold_json)
{
    expect_file(TORCHRUN "t.py" TRAINER_FLAGS
                         "--deepspeed '{\"zero_optimization\": {\"stage\": 2}}'",
                "", "zero=2");
    expect_file(TORCHRUN "t.py" TRAINER_FLAGS "--fsdp full_shard --fsdp_config "
                         "'{\"activation_checkpointing\": true, \"cpu_offload\": true}'",
                "", "zero=3 recompute=full offload=optimizer,weights");
    scratch_write("job", TORCHRUN "t.py" TRAINER_FLAGS "--deepspeed '{\"zero'");
    expect_refusal(1, "job:1:", STEPSIM "run job");
}

Test(hugging_face, the_sharding_strategy_outranks_its_newer_key)
{
    expect_file("distributed_type: FSDP\nmixed_precision: bf16\nfsdp_config: "
                "{fsdp_sharding_strategy: SHARD_GRAD_OP, fsdp_reshard_after_forward: FULL_SHARD}\n",
                SMALL "--global-batch 8", "zero=2");
}

Test(hugging_face, a_flag_like_megatrons_leaves_the_job_the_trainers)
{
    expect_file(TORCHRUN "t.py" TRAINER_FLAGS "--num_layers 2", "",
                "stack=transformers global_batch=8");
}

Test(hugging_face, a_trainers_command_takes_the_gpus_that_it_sees)
{
    scratch_write("sft.yaml", FACTORY);
    expect_file("CUDA_VISIBLE_DEVICES=4,5,6 llamafactory-cli train sft.yaml", "", "gpus=3");
    expect_file("NNODES=2 CUDA_VISIBLE_DEVICES=0,1 llamafactory-cli train sft.yaml", "",
                "gpus=4 nodes=2");
}

Test(hugging_face, batches_that_the_trainer_would_refuse_get_a_note)
{
    scratch_write("t", FACTORY "per_device_train_batch_size: 2\n");
    for (int micro_batch = 2; micro_batch <= 3; micro_batch++) {
        g_autoptr(json_object) run =
            shell_json("echo '{\"train_micro_batch_size_per_gpu\": %d}' | " STEPSIM
                       "run --launch t --launch - --gpus 2 --format json",
                       micro_batch);
        expect_contains_at("notes", json_notes(run), "differ on the micro-batch", micro_batch == 3);
    }
}
