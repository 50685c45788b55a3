/* From Megatron's arguments to the precision, the sharding, and what is saved or overlapped. */
#include <string.h>

#include "base/names.h"
#include "launch/megatron/names.h"
#include "launch/megatron/vocabulary.h"
#include "model/recipe.h"

#define SIXTEEN_BITS "bf16|bfloat16|fp16|float16"
#define THIRTY_TWO_BITS "fp32|float32"

static void add_if(GString *list, bool is_wanted, const char *item)
{
    if (is_wanted)
        g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", item);
}

static void describe_stack(Translation *from)
{
    static const char *const flash_switches[] = {"use_flash_attn", "use_flash_attn_v1",
                                                 "use_flash_attn_v2", "use_flash_attn_triton",
                                                 "use_flash_attn_builder"};
    bool asks_for_flash = false;
    for (size_t i = 0; i < G_N_ELEMENTS(flash_switches); i++)
        asks_for_flash |= megatron_is_on(from, flash_switches[i], false);
    bool is_legacy = megatron_is_legacy(from);
    bool is_local = megatron_text(from, "transformer_impl")
                        ? megatron_is(from, "transformer_impl", "local")
                        : is_legacy;
    is_local |= megatron_is(from, "spec", "local");
    bool is_unfused = megatron_is(from, "attention_backend", "unfused|local");
    if (is_local)
        is_unfused = !is_legacy || !asks_for_flash;
    if (is_local && is_unfused && asks_for_flash)
        notes_add(from->notes,
                  "%s: Megatron Core's local layers ignore --use-flash-attn, so attention is "
                  "unfused; for an older release, add --attention flash",
                  from->settings->source);
    state_text(from, "stack", is_local ? "megatron-legacy" : "megatron-core");
    state_text(from, "attention", is_unfused ? "unfused" : "flash");
}

static void describe_precision(Translation *from)
{
    bool is_bf16 = megatron_is_on(from, "bf16", false);
    bool is_fp16 = megatron_is_on(from, "fp16", false);
    bool is_fp8 = megatron_text(from, "fp8") != NULL;
    is_fp8 |= megatron_is_on(from, "fp8_hybrid", false);
    is_fp8 |= megatron_is_on(from, "fp8_e4m3", false);
    bool is_fp4 = megatron_text(from, "fp4") != NULL;
    const char *scaling = is_fp4 ? "fp4_recipe" : "fp8_recipe";
    Precision precision = is_fp4    ? PRECISION_NVFP4
                          : is_fp8  ? PRECISION_FP8
                          : is_fp16 ? PRECISION_FP16
                                    : PRECISION_BF16;
    if (precision == PRECISION_FP8 && megatron_is(from, scaling, "mxfp8"))
        precision = PRECISION_MXFP8;
    if (is_bf16 || precision != PRECISION_BF16)
        state_text(from, "precision", precision_names[precision]);
    else if (!stated_job_text(from->job, "precision"))
        notes_add(from->job->not_modelled, "fp32");
    if (!is_fp8 && !is_fp4)
        return;
    if (megatron_is(from, scaling, "custom"))
        state_not_modelled(from, scaling);
    state_switch(from, "fp8-param-gather",
                 megatron_is_on(from, is_fp4 ? "fp4_param_gather" : "fp8_param_gather", false));
    if (megatron_is_on(from, "fp8_dot_product_attention", false))
        state_switch(from, "fp8-attention", true);
    if (!megatron_is_on(from, "fp8_wgrad", true))
        megatron_state_off(from, "fp8_wgrad");
}

static void state_width(Translation *from, const char *name, bool is_fp32)
{
    state_text(from, name, is_fp32 ? "fp32" : "16-bit");
}

