/* Megatron-Bridge's run_config.yaml, and the YAML or the command line that overrides a recipe. */
#include <string.h>

#include "base/names.h"
#include "launch/format.h"
#include "launch/nemo/core_config.h"
#include "model/hf/hub.h"

#define TARGET "._target_"

static const Rename renames[] = {
    {"train.micro_batch_size"},
    {"train.global_batch_size"},
    {"dataset.seq_length"},
    {"dataset.sequence_length", "seq_length"},
    {"dist.use_torch_fsdp2"},
    {"dist.use_tp_pp_dp_mapping"},
    {"dist.use_sharp"},
    {"comm_overlap.tp_comm_overlap"},
    {"comm_overlap.overlap_p2p_comm"},
    {"comm_overlap.overlap_grad_reduce"},
    {"comm_overlap.overlap_param_gather"},
    {"comm_overlap.overlap_moe_expert_parallel_comm"},
    {"comm_overlap.delay_wgrad_compute"},
    {"comm_overlap.defer_embedding_wgrad_compute"},
    {"comm_overlap.bucket_size", "ddp_bucket_size"},
    {"mixed_precision.bf16"},
    {"mixed_precision.fp16"},
    {"mixed_precision.fp8", "fp8_format"},
    {"mixed_precision.fp4", "fp4_format"},
    {"mixed_precision.fp8_recipe"},
    {"mixed_precision.fp8_param_gather"},
    {"mixed_precision.fp4_param_gather"},
    {"mixed_precision.fp8_dot_product_attention"},
    {"mixed_precision.first_last_layers_bf16"},
    {"mixed_precision.grad_reduce_in_fp32", "accumulate_allreduce_grads_in_fp32"},
    {"model.vocab_size"},
    {"tokenizer.vocab_size"},
    {NULL},
};

static const char *const costly[] = {"kd_config.*", "model.teacher._target_", NULL};

static const char *const harmless[] = {
    "_target_",
    "train.*",
    "validation.*",
    "dataset.*",
    "dist.*",
    "comm_overlap.*",
    "peft.*",
    "mixed_precision.*",
    "tokenizer.*",
    "scheduler.*",
    "checkpoint.*",
    "logger.*",
    "rng.*",
    "profiling.*",
    "rerun_state_machine.*",
    "ft.*",
    "straggler.*",
    "nvrx_straggler.*",
    "inprocess_restart.*",
    "tensor_inspect.*",
    "optimizer_config_override_provider.*",
    "config_file",
    "model.teacher.*",
    NULL,
};

