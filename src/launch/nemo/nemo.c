/* NeMo 1's YAML, and Hydra's overrides of it on a command line. */
#include <string.h>

#include "base/names.h"
#include "launch/format.h"
#include "launch/nemo/core_config.h"
#include "launch/syntax/flag_settings.h"

/* NeMo's launcher puts this before each key of an override. */
#define LAUNCHER_STAGE "training."

static const Rename renames[] = {
    {"model.data.train_ds.micro_batch_size"},
    {"model.data.train_ds.global_batch_size"},
    {"model.data.train_ds.max_seq_length", "seq_length"},
    {"model.encoder_seq_length", "seq_length"},
    {"model.data.seq_length"},
    {"model.override_vocab_size", "padded_vocab_size"},
    {"model.bias", "add_bias_linear"},
    {"model.qkv_bias", "add_qkv_bias"},
    {"model.ub_tp_comm_overlap", "tp_comm_overlap"},
    {"model.use_flash_attention", "use_flash_attn"},
    {"model.bias_dropout_add_fusion", "bias_dropout_fusion"},
    {"model.sharp", "use_sharp"},
    {"model.activations_checkpoint_granularity", "recompute_granularity"},
    {"model.activations_checkpoint_method", "recompute_method"},
    {"model.activations_checkpoint_num_layers", "recompute_num_layers"},
    {"model.optim.use_distributed_optimizer"},
    {"model.optim.overlap_grad_sync", "overlap_grad_reduce"},
    {"model.optim.overlap_param_sync", "overlap_param_gather"},
    {"model.optim.overlap_grad_reduce"},
    {"model.optim.overlap_param_gather"},
    {"model.optim.fp8_param_gather"},
    {"model.fp8_params", "fp8_param_gather"},
    {NULL},
};

static const char *const costly[] = {
    "model.num_micro_batches_with_partial_activation_checkpoints",
    "model.activations_checkpoint_layers_per_pipeline",
    "model.sync_batch_comm",
    "model.data.reset_attention_mask",
    "model.ffn_dropout",
    "model.headscale",
    "model.megatron_legacy",
    NULL,
};

static const char *const harmless[] = {
    "trainer.*",
    "exp_manager.*",
    "run.*",
    "hydra.*",
    "defaults*",
    "name",
    "restore_from_path",
    "misc.*",
    "config_*",
    "model.name",
    "model.data.*",
    "model.optim.*",
    "model.tokenizer.*",
    "model.nsys_profile.*",
    "model.memory_profile.*",
    "model.peft.*",
    "model.custom.*",
    "model.overwritten_attributes.*",
    "model.mcore_customization_config.*",
    "model.fsdp_*",
    "model.fp8_e4m3",
    "model.fp8_hybrid",
    "model.reduce_amax",
    "model.native_amp_*",
    "model.re*_from_*",
    "model.rampup_batch_size",
    "model.gc_interval*",
    "model.p*_process",
    "model.apex_*",
    "model.grad_allreduce_chunk_size_mb",
    "model.grad_div_ar_fusion",
    "model.gradient_as_bucket_view",
    "model.use_scaled_init_method",
    "model.attention_type",
    "model.transformer_block_type",
    "model.normalize_attention_scores",
    "model.openai_gelu",
    "model.rotary_percentage",
    "model.scale_positional_embedding",
    "model.onnx_safe",
    "model.get_attention_mask_from_fusion",
    "model.do_layer_norm_weight_decay",
    "model.save_nemo_on_*",
    "model.answer_only_loss",
    "model.megatron_amp_O2",
    "model.dist_ckpt_*",
    NULL,
};

static bool recognises(const Settings *settings)
{
    static const char *const marks[] = {"model.encoder_seq_length", "model.global_batch_size",
                                        "model.micro_batch_size", "model.mcore_gpt",
                                        "model.optim.name"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *staged = g_strconcat(LAUNCHER_STAGE, marks[i], NULL);
        if (settings_find(settings, marks[i]) || settings_find(settings, staged))
            return true;
    }
    if (settings->syntax != SYNTAX_FLAGS)
        return false;
    const Setting *program = settings_find(settings, FLAGS_PROGRAM);
    return (program && program->text && strstr(program->text, "megatron_gpt_")) ||
           settings_find(settings, "trainer.num_nodes") ||
           settings_find(settings, "trainer.devices") ||
           settings_have(settings, LAUNCHER_STAGE "trainer") ||
           settings_have(settings, LAUNCHER_STAGE "model");
}

static void add_named_files(const Settings *settings, GPtrArray *paths)
{
    const Setting *folder = settings_find(settings, "config_path");
    const Setting *name = settings_find(settings, "config_name");
    if (!name || !name->text)
        return;
    g_autofree char *file =
        g_strconcat(name->text, g_str_has_suffix(name->text, ".yaml") ? "" : ".yaml", NULL);
    g_ptr_array_add(paths,
                    g_build_filename(folder && folder->text ? folder->text : "", file, NULL));
}

static void leave_launcher_stage(Settings *settings)
{
    for (guint i = 0, count = settings->all->len; i < count; i++) {
        Setting *setting = settings->all->pdata[i];
        if (!g_str_has_prefix(setting->key, LAUNCHER_STAGE))
            continue;
        settings_put_copy(settings, setting->key + strlen(LAUNCHER_STAGE), setting);
        setting->was_read = true;
    }
}

