#include "launch/megatron/megatron.h"
#include "support/expect.h"
#include "support/program.h"

#define SHAPE                                                                                      \
    "--num-layers 8 --hidden-size 1024 --num-attention-heads 16 --vocab-size 32000 --seq-length "  \
    "1024 --max-position-embeddings 2048 --micro-batch-size 2 "
#define BASE SHAPE "--bf16 "
#define EXPERTS "--num-experts 8 --moe-grouped-gemm --moe-permute-fusion "
#define RUN "stepsim run --launch job --gpus 16 --format json"
#define COMPARE "stepsim compare log --format json"

static json_object *run_flags(const char *flags)
{
    g_autofree char *line = g_strconcat(BASE, flags, "\n", NULL);
    scratch_write("job", line);
    return shell_json(RUN " --cluster gb200-nvl72");
}

static const char *not_modelled(json_object *run)
{
    return json_object_to_json_string(json_at(run, "/not_modelled"));
}

/* Each is flags, and then keys under /settings with their values. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma): a line of flags is long.
static const char *const cases[][9] = {
    {"", "zero", "0", "global_batch", "32", "overlap", "wg", "model_keys/positions", "2048"},
    {"--tensor-model-parallel-size 4", "sequence_parallel", "false", "model_keys/vocab", "32256",
     "model_keys/ffn_hidden", "4096", "model_keys/biases", "true"},
    {"--swiglu --num-query-groups 2", "model_keys/ffn_hidden", "2688", "model_keys/kv_heads", "16"},
    {"--step-batch-size-schedule '0:32 1B:96'", "global_batch", "96"},
    {"--fp8-format hybrid --fp8-recipe mxfp8 --fp8-param-gather", "precision", "mxfp8",
     "fp8_param_gather", "true"},
    {"--use-megatron-fsdp", "zero", "3", "gradients", "16-bit"},
    {"--use-distributed-optimizer --data-parallel-sharding-strategy optim_grads "
     "--num-distributed-optimizer-instances 4",
     "zero", "1", "shard_group", "4"},
    {"--recompute-granularity full --recompute-method block --recompute-num-layers 3",
     "recompute_layers", "3"},
    {EXPERTS "--moe-layer-recompute --recompute-activations", "recompute_modules", "core_attn,moe",
     "ep_comm", "allgather", "model_keys/top_k", "2"},
    {EXPERTS "--moe-layer-freq 2", "model_keys/layer_pattern", "A*/(ED)*"},
    {EXPERTS "--moe-layer-freq '[0] * 3 + [1] * 5'", "model_keys/dense_layers", "3"},
    {"--window-size 127,0 --window-attn-skip-freq 4", "model_keys/window", "128",
     "model_keys/layer_pattern", "(WWWA)*/D*"},
    {"--hybrid-override-pattern 'M-M*M-M*'", "model_keys/layer_pattern", "(M-MA)*/(-D--)*",
     "model_keys/mamba_heads", "32"},
    {"--pipeline-model-parallel-size 4 --decoder-first-pipeline-num-layers 1 "
     "--decoder-last-pipeline-num-layers 1",
     "layer_split", "1,3,3,1"},
    {"--global-batch-size 32 --pipeline-model-parallel-size 2 --pipeline-model-parallel-layout "
     "'Et|(t*3|)*2tL'",
     "vpp", "2", "layer_split", "1,3,3,1", "overlap", "wg,pp"},
    {"--global-batch-size 32 --num-layers 6 --pipeline-model-parallel-size 2 "
     "--num-layers-per-virtual-pipeline-stage 2 --account-for-embedding-in-pipeline-split "
     "--account-for-loss-in-pipeline-split",
     "layer_split", "1,2,2,1"},
    {"--transformer-impl local --use-flash-attn", "attention", "unfused"},
    {"--deepspeed --zero-stage 2 --checkpoint-activations --use-flash-attn", "stack",
     "megatron-legacy", "attention", "flash", "zero", "2", "recompute", "full"},
};
// NOLINTEND(bugprone-suspicious-missing-comma)

Test(megatron_launch, flags_and_their_defaults_give_the_settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) run = run_flags(cases[i][0]);
        for (size_t j = 1; j < G_N_ELEMENTS(cases[i]) && cases[i][j]; j += 2)
            expect_text_at(cases[i][0], json_text(run, "/settings/%s", cases[i][j]),
                           cases[i][j + 1]);
        expect_text_at(cases[i][0], not_modelled(run), "[ ]");
    }
}