static bool recognises(const Settings *settings)
{
    static const char *const marks[] = {"train.global_batch_size",
                                        "train.micro_batch_size",
                                        "train.train_iters",
                                        "model.tensor_model_parallel_size",
                                        "model.pipeline_model_parallel_size",
                                        "model.context_parallel_size",
                                        "model.expert_model_parallel_size",
                                        "model.seq_length"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (settings_find(settings, marks[i]))
            return true;
    return false;
}

static void add_named_files(const Settings *settings, GPtrArray *paths)
{
    const Setting *file = settings_find(settings, "config_file");
    if (file && file->text)
        g_ptr_array_add(paths, g_strdup(file->text));
}

/* A data type or a function is saved as an object, whose value is the last part of its name. */
static void flatten_types(Settings *settings)
{
    for (guint i = 0, count = settings->all->len; i < count; i++) {
        const Setting *setting = settings->all->pdata[i];
        if (!setting->text || !g_str_has_suffix(setting->key, "_dtype" TARGET))
            continue;
        g_autofree char *key = g_strndup(setting->key, strlen(setting->key) - strlen(TARGET));
        settings_put_copy(settings, key, setting);
    }
}

/* A member of an enumeration is saved as its number. */
static void rename_attention(Renaming *renaming)
{
    static const char *const backends[] = {"flash", "fused", "unfused", "local", "auto"};
    uint64_t number = given_count(renaming->from, "model.attention_backend._args_", 0);
    if (number >= 1 && number <= G_N_ELEMENTS(backends))
        rename_as(renaming, "attention_backend", backends[number - 1]);
}

/* Such as bf16_with_fp8_current_scaling_mixed. It overrides the other sections. */
static void rename_named_precision(Renaming *renaming)
{
    static const char *const recipes[][3] = {{"mxfp8", "mxfp8", "true"},
                                             {"subchannel", "blockwise", "false"},
                                             {"current", "tensorwise", "true"},
                                             {"fp8", "delayed", "true"}};
    const char *name = given_text(renaming->from, "mixed_precision");
    if (!name)
        return;
    bool is_bf16 = strstr(name, "bf16");
    if (!is_bf16 && !strstr(name, "fp16"))
        translation_fail(renaming->from,
                         "cannot use '%.40s'; expected a name such as bf16_mixed or "
                         "bf16_with_mxfp8_mixed",
                         name);
    rename_as(renaming, "bf16", is_bf16 ? "true" : "false");
    rename_as(renaming, "fp16", is_bf16 ? "false" : "true");
    rename_as(renaming, "accumulate_allreduce_grads_in_fp32", is_bf16 ? "true" : "false");
    rename_as(renaming, "fp4_format", strstr(name, "fp4") ? "e2m1" : NULL);
    rename_as(renaming, "fp8_format", strstr(name, "fp8") ? "hybrid" : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        if (!strstr(name, recipes[i][0]))
            continue;
        rename_as(renaming, "fp8_recipe", recipes[i][1]);
        rename_as(renaming, "fp8_param_gather", recipes[i][2]);
    }
}

static char *find_preset(const char *stem)
{
    g_autofree char *owned = g_strconcat("Meta-", stem, NULL);
    char *preset = hub_preset_of_stem(stem);
    return preset ? preset : hub_preset_of_stem(owned);
}

/* A provider's class is named after its model, as Llama31ModelProvider70B is. */
static void state_model(Translation *from)
{
    const char *name = given_text(from, "model.hf_model_id");
    const char *provider = name ? NULL : given_text(from, "model" TARGET);
    g_autofree char *preset = NULL;
    if (provider && strchr(provider, '.')) {
        g_autoptr(GRegex) filler = g_regex_new("(MoE)?(Model)?Provider", G_REGEX_RAW, 0, NULL);
        g_autoptr(GRegex) version = g_regex_new("^(\\D+\\d)(\\d)(?=Model)", G_REGEX_RAW, 0, NULL);
        g_autofree char *dotted =
            g_regex_replace(version, strrchr(provider, '.') + 1, -1, 0, "\\1.\\2", 0, NULL);
        g_autofree char *stem = g_regex_replace_literal(filler, dotted, -1, 0, "", 0, NULL);
        preset = find_preset(stem);
    }
    if (name || preset)
        state_text(from, "model", name ? name : preset);
}

static void state_adapters(Translation *from)
{
    const char *key = settings_find(from->settings, "peft" TARGET) ? "peft" TARGET : "peft";
    const char *kind = given_text(from, key);
    if (kind ? names_match(kind, "none") : !settings_find(from->settings, "peft.dim"))
        return;
    g_autofree char *lower = g_ascii_strdown(kind ? kind : "lora", -1);
    if (!g_str_has_suffix(lower, "lora"))
        state_not_modelled(from, key);
    state_copy(from, "peft.dim", "lora-rank", "32");
    core_config_state_lora_targets(from, "peft.target_modules", "all");
}

/* The rest of such a job is in Python. */
static void assume_recipe(Renaming *renaming)
{
    static const Rename usual[] = {{"use_distributed_optimizer", "true"},
                                   {"overlap_grad_reduce", "true"},
                                   {"overlap_param_gather", "true"},
                                   {"accumulate_allreduce_grads_in_fp32", "true"},
                                   {"sequence_parallel", "true"},
                                   {"moe_token_dispatcher_type", "alltoall"},
                                   {"moe_grouped_gemm", "true"},
                                   {"moe_permute_fusion", "true"},
                                   {"attention_dropout", "0"},
                                   {"hidden_dropout", "0"},
                                   {NULL}};
    const Setting *half = settings_find(renaming->megatron, "fp16");
    if (!half || !half->text || !names_match(half->text, "true"))
        rename_defaults(renaming, (const Rename[]){{"bf16", "true"}, {NULL}});
    rename_defaults(renaming, usual);
    notes_add(renaming->from->notes,
              "%s holds only part of its recipe. Where it and the flags are silent, the job has "
              "bf16, a distributed optimizer with overlap, and only data parallelism",
              renaming->megatron->source);
}

static void describe(Translation *from)
{
    static const Rename defaults[] = {{"accumulate_allreduce_grads_in_fp32", "false"}, {NULL}};
    flatten_types(from->settings);
    g_auto(Renaming) renaming = renaming_start(from);
    bool has_shape = settings_find(from->settings, "model.num_layers") &&
                     settings_find(from->settings, "model.hidden_size");
    if (!has_shape)
        state_model(from);
    rename_named_precision(&renaming);
    rename_keys(&renaming, renames);
    rename_attention(&renaming);
    if (given_switch(from, "dist.use_megatron_fsdp", false))
        rename_as(&renaming, "use_megatron_fsdp", "true");
    state_copy(from, "comm_overlap.data_parallel_size", STATED_DP, NULL);
    state_adapters(from);
    renaming_sort(&renaming, costly, harmless);
    core_config_rename(&renaming);
    if (!has_shape)
        assume_recipe(&renaming);
    rename_defaults(&renaming, defaults);
    renaming_describe(&renaming);
}

static const Respelling respellings[] = {
    CORE_RESPELLINGS("model.", "recompute", NULL),
    {"recompute-modules", NULL, "model.recompute_modules=[*]"},
    {"micro-batch", NULL, "train.micro_batch_size=*"},
    {"overlap dp", "yes",
     "comm_overlap.overlap_grad_reduce=true comm_overlap.overlap_param_gather=true"},
    {"overlap dp", "no",
     "comm_overlap.overlap_grad_reduce=false comm_overlap.overlap_param_gather=false"},
    {"overlap tp", "yes", "comm_overlap.tp_comm_overlap=true"},
    {"overlap tp", "no", "comm_overlap.tp_comm_overlap=false"},
    {"overlap pp", "yes", "comm_overlap.overlap_p2p_comm=true"},
    {"overlap pp", "no", "comm_overlap.overlap_p2p_comm=false"},
    {"overlap ep", "yes", "comm_overlap.overlap_moe_expert_parallel_comm=true"},
    {"overlap ep", "no", "comm_overlap.overlap_moe_expert_parallel_comm=false"},
    {0},
};

const LaunchFormat bridge_format = {
    .name = "Megatron-Bridge",
    .recognises = recognises,
    .add_named_files = add_named_files,
    .describe = describe,
    .respellings = respellings,
    .model_keys = "model.num_layers",
};