static void describe_gradients(Translation *from)
{
    const char *accumulates = "accumulate_allreduce_grads_in_fp32";
    const char *kept = "megatron_fsdp_main_grads_dtype";
    bool is_narrowed = megatron_is_on(from, "grad_reduce_in_bf16", false) ||
                       megatron_is(from, "main_grads_dtype", SIXTEEN_BITS);
    bool is_fp32 =
        megatron_is_on(from, accumulates, !is_narrowed && !megatron_is_on(from, "fp16", false));
    /* Its FSDP followed the plain switch until it had types of its own. */
    bool has_own_types =
        megatron_is_on(from, "use_megatron_fsdp", false) &&
        (settings_find(from->settings, kept) || from->settings->syntax == SYNTAX_FLAGS ||
         !settings_find(from->settings, accumulates));
    state_width(from, "gradients",
                has_own_types ? megatron_is(from, kept, THIRTY_TWO_BITS) : is_fp32);
    if (has_own_types)
        state_width(from, "grad-reduce",
                    megatron_is(from, "megatron_fsdp_grad_comm_dtype", THIRTY_TWO_BITS));
}

/* The configuration of DeepSpeed decides, and Megatron-DeepSpeed's own argument need not agree. */
static uint64_t deepspeed_stage(Translation *from)
{
    if (from->settings->syntax == SYNTAX_LOG && !megatron_text(from, "zero_optimization_stage"))
        notes_add(from->notes,
                  "%s does not show DeepSpeed's own ZeRO stage, so Megatron's zero_stage is taken; "
                  "--zero gives another",
                  from->settings->source);
    return megatron_count(from, "zero_optimization_stage", megatron_count(from, "zero_stage", 1));
}

static void describe_sharding(Translation *from)
{
    uint64_t stage = megatron_is_on(from, "use_distributed_optimizer", false);
    if (megatron_is(from, "optimizer", "dist_muon"))
        stage = 1;
    if (megatron_is_on(from, "use_torch_fsdp2", false))
        stage = 3;
    if (megatron_is_on(from, "use_megatron_fsdp", false))
        stage = (uint64_t)given_choice(from, "data_parallel_sharding_strategy",
                                       megatron_sharding_strategies, 3);
    if (megatron_is_on(from, "deepspeed", false))
        stage = deepspeed_stage(from);
    state_count(from, "zero", stage);
    const char *instances = "num_distributed_optimizer_instances";
    if (megatron_count(from, instances, 1) > 1 && stage > 0)
        state_copy(from, instances, STATED_REPLICAS, NULL);
}

static void describe_optimizer(Translation *from)
{
    static const char *const moments[] = {"exp_avg_dtype", "exp_avg_sq_dtype"};
    bool is_narrow =
        megatron_is(from, moments[0], SIXTEEN_BITS) && megatron_is(from, moments[1], SIXTEEN_BITS);
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
        if (megatron_text(from, moments[i]) && !megatron_is(from, moments[i], THIRTY_TWO_BITS) &&
            !is_narrow)
            state_not_modelled(from, moments[i]);
    bool is_muon = megatron_is(from, "optimizer", "muon|dist_muon");
    if (!is_muon && megatron_text(from, "optimizer") &&
        !megatron_is(from, "optimizer", "adam|adamw"))
        state_not_modelled(from, "optimizer");
    if (is_muon || is_narrow)
        state_text(from, "optimizer",
                   optimizer_names[is_muon ? OPTIMIZER_MUON : OPTIMIZER_ADAM_BF16]);
}

/* A count of Megatron's layers. */
static void state_layers(Translation *from, const char *name, uint64_t count,
                         const MegatronLayers *layers)
{
    state_count(from, name, (count + layers->sublayers - 1) / layers->sublayers);
}

