#include "launch/hugging_face/trainer.h"

#include <string.h>

#include "base/names.h"
#include "launch/hugging_face/deepspeed.h"
#include "launch/hugging_face/fsdp.h"
#include "launch/hugging_face/shared_keys.h"
#include "launch/syntax/flag_settings.h"
#include "launch/syntax/json_settings.h"

/* Liger takes vocabulary / hidden chunks, which is 8 to 64 for the usual models. */
enum { FUSED_LOSS_CHUNKS = 16 };

static const char *const costly[] = {"auto_find_batch_size",
                                     "ddp_bucket_cap_mb",
                                     "ddp_find_unused_parameters",
                                     "full_determinism",
                                     "label_smoothing_factor",
                                     "optim_target_modules",
                                     "torch_compile_mode",
                                     "parallelism_config*",
                                     "torch_empty_cache_steps",
                                     "use_dora",
                                     "load_in_8bit",
                                     "lora_modules_to_save",
                                     "accelerator_config.split_batches",
                                     "fsdp_config.xla",
                                     NULL};

static const char *const harmless[] = {"@*",
                                       "*_dir",
                                       "*_path",
                                       "*_file",
                                       "*seed",
                                       "*token",
                                       "*_tokens",
                                       "*tokenizer*",
                                       "*template*",
                                       "*_revision",
                                       "*learning_rate*",
                                       "lr_*",
                                       "*_lr",
                                       "warmup_*",
                                       "weight_decay",
                                       "adam_*",
                                       "max_grad_norm",
                                       "*_epochs",
                                       "max_steps",
                                       "max_*samples",
                                       "log*",
                                       "*_logging",
                                       "save*",
                                       "*eval*",
                                       "do_*",
                                       "*hub*",
                                       "report_to",
                                       "run_name",
                                       "project",
                                       "wandb_*",
                                       "use_wandb",
                                       "mlflow_*",
                                       "*swanlab*",
                                       "comet_*",
                                       "*tensorboard*",
                                       "resume_*",
                                       "overwrite_*",
                                       "data*",
                                       "*streaming",
                                       "preprocessing_*",
                                       "remove_unused_columns",
                                       "trust_remote_code",
                                       "ddp_*",
                                       "local_rank",
                                       "tf32",
                                       "gradient_checkpointing_kwargs*",
                                       "fsdp_*",
                                       "lora_alpha",
                                       "lora_dropout",
                                       "lora_*",
                                       "use_rslora",
                                       "bnb_*",
                                       "include_*",
                                       "load_best_model_at_end",
                                       "metric_for_best_model",
                                       "greater_is_better",
                                       "early_stopping_*",
                                       "disable_tqdm",
                                       "debug",
                                       "neftune_*",
                                       "group_by_length",
                                       "optim_args*",
                                       "low_cpu_mem_usage",
                                       "use_cache",
                                       "skip_memory_metrics",
                                       "accelerator_config*",
                                       "val_*",
                                       "average_tokens_across_devices",
                                       "torch_compile_backend",
                                       "config",
                                       "deepspeed.*",
                                       NULL};

void trainer_add_named_files(const Settings *settings, GPtrArray *paths)
{
    add_path_of(settings, "deepspeed", paths);
    add_path_of(settings, "deepspeed_config", paths);
    const Setting *fsdp = settings_find(settings, "fsdp_config");
    if (fsdp && fsdp->text && g_str_has_suffix(fsdp->text, ".json"))
        g_ptr_array_add(paths, g_strdup(fsdp->text));
    char *yaml = command_yaml(settings);
    if (yaml)
        g_ptr_array_add(paths, yaml);
}

void trainer_require_file(Translation *from, const char *key)
{
    const Setting *program = settings_find(from->settings, FLAGS_PROGRAM);
    if (program && !*spelling_of(from->settings, key) && !from->error)
        error_set_at(&from->error, program->place,
                     "the command's YAML was not found; expected it as another --launch");
}

static void describe_sequence(Translation *from, const Dialect *dialect)
{
    state_copy(from, spelling_of(from->settings, dialect->seq), "seq", dialect->usual_seq);
    if (from->settings->syntax == SYNTAX_LOG)
        return;
    if (given_on(from, spelling_of(from->settings, dialect->packing)))
        notes_add(from->notes, "a packed sequence is taken as one document; where attention stays "
                               "within shorter ones, add --doc-length");
    else
        notes_add(from->notes, "without packing, the sequence length is only a cap, so the "
                               "prediction is an upper bound");
}

