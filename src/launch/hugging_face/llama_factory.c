/* LLaMA-Factory's YAML, and its command. */
#include "launch/format.h"
#include "launch/hugging_face/shared_keys.h"
#include "launch/hugging_face/trainer.h"
#include "launch/hugging_face/trl.h"
#include "launch/megatron/megatron.h"

#define OWN_KEYS "stage|finetuning_type|cutoff_len|lora_target"
#define MEGATRON_KEYS                                                                              \
    "tensor_model_parallel_size|pipeline_model_parallel_size|expert_model_parallel_size|"          \
    "use_distributed_optimizer|recompute_granularity"

enum { USUAL_LORA_RANK = 8 };

static const char *const costly[] = {"use_galore",
                                     "use_apollo",
                                     "use_badam",
                                     "use_adam_mini",
                                     "use_unsloth",
                                     "use_llama_pro",
                                     "use_kt",
                                     "use_eaft_loss",
                                     "additional_target",
                                     "mixture_of_depths",
                                     "shift_attn",
                                     "upcast_*",
                                     "freeze_language_model",
                                     "freeze_multi_modal_projector",
                                     "predict_with_generate",
                                     "fp8_enable_fsdp_float8_all_gather",
                                     NULL};

static const char *const harmless[] = {"plot_loss",
                                       "train_on_prompt",
                                       "mask_history",
                                       "mix_strategy",
                                       "interleave_probs",
                                       "buffer_size",
                                       "rope_scaling",
                                       "resize_vocab",
                                       "image_*",
                                       "video_*",
                                       "audio_*",
                                       "enable_thinking",
                                       "default_system",
                                       "tool_format",
                                       "quantization_*",
                                       "double_quantization",
                                       "loraplus_*",
                                       "pissa_*",
                                       "create_new_adapter",
                                       "galore_*",
                                       "apollo_*",
                                       "badam_*",
                                       "freeze_*",
                                       "ray_*",
                                       "resources_per_worker*",
                                       "placement_strategy",
                                       "use_reentrant_gc",
                                       "moe_aux_loss_coef",
                                       "fp8_backend",
                                       "print_param_status",
                                       NULL};

static const Dialect dialect = {
    .model = "model_name_or_path",
    .micro_batch = "per_device_train_batch_size",
    .usual_micro_batch = "8",
    .seq = "cutoff_len",
    .usual_seq = "2048",
    .packing = "packing|neat_packing",
    .optimizer = "optim",
    .costly = costly,
    .harmless = harmless,
};

static bool recognises(const Settings *settings)
{
    if (command_runs(settings, "llamafactory") || command_runs(settings, "lmf"))
        return command_trains(settings);
    return settings_have(settings, "model_name_or_path") &&
           (settings_have_any(settings, OWN_KEYS) ||
            (settings->syntax != SYNTAX_FLAGS && !trl_is_marked(settings)));
}

static void describe_stage(Translation *from)
{
    const char *stage = given_text(from, "stage");
    if (stage && !given_lists(from, "stage", "sft") && !given_lists(from, "stage", "pt"))
        trainer_refuse_kind(from, stage);
    if (given_lists(from, "stage", "pt") && !*spelling_of(from->settings, "packing"))
        settings_put(from->settings, "packing", "true", 1);
    state_switch(from, "freeze-vision", given_switch(from, "freeze_vision_tower", true));
}

static void describe_tuning(Translation *from)
{
    static const char *const types[] = {"lora", "full", "freeze", "oft", NULL};
    enum { LORA, FULL };
    int type = given_choice(from, "finetuning_type", types, LORA);
    if (type > FULL)
        state_not_modelled(from, "finetuning_type");
    if (type != LORA)
        return;
    trainer_state_lora(from, given_count(from, "lora_rank", USUAL_LORA_RANK), "lora_target", "all");
    uint64_t bits = given_count(from, "quantization_bit", 0);
    if (bits == 4)
        state_text(from, "base-weights", "nf4");
    else if (bits > 0)
        state_not_modelled(from, "quantization_bit");
}

/* Most keys are then Megatron's own, and the model comes from its config. */
static void describe_with_megatron(Translation *from)
{
    static const char *const renamed[][2] = {
        {"virtual_pipeline_model_parallel_size", "num_virtual_stages_per_pipeline_rank"},
        {"bias_activation_fusion", "bias_swiglu_fusion"},
        {"fp8", "fp8_format"}};
    Settings *settings = from->settings;
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (*spelling_of(settings, renamed[i][0]))
            settings_put_copy(settings, renamed[i][1], settings_find(settings, renamed[i][0]));
    trainer_describe_work(from, &dialect);
    const char *const sizes[][2] = {{"micro_batch_size", "micro-batch"}, {"seq_length", "seq"}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        settings_put(settings, sizes[i][0], stated_job_text(from->job, sizes[i][1]), 1);
    trainer_pass_harmless(from, &dialect);
    megatron_describe(from);
    /* Megatron's default batch has no accumulation. */
    trainer_describe_work(from, &dialect);
}

static void describe(Translation *from)
{
    trainer_require_file(from, "model_name_or_path");
    describe_stage(from);
    describe_tuning(from);
    if (settings_have_any(from->settings, MEGATRON_KEYS)) {
        describe_with_megatron(from);
        return;
    }
    trainer_describe(from, &dialect);
    if (!given_switch(from, "disable_gradient_checkpointing", false))
        state_text(from, "recompute", "full");
    if (given_switch(from, "use_unsloth_gc", false))
        state_item(from, "offload", "activations", true);
    if (given_text(from, "flash_attn") && !given_lists(from, "flash_attn", "auto"))
        state_text(from, "attention",
                   given_lists(from, "flash_attn", "disabled") ? "unfused" : "flash");
    if (given_switch(from, "use_muon", false))
        state_text(from, "optimizer", "muon");
    if (given_switch(from, "pure_bf16", false))
        trainer_state_16_bit_weights(from);
    if (given_switch(from, "fp8", false))
        state_mixed_precision(from, "fp8");
    trainer_sort_rest(from, &dialect);
}

static const Respelling respellings[] = {
    {"micro-batch", NULL, "per_device_train_batch_size=*"},
    {"micro-batches", NULL, "gradient_accumulation_steps=*"},
    CORE_RESPELLINGS("", "recompute", MEGATRON_KEYS),
    {"recompute", "full", "disable_gradient_checkpointing=false"},
    {"recompute", "none", "disable_gradient_checkpointing=true"},
    {0},
};

const LaunchFormat llama_factory_format = {
    .name = "LLaMA-Factory",
    .recognises = recognises,
    .add_named_files = trainer_add_named_files,
    .merge = merge_under_flags,
    .describe = describe,
    .respellings = respellings,
    .limits = &trainer_limits,
    .model_keys = "model_name_or_path",
};