static void describe_modules(Translation *from, bool is_selective, bool has_moe)
{
    const char *text = is_selective ? megatron_text(from, "recompute_modules") : "";
    g_auto(GStrv) items = g_strsplit_set(text ? text : module_names[MODULE_CORE_ATTN], ", ", -1);
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        bool is_known = names_find(module_names, *item) >= 0;
        add_if(list, is_known, *item);
        if (!is_known && **item)
            state_not_modelled(from, "recompute_modules");
    }
    add_if(list, has_moe, module_names[MODULE_MOE]);
    state_text(from, "recompute", list->len > 0 ? "selective" : "none");
    if (list->len > 0 && !g_str_equal(list->str, module_names[MODULE_CORE_ATTN]))
        state_text(from, "recompute-modules", list->str);
}

static void describe_recompute(Translation *from, const MegatronLayers *layers)
{
    int granularity = given_choice(from, "recompute_granularity", recompute_names, RECOMPUTE_NONE);
    if (megatron_is_on(from, "checkpoint_activations", false) ||
        megatron_text(from, "activations_checkpoint_method"))
        granularity = RECOMPUTE_FULL;
    if (megatron_is_on(from, "recompute_activations", false))
        granularity = RECOMPUTE_SELECTIVE;
    bool has_moe = megatron_is_on(from, "moe_layer_recompute", false);
    if (granularity != RECOMPUTE_FULL) {
        describe_modules(from, granularity == RECOMPUTE_SELECTIVE, has_moe);
        return;
    }
    bool is_block = megatron_is(from, "recompute_method", "block");
    uint64_t count = megatron_count(from, "recompute_num_layers", 1);
    state_text(from, "recompute", is_block && count == 0 ? "none" : "full");
    if (is_block && count > 0)
        state_layers(from, "recompute-layers", count, layers);
    else if (count > layers->sublayers)
        state_not_modelled(from, megatron_key(from, "recompute_num_layers"));
}

static void describe_offload(Translation *from, const MegatronLayers *layers)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool has_optimizer = megatron_is_on(from, "optimizer_cpu_offload", false);
    has_optimizer |= megatron_is_on(from, "cpu_optimizer", false);
    add_if(list, has_optimizer, offload_names[OFFLOAD_OPTIMIZER]);
    const char *share = has_optimizer ? megatron_text(from, "optimizer_offload_fraction") : NULL;
    if (share && g_ascii_strtod(share, NULL) < 1)
        state_not_modelled(from, "optimizer_offload_fraction");
    uint64_t count = megatron_count(from, "cpu_offloading_num_layers", 0);
    if (megatron_is_on(from, "cpu_offloading", true) && count > 0) {
        add_if(list, true, offload_names[OFFLOAD_ACTIVATIONS]);
        state_layers(from, "offload-layers", count, layers);
    }
    if (megatron_is_on(from, "fine_grained_activation_offloading", false)) {
        const char *key = "offload_modules";
        add_if(list, given_lists(from, key, "expert_fc1") || given_lists(from, key, "moe_act"),
               offload_names[OFFLOAD_EXPERT_ACTIVATIONS]);
        if (!megatron_is(from, key, "expert_fc1,moe_act|moe_act,expert_fc1"))
            state_not_modelled(from, key);
    }
    if (list->len > 0)
        state_text(from, "offload", list->str);
}

static void describe_overlap(Translation *from)
{
    const StatedJob *job = from->job;
    bool reduces = megatron_is_on(from, "overlap_grad_reduce", false);
    bool gathers = megatron_is_on(from, "overlap_param_gather", false);
    uint32_t zero = stated_job_count(job, "zero", 0);
    /* PyTorch's FSDP prefetches and reduces beside compute, whatever the switches say. */
    bool is_fsdp = megatron_is_on(from, "use_torch_fsdp2", false);
    if (reduces && !gathers && zero == 1)
        megatron_state_off(from, "overlap_param_gather");
    bool has_chunks = ini_find(job->values, "vpp")
                          ? stated_job_count(job, "vpp", 2) > 1
                          : ini_find(job->values, "num-layers-per-virtual-pipeline-stage") != NULL;
    g_autoptr(GString) list = g_string_new("wg");
    add_if(list, reduces || is_fsdp, "dp");
    add_if(list, megatron_is_on(from, "overlap_p2p_comm", !megatron_is_legacy(from)) && has_chunks,
           "pp");
    add_if(list, megatron_is_on(from, "tp_comm_overlap", false), "tp");
    add_if(list, megatron_is_on(from, "overlap_moe_expert_parallel_comm", false), "ep");
    state_text(from, "overlap", list->str);
}