Test(megatron_launch, what_is_not_simulated_is_named)
{
    g_autoptr(json_object) run =
        run_flags("--num-experts 8 --moe-shared-expert-overlap --no-rope-fusion --optimizer sgd "
                  "--wandb-project secret --our-own secret");
    static const char *const names[] = {"--moe-grouped-gemm off", "--moe-permute-fusion off",
                                        "--moe-shared-expert-overlap", "--no-rope-fusion",
                                        "--optimizer"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect_contains(not_modelled(run), names[i]);
    expect_equal(json_length(run, "/not_modelled"), G_N_ELEMENTS(names));
    expect_contains(json_notes(run), "ignored: --our-own");
    expect_lacks(json_object_to_json_string(run), "secret");
    scratch_write("job", SHAPE);
    g_autoptr(json_object) wide = shell_json(RUN);
    expect_contains(not_modelled(wide), "fp32");
}

Test(megatron_launch, a_bad_value_is_refused_at_its_flag)
{
    static const char *const faults[][2] = {
        {EXPERTS "--moe-layer-freq '[0]*3'", "job:1: --moe-layer-freq: cannot use"},
        {EXPERTS "--moe-layer-freq '(([1]*9999)*9999)*9999'", "each of the 8 layers"},
        {"--hybrid-layer-pattern MX", "each M, G"},
        {"--pipeline-model-parallel-size 2 --pipeline-model-parallel-layout 'Et|t|t*6L'",
         "3 chunks"},
        {"--pipeline-model-parallel-size 4 --decoder-first-pipeline-num-layers 1",
         "leaves 7 layers"},
        {"--cp-comm-type ulysses", "--cp-comm-type: cannot use"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *line = g_strconcat(BASE, faults[i][0], NULL);
        scratch_write("job", line);
        expect_refusal(1, faults[i][1], RUN);
    }
}

Test(megatron_launch, a_tests_yaml_is_its_command)
{
    g_autoptr(json_object) command =
        run_flags("--recompute-granularity selective --recompute-modules mlp layernorm");
    g_autoptr(json_object) yaml = shell_json(
        "{ echo MODEL_ARGS:; echo '" SHAPE "' | xargs printf '  %%s: %%s\\n'; "
        "printf '  %%s\\n' '--bf16: true' '--swiglu: false' '--save: ${HERE}' "
        "'--recompute-granularity: selective' "
        "'--recompute-modules: \"[mlp layernorm]\"'; } >job && " RUN " --cluster gb200-nvl72");
    expect_text(json_text(yaml, "/settings/recompute_modules"), "layernorm,mlp");
    expect_near(json_number(yaml, "/step_us"), json_number(command, "/step_us"), 0);
}

/* Alone, where it has no model to apply to, and beside one. */
Test(megatron_launch, each_of_its_flags_is_known)
{
    g_autofree char *path = shared_path("reference/megatron-flags.txt");
    g_autofree char *text = read_text(path);
    g_auto(GStrv) lines = g_strsplit(text, "\n--", -1);
    expect(g_strv_length(lines) > 800);
    g_autoptr(Notes) notes = notes_new();
    for (size_t i = 2; lines[i / 2]; i++) {
        g_autoptr(Settings) flags = settings_new("job", SYNTAX_FLAGS);
        g_autoptr(StatedJob) job = stated_job_new("job");
        settings_put(flags, "micro_batch_size", "1", 1);
        settings_put(flags, "num_layers", i % 2 ? "2" : NULL, 1);
        settings_put(flags, "hidden_size", i % 2 ? "64" : NULL, 1);
        settings_put(flags, g_strdelimit(g_strstrip(lines[i / 2]), "-", '_'), "1", 1);
        Translation from = {flags, job, notes};
        megatron_describe(&from);
        g_clear_error(&from.error);
    }
    g_autofree char *all = notes_text(notes);
    expect_text(all, "");
}

static void write_log(const char *const (*arguments)[2], const char *rest)
{
    g_autoptr(GString) log =
        g_string_new("------------------------ arguments ------------------------\n");
    static const char *const shape[][2] = {
        {"num_layers", "8"},           {"hidden_size", "1024"},
        {"num_attention_heads", "16"}, {"padded_vocab_size", "32000"},
        {"seq_length", "1024"},        {"max_position_embeddings", "2048"},
        {"micro_batch_size", "2"},     {"bf16", "True"},
        {"world_size", "16"}};
    for (size_t i = 0; i < G_N_ELEMENTS(shape); i++)
        g_string_append_printf(log, "  %s ........ %s\n", shape[i][0], shape[i][1]);
    for (; (*arguments)[0]; arguments++)
        g_string_append_printf(log, "  %s ........ %s\n", (*arguments)[0], (*arguments)[1]);
    g_string_append_printf(log, "-------------------- end of arguments ---------------------\n%s",
                           rest);
    scratch_write("log", log->str);
}

Test(megatron_launch, a_dump_gives_the_step_and_the_memory_of_its_flags)
{
    static const char *const dump[][2] = {{"accumulate_allreduce_grads_in_fp32", "True"},
                                          {"add_bias_linear", "False"},
                                          {"apply_rope_fusion", "False"},
                                          {"attention_backend", "AttnBackend.auto"},
                                          {"cp_comm_type", "['p2p']"},
                                          {"cuda_graph_impl", "none"},
                                          {"cuda_graph_modules", "[]"},
                                          {"data_parallel_sharding_strategy", "optim_grads_params"},
                                          {"ddp_bucket_size", "None"},
                                          {"distributed_backend", "nccl"},
                                          {"empty_unused_memory_level", "0"},
                                          {"exp_avg_dtype", "torch.float32"},
                                          {"fp8", "None"},
                                          {"fp8_recipe", "delayed"},
                                          {"hybrid_attention_ratio", "0.0"},
                                          {"kv_lora_rank", "32"},
                                          {"main_params_dtype", "torch.float32"},
                                          {"moe_layer_freq", "[0, 1, 1, 0, 1, 1, 1, 1]"},
                                          {"moe_grouped_gemm", "True"},
                                          {"moe_permute_fusion", "True"},
                                          {"num_experts", "8"},
                                          {"num_query_groups", "1"},
                                          {"optimizer", "adam"},
                                          {"optimizer_offload_fraction", "1.0"},
                                          {"outer_dp_sharding_strategy", "no_shard"},
                                          {"overlap_p2p_comm", "False"},
                                          {"recompute_granularity", "selective"},
                                          {"recompute_modules", "['mlp', 'moe_act']"},
                                          {"tp_comm_bulk_dgrad", "True"},
                                          {"transformer_impl", "transformer_engine"},
                                          {"window_size", "(255, 0)"},
                                          {NULL}};
    write_log(dump, "");
    g_autoptr(json_object) log = shell_json(COMPARE " --cluster gb200-nvl72");
    g_autoptr(json_object) run =
        run_flags(EXPERTS "--disable-bias-linear --moe-layer-freq '[0,1,1,0]+[1]*4' --window-size "
                          "255,0 --recompute-activations --recompute-modules mlp moe_act");
    expect_near(json_number(log, "/step/predicted_us"), json_number(run, "/step_us"), 1e-3);
    expect_near(json_number(log, "/step/peak_memory_bytes"), json_number(run, "/peak_memory_bytes"),
                1);
    expect_text(not_modelled(log), "[ ]");
}

#define ARGONNE(number, ms, seq)                                                                   \
    " iteration= " #number "/ 9 | consumed_samples= 1 | elapsed_time_per_iteration_ms=" #ms        \
    " | global_batch_size= 64 | actual_seqlen= " #seq " |\n"
#define SECONDS(number, s)                                                                         \
    " iteration " #number "/ 9 | consumed samples: 1 | elapsed time per iteration (s): " #s        \
    " | global batch size: 64 |\n"

Test(megatron_launch, megatron_deepspeeds_logs_are_read)
{
    static const char *const dump[][2] = {{"deepspeed", "True"},
                                          {"num_experts", "[4]"},
                                          {"expert_interval", "2"},
                                          {"topk", "1"},
                                          {"moe_expert_parallel_size", "2"},
                                          {"zero_stage", "1.0"},
                                          {NULL}};
    write_log(dump,
              "[INFO] [config.py:1:print]   zero_optimization_stage ...... 2\n" ARGONNE(1, 900, 256)
                  ARGONNE(2, 100, 256) ARGONNE(3, 200, 512) ARGONNE(4, 220, 512));
    g_autoptr(json_object) log = shell_json(COMPARE);
    expect_near(json_number(log, "/step/measured_us"), 210e3, 1e-6);
    expect_equal(json_number(log, "/settings/seq"), 512);
    expect_equal(json_number(log, "/settings/zero"), 2);
    expect_equal(json_number(log, "/settings/ep"), 2);
    expect_equal(json_number(log, "/settings/model_keys/experts"), 4);
    expect_text(json_text(log, "/settings/model_keys/layer_pattern"), "A*/(DE)*");
    write_log(dump, SECONDS(1, 9.0) SECONDS(2, 2.5) SECONDS(3, 2.5));
    g_autoptr(json_object) seconds = shell_json(COMPARE);
    expect_near(json_number(seconds, "/step/measured_us"), 2.5e6, 1e-6);
    expect_equal(json_number(seconds, "/settings/zero"), 1);
}

Test(megatron_launch, real_logs_of_megatron_deepspeed_give_their_medians, .init = require_shared)
{
    static const struct {
        const char *year;
        double step_us;
    } logs[] = {{"2021", 137.1e6}, {"2022", 0.584e6}};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(json_object) log = shell_json(
            "stepsim compare $SHARED/corpus/newer-logs/megatron-deepspeed-%s* --format json",
            logs[i].year);
        expect_near(json_number(log, "/step/measured_us"), logs[i].step_us, 0.02 * logs[i].step_us);
        expect_text(not_modelled(log), "[ ]");
    }
}

Test(megatron_launch, a_test_takes_values_from_its_environment)
{
    scratch_write("job", "ENV_VARS:\n  NCCL_ALGO: Ring\n  MBS: 2\nMODEL_ARGS:\n  --num-layers: 8\n"
                         "  --hidden-size: 1024\n  --num-attention-heads: 16\n  --seq-length: 512\n"
                         "  --micro-batch-size: ${MBS}\n  --tensor-model-parallel-size: ${TP:-4}\n"
                         "  --tensor-parallel-num-weight-shards: 4\n  --bf16: true\n");
    g_autoptr(json_object) run = shell_json(RUN " --vocab 1024");
    expect_equal(json_number(run, "/settings/micro_batch"), 2);
    expect_equal(json_number(run, "/settings/tp"), 4);
    expect_text(json_text(run, "/settings/algo"), "Ring");
    expect_equal(json_length(run, "/not_modelled"), 0);
}

Test(megatron_launch, experts_that_stay_on_their_rank_read_back_on_a_rack)
{
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep --model gpt-oss-20b --cluster gb200-nvl72 --gpus 32 --seq 4096 "
                   "--global-batch 32 --ep 1 --tp 1 --pp 1 --cp 1 --top 1 --format json");
    scratch_write("job", json_text(sweep, "/results/0/megatron_arguments"));
    g_autoptr(json_object) run =
        shell_json("stepsim run job --gpus 32 --cluster gb200-nvl72 --format json");
    expect_near(json_number(run, "/step_us"), json_number(sweep, "/results/0/step_us"), 0);
}

