#include "launch/hugging_face/trl.h"

#include <string.h>

#include "base/names.h"
#include "launch/format.h"
#include "launch/hugging_face/shared_keys.h"
#include "launch/hugging_face/trainer.h"
#include "launch/syntax/flag_settings.h"

#define MAIN_KEYS "per_device_train_batch_size|model_name_or_path"

enum { USUAL_LORA_RANK = 16 };

static const char *const costly[] = {"padding_free", "lora_target_parameters", "*freeze*", "tune_*",
                                     NULL};
static const char *const harmless[] = {"*_only_loss",        "packing_strategy",
                                       "pad_to_multiple_of", "shuffle_dataset",
                                       "system_prompt",      "*bnb_nested_quant",
                                       "validation_*",       "lazy_preprocess",
                                       "keep_linebreaks",    NULL};

static const Dialect dialect = {
    .model = "model_name_or_path|model_name|model_id",
    .micro_batch = "per_device_train_batch_size",
    .usual_micro_batch = "8",
    .seq = "max_seq_length|max_length|block_size|model_max_length|max_seq_len|seq_length",
    /* Transformers' own example cuts its text into whole blocks. */
    .packing = "packing|block_size",
    .optimizer = "optim",
    .costly = costly,
    .harmless = harmless,
};

bool trl_is_marked(const Settings *settings)
{
    return settings_have_any(
        settings, "dataset_name|dataset_mixer|dataset_mixture|datasets|train_file|"
                  "max_length|max_seq_length|block_size|model_max_length|use_peft|lora_r|"
                  "torch_dtype|dtype|attn_implementation|use_liger_kernel");
}

static bool recognises(const Settings *settings)
{
    g_autofree char *yaml = command_yaml(settings);
    bool is_script = command_runs(settings, ".py");
    bool takes_yaml =
        command_runs(settings, "trl") ||
        (is_script && (settings_have(settings, "config") || command_runs(settings, "train") ||
                       command_runs(settings, "sft")));
    return settings_have_any(settings, MAIN_KEYS) || (yaml && takes_yaml);
}

static void refuse_named_kind(Translation *from, const char *key)
{
    static const char *const kinds[] = {"dpo", "ppo",  "grpo", "kto",    "orpo",
                                        "cpo", "rloo", "gkd",  "reward", NULL};
    const Setting *setting = settings_find(from->settings, key);
    if (!setting || !setting->text)
        return;
    g_autofree char *name = g_path_get_basename(setting->text);
    g_auto(GStrv) words = g_strsplit_set(name, "_-.,", -1);
    for (char **word = words; *word; word++)
        if (names_find(kinds, *word) >= 0 && given_text(from, key))
            trainer_refuse_kind(from, *word);
}

static void refuse_other_kinds(Translation *from)
{
    static const char *const marks[][2] = {{"num_generations|reward_funcs", "grpo"},
                                           {"reward_model_path|num_ppo_epochs", "ppo"},
                                           {"beta|precompute_ref_log_probs", "preference tuning"},
                                           {"center_rewards_coefficient", "reward"}};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (given_text(from, spelling_of(from->settings, marks[i][0])))
            trainer_refuse_kind(from, marks[i][1]);
    refuse_named_kind(from, FLAGS_PROGRAM);
    if (command_runs(from->settings, "trl"))
        refuse_named_kind(from, FLAGS_ARGUMENTS);
}

/* TRL has a switch for adapters. Other scripts have their own, or always train adapters. */
static void describe_adapters(Translation *from)
{
    const Settings *settings = from->settings;
    const char *switch_key = spelling_of(settings, "use_peft|use_lora|lora_enable|use_peft_lora");
    const char *rank_key = spelling_of(settings, "lora_r|lora_rank|lora_dim");
    const char *quantised_key = spelling_of(settings, "load_in_4bit|use_4bit_quantization|q_lora");
    if (!given_switch(from, switch_key, *rank_key && command_runs(settings, "lora"))) {
        if (!*switch_key && (*rank_key || given_on(from, quantised_key)))
            notes_add(from->notes,
                      "%s has settings of LoRA but no use_peft, so all weights are trained, as in "
                      "TRL; if your script trains adapters, add --lora-rank",
                      settings->source);
        return;
    }
    trainer_state_lora(from, given_count(from, rank_key, USUAL_LORA_RANK), "lora_target_modules",
                       "q_proj,v_proj");
    if (given_switch(from, quantised_key, false) || given_lists(from, "bits", "4"))
        state_text(from, "base-weights", "nf4");
}

void trl_describe(Translation *from)
{
    const Settings *settings = from->settings;
    refuse_other_kinds(from);
    trainer_describe(from, &dialect);
    describe_adapters(from);
    if (given_lists(from, spelling_of(settings, "dtype|torch_dtype"), "bfloat16"))
        trainer_state_16_bit_weights(from);
    if (given_lists(from, "loss_type", "chunked_nll"))
        trainer_state_fused_loss(from);
    trainer_sort_rest(from, &dialect);
}

static void describe(Translation *from)
{
    /* A command's --config may be of another trainer, which has described the job. */
    if (!settings_have_any(from->settings, MAIN_KEYS) && is_stated(from, "micro-batch")) {
        translation_sort_rest(from, (const char *const[]){NULL},
                              (const char *const[]){"@*", "config", NULL});
        return;
    }
    g_autofree char *yaml = command_yaml(from->settings);
    if (yaml && from->settings->syntax == SYNTAX_FLAGS &&
        !settings_have_any(from->settings, MAIN_KEYS))
        trainer_require_file(from, MAIN_KEYS);
    trl_describe(from);
}

static const Respelling respellings[] = {
    {"micro-batch", NULL, "per_device_train_batch_size=*"},
    {"micro-batches", NULL, "gradient_accumulation_steps=*"},
    {"recompute", "full", "gradient_checkpointing=true"},
    {"recompute", "none", "gradient_checkpointing=false"},
    {0},
};

const LaunchFormat trl_format = {
    .name = "Hugging Face's Trainer",
    .recognises = recognises,
    .add_named_files = trainer_add_named_files,
    .merge = merge_under_flags,
    .describe = describe,
    .respellings = respellings,
    .limits = &trainer_limits,
    .model_keys = "model_name_or_path",
};
