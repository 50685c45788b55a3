#include <string.h>

#include "base/bounds.h"
#include "measure/readers/megatron_job.h"

static void append_count(GString *list, int64_t count)
{
    g_string_append_printf(list, "%s%" G_GINT64_FORMAT, list->len ? "," : "", count);
}

/* Returns the chunks of a stage; 0 for a layout that cannot be read. */
static uint32_t split_by_layout(const char *pattern, uint32_t stages, GString *split)
{
    g_autofree char *layout = arguments_expand(pattern);
    if (!layout || layout[strspn(layout, "EtmL|")] != '\0')
        return 0;
    g_auto(GStrv) chunks = g_strsplit(layout, "|", -1);
    for (size_t i = 0; chunks[i]; i++) {
        int64_t layers = 0;
        for (const char *at = chunks[i]; *at; at++)
            layers += *at == 't';
        append_count(split, layers);
    }
    return g_strv_length(chunks) / stages;
}

/* The stages that have no count of their own share the rest. */
static void split_by_ends(const Arguments *arguments, int64_t layers, uint32_t stages,
                          GString *split)
{
    int64_t first = arguments_count(arguments, "decoder_first_pipeline_num_layers");
    int64_t last = arguments_count(arguments, "decoder_last_pipeline_num_layers");
    int64_t others = MAX((int64_t)stages - (first > 0) - (last > 0), 1);
    for (uint32_t i = 0; i < stages && first + last > 0; i++)
        append_count(split, i == 0 && first           ? first
                            : i + 1 == stages && last ? last
                                                      : (layers - first - last) / others);
}

static void describe_pipeline(const Arguments *arguments, uint32_t stages, Ini *job, Notes *notes)
{
    int64_t embedding = arguments_is_on(arguments, "account_for_embedding_in_pipeline_split");
    int64_t loss = arguments_is_on(arguments, "account_for_loss_in_pipeline_split");
    int64_t places = arguments_count(arguments, "num_layers") + embedding + loss;
    int64_t chunk_places = arguments_count(arguments, "num_layers_per_virtual_pipeline_stage");
    int64_t chunks = arguments_count(arguments, "virtual_pipeline_model_parallel_size");
    if (chunks == 0)
        chunks = chunk_places ? MAX(places / stages / chunk_places, 1) : 1;
    const Argument *layout = arguments_find(arguments, "pipeline_model_parallel_layout");
    g_autoptr(GString) split = g_string_new(NULL);
    uint32_t laid_out = layout ? split_by_layout(layout->text, stages, split) : 0;
    if (layout && laid_out == 0)
        notes_add(notes, "%s: the pipeline's layout cannot be read; give it with --layer-split",
                  job->source);
    chunks = laid_out ? laid_out : chunks;
    if (!layout)
        split_by_ends(arguments, places, stages, split);
    int64_t positions = stages * chunks;
    for (int64_t i = 0; !layout && embedding + loss > 0 && i < MIN(positions, LIMIT_CHUNKS); i++)
        append_count(split,
                     places / positions - (i == 0 && embedding) - (i + 1 == positions && loss));
    if (split->len > 0)
        ini_set(job, "layer-split", split->str, layout ? layout->line : 1);
    g_string_printf(split, "%" G_GINT64_FORMAT, chunks);
    ini_set(job, "vpp", split->str, 1);
}

static const char *precision_of(const Arguments *arguments, const Ini *job, Notes *notes)
{
    if (arguments_find(arguments, "fp8"))
        return arguments_has(arguments, "fp8_recipe", "mxfp8") ? "mxfp8" : "fp8";
    if (!arguments_is_on(arguments, "fp16") && !arguments_is_on(arguments, "bf16"))
        notes_add(notes, "%s: the job runs in fp32, but is simulated in bf16", job->source);
    return arguments_is_on(arguments, "fp16") ? "fp16" : "bf16";
}

static const char *zero_of(const Arguments *arguments)
{
    const char *strategy = "data_parallel_sharding_strategy";
    bool is_sharded = arguments_is_on(arguments, "use_megatron_fsdp") ||
                      arguments_is_on(arguments, "use_custom_fsdp");
    if (arguments_is_on(arguments, "use_torch_fsdp2") ||
        (is_sharded && arguments_has(arguments, strategy, "optim_grads_params")))
        return "3";
    if (is_sharded && arguments_has(arguments, strategy, "optim_grads"))
        return "2";
    return arguments_is_on(arguments, "use_distributed_optimizer") ? "1" : "0";
}

static const char *recompute_of(const Arguments *arguments, const Ini *job, Notes *notes)
{
    if (arguments_has(arguments, "recompute_method", "block") ||
        arguments_is_on(arguments, "moe_layer_recompute"))
        notes_add(notes, "%s: only part of the model is recomputed, which stepsim does not follow",
                  job->source);
    if (arguments_has(arguments, "recompute_granularity", "full") ||
        arguments_is_on(arguments, "checkpoint_activations") ||
        arguments_find(arguments, "activations_checkpoint_method"))
        return "full";
    return arguments_has(arguments, "recompute_granularity", "selective") ? "selective" : "none";
}

