#include "launch/nemo/core_config.h"

#include <string.h>

#include "base/names.h"

static const Rename renames[] = {
    {"ddp.grad_reduce_in_fp32", "accumulate_allreduce_grads_in_fp32"},
    {"optimizer.use_distributed_optimizer"},
    {"ddp.use_distributed_optimizer"},
    {"ddp.overlap_grad_reduce"},
    {"ddp.overlap_param_gather"},
    {"ddp.use_megatron_fsdp"},
    {"ddp.use_custom_fsdp"},
    {"ddp.data_parallel_sharding_strategy"},
    {"ddp.outer_dp_sharding_strategy"},
    {"ddp.num_distributed_optimizer_instances"},
    {"ddp.bucket_size", "ddp_bucket_size"},
    {"ddp.nccl_ub", "use_nccl_ub"},
    {"ddp.fp8_param_gather"},
    {"ddp.fp4_param_gather"},
    {"model.moe_expert_capacity_factor"},
    {"model.fp8_param", "fp8_param_gather"},
    {"model.fp4_param", "fp4_param_gather"},
    {"optimizer.optimizer"},
    {"optimizer.optimizer_cpu_offload"},
    {"optimizer.optimizer_offload_fraction"},
    {"optimizer.use_precision_aware_optimizer"},
    {NULL},
};

/* Of the model, beyond those that Megatron's flags have too. */
static const char *const harmless[] = {
    "_*",
    "*._*",
    "*_func",
    "*_fn",
    "*_dtype",
    "*init_method*",
    "timers*",
    "generation_config*",
    "hf_*",
    "*_layer_spec",
    "tp_comm_split_*",
    "tp_comm_atomic_*",
    "*overlap_cfg*",
    "batch_p2p_*",
    "barrier_with_L1_time",
    "cuda_graph_use_single_mempool",
    "cuda_graph_retain_backward_graph",
    "cpu_offloading_activations",
    "perform_initialization",
    "parallel_output",
    "*scatter_*",
    "deallocate_pipeline_outputs",
    "*_factor",
    "old_context_len",
    "layernorm_zero_centered_gamma",
    "bias_activation_fusion",
    "persist_layer_norm",
    "fused_single_qkv_rope",
    "activation_func",
    "use_te_rng_tracker",
    "tp_only_amax_red",
    NULL,
};

const char *core_config_given_type(Translation *from, const char *key, const char *fallback)
{
    static const char *const marks[][2] = {
        {"bf", "bf16"}, {"16", "fp16"}, {"half", "fp16"}, {"32", "fp32"}, {"8", "fp8"}};
    const char *text = given_text(from, key);
    for (size_t i = 0; text && i < G_N_ELEMENTS(marks); i++)
        if (strstr(text, marks[i][0]))
            return marks[i][1];
    if (text)
        translation_fail(from, "cannot use '%.40s'; expected bf16, 16 or 32", text);
    return fallback;
}

void core_config_state_lora_targets(Translation *from, const char *key, const char *fallback)
{
    const char *list = given_text(from, key);
    if (!list) {
        state_text(from, "lora-targets", fallback);
        return;
    }
    bool is_all = given_lists(from, key, "all");
    bool attention = given_lists(from, key, "attention");
    bool mlp = given_lists(from, key, "mlp");
    bool qkv = attention || strstr(list, "qkv") || strstr(list, "linear_q");
    bool output = attention || strstr(list, "linear_proj") || strstr(list, "attention_dense");
    bool first = mlp || strstr(list, "fc1");
    bool second = mlp || strstr(list, "fc2");
    state_text(from, "lora-targets",
               is_all || first || second ? "all"
               : output                  ? "attention"
                                         : "qkv");
    if (!is_all && (!qkv || first != second || (first && !output)))
        state_not_modelled(from, key);
}

/* A list of chunks, each a list of names, becomes Megatron's string. */
static void rename_layout(Renaming *renaming)
{
    static const char *const names[] = {"embedding", "decoder", "mtp", "loss", NULL};
    g_autoptr(GString) layout = g_string_new(NULL);
    for (unsigned i = 0;; i++) {
        g_autofree char *key = g_strdup_printf("model.pipeline_model_parallel_layout.%u", i);
        const char *chunk = given_text(renaming->from, key);
        if (!chunk)
            break;
        g_auto(GStrv) items = g_strsplit(chunk, ",", -1);
        g_string_append(layout, i > 0 ? "|" : "");
        for (size_t j = 0; items[j]; j++)
            g_string_append_c(layout, "?EtmL"[names_find(names, items[j]) + 1]);
    }
    if (layout->len > 0)
        rename_as(renaming, "pipeline_model_parallel_layout", layout->str);
}

/* Core has no switch for grouped queries. */
static void rename_shape(Renaming *renaming)
{
    Translation *from = renaming->from;
    if (given_text(from, "model.num_query_groups")) {
        rename_as(renaming, "num_query_groups", from->latest->text);
        rename_as(renaming, "group_query_attention", "true");
    }
    const char *tied = "model.share_embeddings_and_output_weights";
    rename_as(renaming, "untie_embeddings_and_output_weights",
              given_switch(from, tied, true) ? "false" : "true");
}

/* NeMo 1 has a switch where Core names a format. */
static void rename_format(Renaming *renaming, const char *key, const char *name, const char *usual)
{
    Translation *from = renaming->from;
    const char *text = given_text(from, key);
    bool is_named = text && (names_match(text, "hybrid") || strpbrk(text, "234"));
    if (text)
        rename_as(renaming, name, is_named ? text : given_switch(from, key, false) ? usual : NULL);
}

static void rename_types(Renaming *renaming)
{
    static const char *const states[] = {"optimizer.main_grads_dtype",
                                         "optimizer.main_params_dtype", "optimizer.exp_avg_dtype",
                                         "optimizer.exp_avg_sq_dtype"};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        const char *type = core_config_given_type(renaming->from, states[i], "fp32");
        if (!g_str_equal(type, "fp32"))
            rename_as(renaming, strchr(states[i], '.') + 1, type);
    }
    rename_format(renaming, "model.fp8", "fp8_format", "hybrid");
    rename_format(renaming, "model.fp4", "fp4_format", "e2m1");
}

void core_config_rename(Renaming *renaming)
{
    static const char *const all[] = {"*", NULL};
    static const Rename defaults[] = {{"transformer_impl", "transformer_engine"},
                                      {"overlap_p2p_comm", "false"},
                                      {"data_parallel_sharding_strategy", "no_shard"},
                                      {NULL}};
    rename_keys(renaming, renames);

    rename_shape(renaming);
    rename_layout(renaming);
    rename_types(renaming);
    rename_rest(renaming, "model.", harmless);
    rename_rest(renaming, "ddp.", all);
    rename_rest(renaming, "optimizer.", all);
    rename_defaults(renaming, defaults);
}
