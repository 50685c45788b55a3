/* axolotl's YAML, and the command that names it. */
#include <string.h>

#include "launch/format.h"
#include "launch/hugging_face/fsdp.h"
#include "launch/hugging_face/shared_keys.h"
#include "launch/hugging_face/trainer.h"

static const char *const costly[] = {"liger_*",
                                     "lora_*_kernel",
                                     "unsloth_*",
                                     "gptq",
                                     "peft_use_dora",
                                     "peft_layers_to_transform",
                                     "lora_target_parameters",
                                     "unfrozen_parameters",
                                     "relora*",
                                     "lisa_n_layers",
                                     "tiled_mlp",
                                     "qat.*",
                                     "kd_trainer",
                                     "s2_attention",
                                     "sage_attention",
                                     "flash_attn_fuse_*",
                                     "flash_attn_rms_norm",
                                     "flash_attn_cross_entropy",
                                     "spectrum_top_fraction",
                                     "use_kernels",
                                     "expert_parallel_size",
                                     "fp8_enable_fsdp_float8_all_gather",
                                     "overrides_of_model_config.*",
                                     "model_config.*",
                                     "model_quantization_config",
                                     "quantize_moe_experts",
                                     NULL};

static const char *const harmless[] = {"base_model_*",
                                       "model_type",
                                       "processor_type",
                                       "*datasets*",
                                       "pretraining_dataset*",
                                       "special_tokens*",
                                       "tokens",
                                       "train_on_*",
                                       "pad_to_sequence_len",
                                       "sample_packing_*",
                                       "strict",
                                       "loss_watchdog_*",
                                       "cosine_*",
                                       "gc_steps",
                                       "*_mistral_common",
                                       "skip_prepare_dataset",
                                       "auto_resume_from_checkpoints",
                                       "shuffle_*",
                                       "is_*_derived_model",
                                       "heads_k_stride",
                                       "ring_attn_func",
                                       "embeddings_skip_upcast",
                                       "peft_use_rslora",
                                       "image_*",
                                       "launcher",
                                       "default_system_message",
                                       "excess_length_strategy",
                                       "flex_attn_compile_kwargs*",
                                       NULL};

static const Dialect dialect = {
    .model = "base_model",
    .micro_batch = "micro_batch_size",
    .usual_micro_batch = "1",
    .seq = "sequence_len",
    .usual_seq = "512",
    .packing = "sample_packing|pad_to_sequence_len",
    .optimizer = "optimizer",
    .costly = costly,
    .harmless = harmless,
};

static bool recognises(const Settings *settings)
{
    if (settings->syntax != SYNTAX_FLAGS)
        return settings_have(settings, "base_model");
    return (command_runs(settings, "axolotl.cli.train") || !command_runs(settings, ".")) &&
           command_runs(settings, "axolotl") && command_trains(settings);
}

static void describe_adapter(Translation *from)
{
    static const char *const adapters[] = {"lora", "qlora", NULL};
    bool is_4_bit = given_switch(from, "load_in_4bit", false);
    if (!given_on(from, "adapter"))
        return;
    given_choice(from, "adapter", adapters, 0);
    bool takes_all = given_switch(from, "lora_target_linear", false);
    spelling_of(from->settings, "lora_target_modules");
    uint64_t rank = given_count(from, "lora_r", 0);
    trainer_state_lora(from, rank, takes_all ? "" : "lora_target_modules",
                       takes_all ? "all" : "q_proj,v_proj");
    if (rank == 0)
        state_text(from, "lora-rank", STATED_UNKNOWN);
    if (is_4_bit || given_lists(from, "adapter", "qlora"))
        state_text(from, "base-weights", "nf4");
}

static void describe_kernels(Translation *from)
{
    const char *plugins = given_text(from, "plugins");
    bool is_cut =
        given_switch(from, "cut_cross_entropy", plugins && strstr(plugins, "CutCrossEntropy"));
    bool is_chunked = given_switch(from, "chunked_cross_entropy", false);
    if (given_switch(from, "liger_fused_linear_cross_entropy", false) || is_cut || is_chunked)
        trainer_state_fused_loss(from);
    if (given_switch(from, "liger_cross_entropy", false))
        state_switch(from, "in-place-loss", true);
    static const char *const fused[] = {"flash_attention", "sdp_attention", "xformers_attention",
                                        "flex_attention"};
    for (size_t i = 0; i < G_N_ELEMENTS(fused); i++)
        if (given_switch(from, fused[i], false))
            state_text(from, "attention", "flash");
    if (given_switch(from, "eager_attention", false))
        state_text(from, "attention", "unfused");
    if (given_lists(from, "gradient_checkpointing", "offload") ||
        given_lists(from, "gradient_checkpointing", "unsloth"))
        state_item(from, "offload", "activations", true);
    if (given_lists(from, "gradient_checkpointing", "offload_disk"))
        state_not_modelled(from, "gradient_checkpointing");
}

/* Its `bf16` is auto unless it is set, and `batch_size` is one rank's. */
static void put_defaults(Translation *from)
{
    Settings *settings = from->settings;
    if (!*spelling_of(settings, "bf16"))
        settings_put(settings, "bf16", "auto", 1);
    if (!*spelling_of(settings, "fsdp") && !*spelling_of(settings, "fsdp_config") &&
        settings_have(settings, "fsdp_config") && !settings_find(settings, "fsdp_config"))
        settings_put(settings, "fsdp", "true", 1);
    uint64_t passes = given_count(from, "batch_size", 0);
    if (passes > 0)
        state_count(from, STATED_MICRO_BATCHES,
                    MAX(passes / MAX(given_count(from, "micro_batch_size", 1), 1), 1));
}

static void describe(Translation *from)
{
    trainer_require_file(from, "base_model");
    if (given_on(from, "rl"))
        trainer_refuse_kind(from, given_text(from, "rl"));
    if (given_on(from, "reward_model") || given_on(from, "process_reward_model"))
        trainer_refuse_kind(from, "reward modelling");
    put_defaults(from);
    trainer_describe(from, &dialect);
    describe_adapter(from);
    describe_kernels(from);
    const MeshKeys mesh = {"tensor_parallel_size", "context_parallel_size|sequence_parallel_degree",
                           "dp_shard_size", "dp_replicate_size"};
    fsdp_describe_mesh(from, mesh, given_on(from, "sample_packing") ? "allgather" : "ring");
    if (given_on(from, "bfloat16") || given_on(from, "bf16"))
        trainer_state_16_bit_weights(from);
    if (given_switch(from, "fp8", false))
        state_mixed_precision(from, "fp8");
    trainer_sort_rest(from, &dialect);
}

static const Respelling respellings[] = {
    {"micro-batch", NULL, "micro_batch_size=*"},
    {"micro-batches", NULL, "gradient_accumulation_steps=*"},
    FSDP_RESPELLINGS(" gradient_checkpointing=false"),
    {"recompute", "full", "gradient_checkpointing=true"},
    {"recompute", "none", "gradient_checkpointing=false"},
    {"tp", NULL, "tensor_parallel_size=* dp_shard_size=null"},
    {"cp", NULL, "context_parallel_size=* dp_shard_size=null"},
    {0},
};

const LaunchFormat axolotl_format = {
    .name = "axolotl",
    .recognises = recognises,
    .add_named_files = trainer_add_named_files,
    .merge = merge_under_flags,
    .describe = describe,
    .respellings = respellings,
    .limits = &trainer_limits,
    .model_keys = "base_model",
};