void trainer_describe_work(Translation *from, const Dialect *dialect)
{
    state_copy(from, spelling_of(from->settings, dialect->model), "model", NULL);
    describe_sequence(from, dialect);
    state_copy(from, spelling_of(from->settings, dialect->micro_batch), "micro-batch",
               dialect->usual_micro_batch);
    const Setting *given = settings_find(from->settings, "gradient_accumulation_steps");
    uint64_t micro_batch = stated_job_count(from->job, "micro-batch", 0);
    if (micro_batch == 0 || (given && given->is_unknown)) {
        spelling_of(from->settings, "gradient_accumulation_steps");
        state_text(from, "global-batch", STATED_UNKNOWN);
        return;
    }
    uint64_t passes = given_count(from, "gradient_accumulation_steps",
                                  stated_job_count(from->job, STATED_MICRO_BATCHES, 1));
    if (passes == 0)
        translation_fail(from, "cannot use 0; expected 1 or more");
    state_count(from, STATED_RANK_BATCH, micro_batch * passes);
}

/* The configuration may stand in the trainer's own file. */
static void describe_inline_deepspeed(Translation *from)
{
    g_autoptr(Settings) inner = settings_new(
        from->settings->source, from->settings->syntax == SYNTAX_LOG ? SYNTAX_LOG : SYNTAX_JSON);
    for (guint i = 0; i < from->settings->all->len; i++) {
        const Setting *setting = from->settings->all->pdata[i];
        if (g_str_has_prefix(setting->key, "deepspeed."))
            settings_put_copy(inner, setting->key + strlen("deepspeed."), setting);
    }
    if (inner->all->len == 0 || from->error)
        return;
    Translation part = {inner, from->job, from->notes};
    deepspeed_describe(&part);
    from->error = part.error;
}

/* In place of a file's name, these may hold its JSON. */
static void unfold_json(Translation *from)
{
    static const char *const keys[] = {"deepspeed", "fsdp_config", "accelerator_config"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !from->error; i++) {
        Setting *given = settings_find(from->settings, keys[i]);
        if (!given || !given->text || *given->text != '{')
            continue;
        g_autoptr(Settings) members = json_settings_read(given->text, given->place, &from->error);
        for (guint j = 0; members && j < members->all->len; j++) {
            const Setting *member = members->all->pdata[j];
            g_autofree char *key = g_strconcat(keys[i], ".", member->key, NULL);
            settings_put_copy(from->settings, key, member);
        }
        g_clear_pointer(&given->text, g_free);
    }
}

static void describe_sharding(Translation *from)
{
    unfold_json(from);
    const Setting *deepspeed =
        settings_find(from->settings, spelling_of(from->settings, "deepspeed"));
    if (deepspeed && (deepspeed->is_unknown || given_on(from, "deepspeed"))) {
        /* Its file, if it is found, is described later. */
        state_text(from, "zero", STATED_UNKNOWN);
        deepspeed_state_defaults(from);
    } else if (given_on(from, "fsdp")) {
        fsdp_describe(from, given_text(from, "fsdp"));
        /* Its file, if it is found, is described later. */
        if (given_on(from, "fsdp_config"))
            state_not_modelled(from, "fsdp_config");
    }
    state_default(from, "zero", "0");
    if (given_switch(from, "accelerator_config.gradient_accumulation_kwargs.sync_each_batch",
                     false))
        state_text(from, "accumulate", "sharded");
    describe_inline_deepspeed(from);
}

static void describe_optimizer(Translation *from, const char *key)
{
    /* The first pattern decides. The last column says that it only stands in. */
    static const struct {
        const char *pattern;
        const char *optimizer;
        bool differs;
    } kinds[] = {
        {"*galore*", "adam", true},
        {"*apollo*", "adam", true},
        {"*schedule_free*", "adam", true},
        {"*adam*4bit", "adam-8bit", true},
        {"*adam*8bit", "adam-8bit"},
        {"*adam*fp8", "adam-8bit"},
        {"*adamw_bnb", "adam-8bit"},
        {"*anyprecision", "adam-bf16", true},
        {"*adamw*", "adam"},
        {"*muon", "muon"},
        {"*8bit", "adam-8bit", true},
        {"*", "adam", true},
    };
    const char *name = given_text(from, key);
    if (!name)
        return;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    size_t i = 0;
    while (!g_pattern_match_simple(kinds[i].pattern, lower))
        i++;
    state_text(from, "optimizer", kinds[i].optimizer);
    if (kinds[i].differs)
        state_not_modelled(from, key);
}

static void describe_kernels(Translation *from)
{
    const char *attention = given_text(from, "attn_implementation");
    if (attention)
        state_text(from, "attention", names_match(attention, "eager") ? "unfused" : "flash");
    const char *liger_key =
        spelling_of(from->settings, "use_liger_kernel|enable_liger_kernel|use_liger");
    if (given_switch(from, liger_key, false)) {
        trainer_state_fused_loss(from);
        notes_add(from->job->not_modelled, "%s (all but its loss)", liger_key);
    }
    if (given_on(from, "torch_compile"))
        state_text(from, "stack", "torch-compile");
    state_default(from, "stack", "transformers");
}