static EpComm dispatcher_of(Translation *from)
{
    const char *type = "moe_token_dispatcher_type";
    const char *backend = "moe_flex_dispatcher_backend";
    if (!megatron_text(from, type))
        return megatron_is_on(from, "deepspeed", false) ? EP_ALLTOALL : EP_ALLGATHER;
    for (const MegatronDispatcher *row = megatron_dispatchers; row->type; row++)
        if (megatron_is(from, type, row->type) &&
            (!row->backend || megatron_is(from, backend, row->backend)))
            return (EpComm)(row - megatron_dispatchers);
    bool is_flex = megatron_is(from, type, "flex");
    if (!is_flex || megatron_text(from, backend))
        state_not_modelled(from, is_flex ? backend : type);
    return is_flex ? EP_DEEPEP : EP_ALLTOALL;
}

static void describe_experts(Translation *from)
{
    const StatedJob *job = from->job;
    EpComm dispatcher = dispatcher_of(from);
    state_text(from, "ep-comm", ep_comm_names[dispatcher]);
    if (megatron_is_on(from, "use_transformer_engine_op_fuser", false))
        state_switch(from, "fused-experts", true);
    if (!megatron_is_on(from, "moe_grouped_gemm", false) &&
        stated_job_count(job, "experts", UINT32_MAX) > stated_job_count(job, "ep", 1))
        megatron_state_off(from, "moe_grouped_gemm");
    if (!megatron_is_on(from, "moe_permute_fusion", false) && dispatcher != EP_HYBRIDEP &&
        g_strcmp0(stated_job_text(job, "stack"), "megatron-core") == 0)
        megatron_state_off(from, "moe_permute_fusion");
    if (megatron_is_on(from, "deepspeed", false) &&
        !megatron_is_on(from, "enable_expert_tensor_parallelism", false))
        state_count(from, "etp", 1);
    if (megatron_is(from, "mlp_type", "residual"))
        state_not_modelled(from, "mlp_type");
}

static void describe_graphs(Translation *from)
{
    bool is_on =
        megatron_text(from, "cuda_graph_impl") && !megatron_is(from, "cuda_graph_impl", "none");
    is_on |= megatron_is_on(from, "enable_cuda_graph", false);
    is_on |= megatron_is_on(from, "external_cuda_graph", false);
    const char *modules = megatron_text(from, "cuda_graph_modules");
    bool is_full = megatron_is(from, "cuda_graph_impl", "full_iteration") ||
                   (modules && strstr(modules, "full_iteration"));
    if (is_on)
        state_text(from, "cuda-graphs", is_full ? "full" : "partial");
}

void megatron_state_recipe(Translation *from, const MegatronLayers *layers)
{
    describe_stack(from);
    describe_precision(from);
    describe_gradients(from);
    describe_sharding(from);
    describe_optimizer(from);
    describe_recompute(from, layers);
    describe_offload(from, layers);
    describe_overlap(from);
    if (megatron_experts(from) > 0 || stated_job_count(from->job, "ep", 1) > 1)
        describe_experts(from);
    describe_graphs(from);
    if (megatron_is_on(from, "cross_entropy_loss_fusion", false) &&
        megatron_is(from, "cross_entropy_fusion_impl", "te"))
        state_switch(from, "in-place-loss", true);
    uint64_t mtp_layers = megatron_count(from, "mtp_num_layers", layers->mtp_layers);
    if (mtp_layers > 0)
        state_count(from, "mtp-layers", mtp_layers);
}