/* Lightning also takes -1 or auto for all devices, and a list of their numbers. */
static void state_gpus(Translation *from)
{
    const Setting *devices = settings_find(from->settings, "trainer.devices");
    const Setting *nodes = settings_find(from->settings, "trainer.num_nodes");
    if (!devices || !devices->text || !g_ascii_isdigit(*devices->text))
        return;
    g_auto(GStrv) listed = g_strsplit(devices->text, ",", -1);
    uint64_t per_node = listed[1] ? g_strv_length(listed) : given_count(from, devices->key, 1);
    state_count(from, "gpus-per-node", per_node);
    if (nodes ? !nodes->is_unknown : !stated_job_text(from->job, "gpus"))
        state_count(from, "gpus", per_node * given_count(from, "trainer.num_nodes", 1));
}

static void rename_model(Renaming *renaming)
{
    Translation *from = renaming->from;
    const char *activation = given_text(from, "model.activation");
    if (activation)
        rename_as(renaming, "gated_linear_unit",
                  g_str_has_suffix(activation, "glu") ? "true" : "false");
    const char *norm = given_text(from, "model.normalization");
    if (norm)
        rename_as(renaming, "normalization",
                  names_match(norm, "rmsnorm") ? "RMSNorm" : "LayerNorm");
    bool is_core = given_switch(from, "model.mcore_gpt", false);
    if (given_switch(from, "model.transformer_engine", true) || is_core)
        return;
    rename_as(renaming, "transformer_impl", "local");
    rename_as(renaming, "use_legacy_models", "true");
}

static void rename_precision(Renaming *renaming)
{
    Translation *from = renaming->from;
    const char *type = core_config_given_type(from, "model.precision", NULL);
    type = core_config_given_type(from, "trainer.precision", type);
    if (type && !g_str_equal(type, "fp32"))
        rename_as(renaming, g_str_equal(type, "fp16") ? "fp16" : "bf16", "true");
    /* Without O2, the weights stay in fp32 and are cast for each product. */
    if (!given_switch(from, "model.megatron_amp_O2", true))
        state_not_modelled(from, "model.megatron_amp_O2");
    bool is_sharded = given_switch(from, "model.fsdp", false);
    const char *key = is_sharded ? "model.fsdp_grad_reduce_dtype" : "model.optim.grad_sync_dtype";
    const char *gradients = core_config_given_type(from, key, NULL);
    if (gradients)
        rename_as(renaming, "accumulate_allreduce_grads_in_fp32",
                  g_str_equal(gradients, "fp32") ? "true" : "false");
}

static void rename_optimizer(Renaming *renaming)
{
    static const char *const strategies[] = {"full", "hybrid", "grad", NULL};
    enum { FULL, HYBRID, GRAD };
    Translation *from = renaming->from;
    const char *name = given_text(from, "model.optim.name");
    if (name && strstr(name, "distributed"))
        rename_as(renaming, "use_distributed_optimizer", "true");
    else if (name && !strstr(name, "adam"))
        state_not_modelled(from, "model.optim.name");
    /* Apex's optimizer overlaps unless it is told not to. */
    if (name && g_str_equal(name, "distributed_fused_adam"))
        rename_as(renaming, "overlap_grad_reduce", "true");
    if (!given_switch(from, "model.fsdp", false))
        return;
    rename_as(renaming, "use_megatron_fsdp", "true");
    rename_as(renaming, "overlap_grad_reduce", "true");
    int strategy = given_choice(from, "model.fsdp_sharding_strategy", strategies, FULL);
    rename_as(renaming, "data_parallel_sharding_strategy",
              strategy == GRAD ? "optim_grads" : "optim_grads_params");
    if (strategy == HYBRID)
        state_switch(from, STATED_NODE_SHARDS, true);
}

static void state_adapters(Translation *from)
{
    const char *key = "model.peft.peft_scheme";
    const char *scheme = given_text(from, key);
    if (!scheme || names_match(scheme, "none"))
        return;
    if (!g_str_has_suffix(scheme, "lora")) {
        state_not_modelled(from, key);
        return;
    }
    if (names_match(scheme, "qlora"))
        state_text(from, "base-weights", "nf4");
    state_copy(from, "model.peft.lora_tuning.adapter_dim", "lora-rank", "32");
    core_config_state_lora_targets(from, "model.peft.lora_tuning.target_modules", "qkv");
}

static void describe(Translation *from)
{
    static const Rename defaults[] = {{"accumulate_allreduce_grads_in_fp32", "true"}, {NULL}};
    leave_launcher_stage(from->settings);
    g_auto(Renaming) renaming = renaming_start(from);
    state_gpus(from);
    rename_keys(&renaming, renames);
    rename_model(&renaming);
    rename_precision(&renaming);
    rename_optimizer(&renaming);
    state_adapters(from);
    renaming_sort(&renaming, costly, harmless);
    core_config_rename(&renaming);
    rename_defaults(&renaming, defaults);
    renaming_describe(&renaming);
}

static const Respelling respellings[] = {
    CORE_RESPELLINGS("model.", "activations_checkpoint", NULL),
    {"micro-batch", NULL, "model.micro_batch_size=*"},
    {"overlap dp", "yes", "model.optim.overlap_grad_sync=true model.optim.overlap_param_sync=true"},
    {"overlap dp", "no",
     "model.optim.overlap_grad_sync=false model.optim.overlap_param_sync=false"},
    {"overlap tp", "yes", "model.ub_tp_comm_overlap=true"},
    {"overlap tp", "no", "model.ub_tp_comm_overlap=false"},
    {"overlap pp", "yes", "model.overlap_p2p_comm=true"},
    {"overlap pp", "no", "model.overlap_p2p_comm=false"},
    {0},
};

const LaunchFormat nemo_format = {
    .name = "NeMo",
    .recognises = recognises,
    .add_named_files = add_named_files,
    .describe = describe,
    .respellings = respellings,
    .model_keys = "model.num_layers",
};