void trainer_describe(Translation *from, const Dialect *dialect)
{
    trainer_describe_work(from, dialect);
    describe_kernels(from);
    bool is_bf16 = given_on(from, "bf16");
    bool is_fp16 = given_switch(from, "fp16", false);
    state_mixed_precision(from, is_fp16 ? "fp16" : is_bf16 ? "bf16" : NULL);
    if (given_on(from, "gradient_checkpointing"))
        state_text(from, "recompute", "full");
    state_default(from, "recompute", "none");
    if (given_on(from, "activation_offloading"))
        state_item(from, "offload", "activations", true);
    describe_optimizer(from, spelling_of(from->settings, dialect->optimizer));
    describe_sharding(from);
}

void trainer_state_lora(Translation *from, uint64_t rank, const char *targets_key,
                        const char *usual_targets)
{
    enum { QKV = 07, ATTENTION = 017, ALL = 0177, OTHER = 0200 };
    static const struct {
        const char *name;
        unsigned matrices;
    } modules[] = {
        {"q_proj", 01},      {"k_proj", 02},           {"v_proj", 04},        {"o_proj", 010},
        {"gate_proj", 020},  {"up_proj", 040},         {"down_proj", 0100},   {"qkv_proj", QKV},
        {"c_attn", QKV},     {"query_key_value", QKV}, {"gate_up_proj", 060}, {"all", ALL},
        {"all-linear", ALL},
    };
    state_count(from, "lora-rank", rank);
    const char *given = given_text(from, targets_key);
    g_auto(GStrv) names = g_strsplit_set(given ? given : usual_targets, ", ", -1);
    unsigned matrices = 0;
    for (char **name = names; *name; name++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(modules) && !names_match(modules[i].name, *name))
            i++;
        if (**name)
            matrices |= i < G_N_ELEMENTS(modules) ? modules[i].matrices : OTHER;
    }
    state_text(from, "lora-targets",
               matrices <= QKV         ? "qkv"
               : matrices <= ATTENTION ? "attention"
                                       : "all");
    /* The next larger set stands in. */
    if (matrices != QKV && matrices != ATTENTION && matrices != ALL)
        state_not_modelled(from, targets_key);
    /* Such a checkpoint is quantised already. */
    const char *model = stated_job_text(from->job, "model");
    if (model && g_str_has_suffix(model, "bnb-4bit"))
        state_text(from, "base-weights", "nf4");
}

void trainer_state_fused_loss(Translation *from)
{
    state_count(from, "loss-chunks",
                MIN(FUSED_LOSS_CHUNKS, stated_job_count(from->job, "seq", FUSED_LOSS_CHUNKS)));
}

void trainer_state_16_bit_weights(Translation *from)
{
    /* peft keeps its adapters in fp32. */
    if (is_stated_as(from, "zero", "0") && !is_stated(from, "lora-rank") &&
        (!is_stated(from, "optimizer") || is_stated_as(from, "optimizer", "adam")))
        state_text(from, "optimizer", "pure-bf16");
    if (!is_stated(from, "precision"))
        state_mixed_precision(from, "bf16");
}

void trainer_refuse_kind(Translation *from, const char *kind)
{
    translation_fail(from,
                     "'%.40s' is another kind of job, with passes or models that are not "
                     "simulated; expected pre-training or supervised fine-tuning",
                     kind);
}

static GStrv joined(const char *const *first, const char *const *second)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *first; first++)
        g_strv_builder_add(builder, *first);
    for (; *second; second++)
        g_strv_builder_add(builder, *second);
    return g_strv_builder_end(builder);
}

void trainer_sort_rest(Translation *from, const Dialect *dialect)
{
    g_auto(GStrv) all_costly = joined(costly, dialect->costly);
    g_auto(GStrv) all_harmless = joined(harmless, dialect->harmless);
    translation_sort_rest(from, (const char *const *)all_costly, (const char *const *)all_harmless);
}

void trainer_pass_harmless(Translation *from, const Dialect *dialect)
{
    g_auto(GStrv) patterns = joined(harmless, dialect->harmless);
    for (guint i = 0; i < from->settings->all->len; i++) {
        Setting *setting = from->settings->all->pdata[i];
        for (char **pattern = patterns; *pattern && !setting->was_read; pattern++)
            setting->was_read = g_pattern_match_simple(*pattern, setting->key);
    }
}

static const char *objection(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    bool has_fsdp = recipe->accumulate == ACCUMULATE_UNSHARDED;
    const Objection rules[] = {
        {recipe->recompute == RECOMPUTE_SELECTIVE || recipe->recompute_layers > 0,
         "the Trainer recomputes all layers or none"},
        {training_positions(training) > 1 || plan->layout.ep > 1,
         "the Trainer has no pipeline or EP"},
        {plan->layout.tp > 1 && recipe->sequence_parallel,
         "the Trainer's TP has no sequence parallelism"},
        {has_fsdp && recipe->zero == 1, "FSDP has no ZeRO-1"},
        {!has_fsdp && plan->layout.shard_group > 0 && recipe->zero < 3,
         "DeepSpeed has shard groups only for ZeRO-3"},
        {0},
    };
    return training_has(training, TRAIT_MEGATRON_FLAGS) ? NULL : first_objection(rules);
}

const Launcher trainer_limits = {.title = "Trainer", .objection = objection};