Test(megatron_launch, what_its_arguments_cannot_say_is_noted)
{
    g_autofree char *said = shell_output(
        "stepsim sweep --model llama3.2-1b --gpus 8 --seq 4096 --global-batch 32 --tp 1 "
        "--cp 1 --pp 2 --vpp 1 --overlap dp,pp --doc-length 512 --algo ring --emit megatron 2>&1");
    expect_contains(said, "no argument holds --doc-length");
    expect_contains(said, "export NCCL_ALGO");
    expect_contains(said, "no switch for the wg overlap");
    expect_contains(said, "overlaps sends only with several chunks");
}

Test(megatron_launch, the_environment_and_the_program_count)
{
    scratch_write("job", "export NCCL_NVLS_ENABLE=0 NCCL_IB_DISABLE=1 NCCL_P2P_DISABLE=0\n"
                         "export NCCL_MAX_NCHANNELS=2 NVTE_FUSED_ATTN=0 NCCL_DEBUG=INFO\n"
                         "python tools/pretrain_bert.py " BASE "\n");
    g_autoptr(json_object) run = shell_json(RUN);
    expect_text(json_text(run, "/settings/algo"), "^NVLS,NVLSTree");
    expect_text(not_modelled(run), "[ \"NCCL_IB_DISABLE\", \"NCCL_MAX_NCHANNELS\", "
                                   "\"pretrain_bert.py (timed as pretrain_gpt.py)\" ]");
}