static void describe_overlap(const Arguments *arguments, Ini *job)
{
    const IniEntry *chunks = ini_find(job, "vpp");
    bool can_overlap_sends = arguments_find(arguments, "overlap_p2p_comm")
                                 ? arguments_is_on(arguments, "overlap_p2p_comm")
                                 : !arguments->has_full_dump;
    g_autofree char *list = g_strconcat(
        "wg", arguments_is_on(arguments, "overlap_grad_reduce") ? ",dp" : "",
        can_overlap_sends && chunks && !g_str_equal(chunks->value, "1") ? ",pp" : "",
        arguments_is_on(arguments, "tp_comm_overlap") ? ",tp" : "",
        arguments_is_on(arguments, "overlap_moe_expert_parallel_comm") ? ",ep" : "", NULL);
    ini_set(job, "overlap", list, 1);
}

/* These take a switch that is not shown as off. */
static void describe_switches(const Arguments *arguments, Ini *job, Notes *notes)
{
    bool is_legacy = arguments_has(arguments, "transformer_impl", "local") ||
                     (arguments->has_full_dump && !arguments_find(arguments, "transformer_impl"));
    bool is_unfused = is_legacy ? !arguments_is_on(arguments, "use_flash_attn")
                                : arguments_has(arguments, "attention_backend", "unfused") ||
                                      arguments_has(arguments, "attention_backend", "local");
    ini_set(job, "stack", is_legacy ? "megatron-legacy" : "megatron-core", 1);
    ini_set(job, "attention", is_unfused ? "unfused" : "flash", 1);
    ini_set(job, "precision", precision_of(arguments, job, notes), 1);
    ini_set(job, "zero", zero_of(arguments), 1);
    ini_set(job, "recompute", recompute_of(arguments, job, notes), 1);
    ini_set(job, "no-sequence-parallel",
            arguments_is_on(arguments, "sequence_parallel") ? "no" : "yes", 1);
    if (arguments_has(arguments, "cp_comm_type", "a2a") &&
        !arguments_has(arguments, "cp_comm_type", "p2p"))
        ini_set(job, "cp-comm", "alltoall", 1);
    describe_overlap(arguments, job);
}

static void describe_experts(const Arguments *arguments, Ini *job, Notes *notes)
{
    static const char *const keys[][2] = {
        {"expert_model_parallel_size", "ep"}, {"expert_tensor_parallel_size", "etp"}, {NULL}};
    const char *dispatcher = "moe_token_dispatcher_type";
    megatron_copy(arguments, keys, job);
    if (arguments_find(arguments, dispatcher))
        ini_set(job, "ep-comm",
                arguments_has(arguments, dispatcher, "flex") ? "deepep" : "alltoall", 1);
    if (arguments_has(arguments, dispatcher, "allgather") &&
        arguments_count(arguments, "expert_model_parallel_size") > 1)
        notes_add(notes, "%s: the allgather dispatcher is simulated as an all-to-all", job->source);
}

void megatron_describe_training(const Arguments *arguments, Ini *job, Notes *notes)
{
    static const char *const keys[][2] = {{"world_size", "gpus"},
                                          {"tensor_model_parallel_size", "tp"},
                                          {"pipeline_model_parallel_size", "pp"},
                                          {"context_parallel_size", "cp"},
                                          {"micro_batch_size", "micro-batch"},
                                          {"global_batch_size", "global-batch"},
                                          {"seq_length", "seq"},
                                          {NULL}};
    uint64_t ranks_per_node = arguments_count(arguments, "nproc_per_node");
    uint64_t launched = ranks_per_node * arguments_count(arguments, "nnodes");
    g_autofree char *gpus = g_strdup_printf("%" G_GUINT64_FORMAT, launched);
    if (launched > 0)
        ini_set(job, "gpus", gpus, 1);
    if (ranks_per_node > 0)
        ini_set(job, "gpus-per-node", arguments_find(arguments, "nproc_per_node")->text, 1);
    megatron_copy(arguments, keys, job);
    uint32_t stages = arguments_count(arguments, "pipeline_model_parallel_size");
    if (stages > 1 && stages <= LIMIT_STAGES)
        describe_pipeline(arguments, stages, job, notes);
    if (arguments_count(arguments, "num_experts") > 1)
        describe_experts(arguments, job, notes);
    const char *accumulates = "accumulate_allreduce_grads_in_fp32";
    if (arguments_find(arguments, accumulates))
        ini_set(job, "gradients", arguments_is_on(arguments, accumulates) ? "fp32" : "16-bit", 1);
    if (arguments_are_complete(arguments))
        describe_switches(arguments, job, notes);
}
