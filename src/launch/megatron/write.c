#include "launch/megatron/write.h"

#include <string.h>

#include "cluster/rank_order.h"
#include "launch/launcher.h"
#include "launch/launchers.h"
#include "launch/megatron/arguments.h"
#include "launch/megatron/names.h"
#include "launch/megatron/write_model.h"
#include "launch/megatron/write_settings.h"
#include "model/recipe_defaults.h"
#include "model/recompute.h"
#include "model/savings.h"
#include "model/shape_keys.h"

enum { FIRST_BLACKWELL_CAPABILITY = 10 };

#define ON(setting) (1U << BLAME_##setting)

typedef struct {
    bool is_broken;
    unsigned blame;
    const char *text;
} Refusal;

static void take_refusals(const Refusal *rules, size_t count, Refusal *sum)
{
    for (const Refusal *rule = rules; rule < rules + count; rule++)
        if (rule->is_broken)
            *sum = (Refusal){true, sum->blame | rule->blame, sum->text ? sum->text : rule->text};
}

static uint32_t optimizer_instances(const Layout *layout)
{
    return layout->shard_group > 0 ? layout_dp(layout) * layout->cp / layout->shard_group : 1;
}

/* Also where it changes nothing, so that the flag of a launch file is accounted for. */
static bool maps_dp_outermost(const JobPlan *plan)
{
    return plan->layout.order == RANK_ORDER_DP_OUTERMOST ||
           g_str_equal(plan->settings.network.rank_order, DP_OUTERMOST_RANK_ORDER);
}

static void check_layout(const JobPlan *plan, Refusal *sum)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    const Layout *layout = &training->layout;
    const StepOptions *step = &plan->settings.step;
    const ModelShape *shape = &training->shape;
    uint32_t stages = layout->pp;
    bool pairs = step->pipeline.pairs_passes;
    const Refusal rules[] = {
        {layout->order > RANK_ORDER_DP_OUTERMOST, 0,
         "Megatron has only the rank orders " USUAL_RANK_ORDER " and " DP_OUTERMOST_RANK_ORDER},
        {maps_dp_outermost(plan) && stages > 1 &&
             (shape->experts > 0 ? layout->etp * layout->ep : layout->tp) !=
                 layout->tp * layout->cp,
         ON(RANK_ORDER), "with DP outermost, Megatron needs expert TP x EP to equal TP x CP"},
        {recipe->zero >= 2 && stages > 1, ON(ZERO) | ON(PP),
         "Megatron's FSDP may fail with several stages"},
        {training->chunks > 1 && stages < (step_overlaps(step, OVERLAP_PP) ? 2 : 3),
         ON(VPP) | ON(PP), "Megatron interleaves 2 stages or more, and 3 without pp overlap"},
        {step_overlaps(step, OVERLAP_TP) && layout->tp > 1 && !recipe->sequence_parallel,
         ON(SEQUENCE_PARALLEL), "Megatron's tp overlap needs sequence parallelism"},
        {shape->experts > 0 && layout->etp > 1 &&
             (shape->biases || shape_count(shape, "expert_bias")),
         ON(ETP), "Megatron does not split experts that have biases"},
        {pairs && recipe->recompute == RECOMPUTE_FULL, ON(RECOMPUTE) | ON(OVERLAP),
         "Megatron's ep overlap excludes full recompute"},
        {pairs && replay_of(training).modules & 1U << MODULE_MOE, ON(MODULES) | ON(OVERLAP),
         "Megatron's ep overlap excludes recomputing moe"},
        {pairs && recipe->ep_comm == EP_ALLGATHER, ON(OVERLAP),
         "Megatron's ep overlap excludes the allgather dispatcher"},
        {layout->cp > 1 && recipe->cp_comm == CP_ALLTOALL &&
             shape->kv_heads % (layout->tp * layout->cp) != 0,
         ON(CP) | ON(TP), "Megatron's all-to-all CP needs TP x CP to divide the key heads"},
        {shape->experts > 0 &&
             layout_stage_gpus(layout) / (layout->ep * layout->etp) % optimizer_instances(layout) !=
                 0,
         ON(SHARD_GROUP) | ON(EP), "Megatron's optimizer instances must divide the experts' DP"},
        {(stages > 1 || schedules[step->schedule]->splits_backward) &&
             step->schedule != (training->chunks > 1 ? SCHEDULE_INTERLEAVED : SCHEDULE_1F1B),
         step->schedule == SCHEDULE_INTERLEAVED ? ON(VPP) : 0,
         "Megatron has only 1f1b, and interleaved with several chunks"},
    };
    take_refusals(rules, G_N_ELEMENTS(rules), sum);
}

static void check_recipe(const JobPlan *plan, Refusal *sum)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    bool offloads_layers = recipe_offloads(recipe, OFFLOAD_ACTIVATIONS);
    bool has_flex =
        training->layout.ep > 1 && (recipe->ep_comm == EP_DEEPEP || recipe->ep_comm == EP_HYBRIDEP);
    const Refusal rules[] = {
        {recipe->optimizer == OPTIMIZER_MUON && recipe->zero >= 2, ON(ZERO),
         "Megatron refuses Muon with FSDP"},
        {recipe->zero == 0 && (recipe->optimizer == OPTIMIZER_ADAM_BF16 ||
                               recipe_offloads(recipe, OFFLOAD_OPTIMIZER) ||
                               (recipe->fp8_param_gather && recipe_is_narrow(recipe))),
         ON(ZERO),
         "Megatron needs its distributed optimizer for 16-bit moments, offloaded state and "
         "--fp8-param-gather"},
        {offloads_layers && training->layout.pp > 1, ON(PP),
         "Megatron's offload of whole layers excludes several stages"},
        {offloads_layers && recipe->recompute != RECOMPUTE_NONE, ON(RECOMPUTE),
         "Megatron's offload of whole layers excludes recompute"},
        {offloads_layers &&
             (recipe->offload_layers == 0 || recipe->offload_layers >= training->shape.layers),
         0, "Megatron keeps the last layer on the GPU; expected --offload-layers below the layers"},
        {!training_has(training, TRAIT_MODULAR_LAYERS) &&
             (recipe_is_narrow(recipe) || recipe->fused_experts || offloads_layers ||
              recipe_offloads(recipe, OFFLOAD_EXPERT_ACTIVATIONS) ||
              recipe->cuda_graphs != GRAPHS_NONE),
         0,
         "Megatron needs Transformer Engine's layers for fp8, fused experts, offloaded activations "
         "and CUDA graphs"},
        {gpu_is_before_ampere(&job_plan_cluster(plan)->gpu) &&
             (recipe->precision == PRECISION_BF16 || recipe->attention == ATTENTION_FLASH ||
              recipe->fused_experts || has_flex),
         0, "its GPU cannot run bf16, FlashAttention, fused experts, DeepEP or HybridEP"},
    };
    take_refusals(rules, G_N_ELEMENTS(rules), sum);
}

static Refusal refusal_of(const JobPlan *plan)
{
    Refusal sum = {0};
    if (!training_has(&plan->training, TRAIT_MEGATRON_FLAGS))
        return (Refusal){true, 0, "its stack is not Megatron"};
    check_layout(plan, &sum);
    check_recipe(plan, &sum);
    return sum;
}

unsigned megatron_blame(const JobPlan *plan)
{
    return refusal_of(plan).blame;
}

static const char *megatron_objection(const JobPlan *plan)
{
    const char *text = megatron_model_objection(&plan->training);
    if (!text && training_has(&plan->training, TRAIT_MEGATRON_FLAGS))
        text = megatron_settings_objection(&plan->settings);
    text = text ? text : refusal_of(plan).text;
    /* Older releases ran this job, so a search keeps it. */
    if (!text && !training_has(&plan->training, TRAIT_MODULAR_LAYERS) &&
        plan->training.recipe.attention == ATTENTION_FLASH)
        return "today's Megatron has fused attention only in Transformer Engine's layers; expected "
               "--stack megatron-core, or --attention unfused";
    return text;
}

static void add_experts(GString *out, const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    /* Where no token leaves its rank, the fused ones have nothing to do. */
    bool is_local = training->layout.ep == 1 && recipe->ep_comm != EP_ALLGATHER;
    MegatronDispatcher dispatcher = megatron_dispatchers[is_local ? EP_ALLTOALL : recipe->ep_comm];
    g_string_append_printf(out, " --moe-token-dispatcher-type %s", dispatcher.type);
    if (dispatcher.backend)
        g_string_append_printf(out, " --moe-flex-dispatcher-backend %s --moe-router-dtype fp32",
                               dispatcher.backend);
    bool can_fuse = !gpu_is_before_ampere(&job_plan_cluster(plan)->gpu);
    add_if(out, can_fuse, "moe-grouped-gemm");
    add_if(out, can_fuse && training_has(training, TRAIT_MODULAR_LAYERS), "moe-permute-fusion");
    add_if(out, recipe->fused_experts, "use-transformer-engine-op-fuser");
    add_if(out, recipe->cuda_graphs == GRAPHS_PARTIAL,
           "cuda-graph-modules attn moe_router moe_preprocess");
    add_count(out, "expert-model-parallel-size", training->layout.ep, 1);
    add_count(out, "expert-tensor-parallel-size", training->layout.etp, training->layout.tp);
}

static void add_context(GString *out, const JobPlan *plan)
{
    const Layout *layout = &plan->training.layout;
    gsize start = out->len;
    add_count(out, "context-parallel-size", layout->cp, 1);
    megatron_add_cp_types(out, &plan->training, job_plan_cluster(plan));
    if (strstr(out->str + start, "a2a+p2p"))
        g_string_append_printf(out, " --hierarchical-context-parallel-sizes %u %u",
                               layout->cp_heads, layout->cp / layout->cp_heads);
}

/* Megatron refuses to recompute or offload a part that the model lacks. */
static JobSpec settings_in_effect(const JobPlan *plan)
{
    JobSpec settings = plan->settings;
    Recipe *recipe = &settings.recipe;
    if (recipe->recompute_modules != CHOICE_UNSET)
        recipe->recompute_modules &=
            (int)savings_modules_of(&plan->training, job_plan_cluster(plan));
    if (plan->training.shape.experts == 0)
        recipe->offload &= ~(1 << OFFLOAD_EXPERT_ACTIVATIONS);
    return settings;
}

static char *megatron_arguments(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const StepOptions *step = &plan->settings.step;
    GString *out = g_string_new(NULL);
    megatron_add_model(out, training);
    if (training->shape.experts > 0)
        add_experts(out, plan);
    add_count(out, "tensor-model-parallel-size", training->layout.tp, 1);
    add_if(out, training->recipe.sequence_parallel, "sequence-parallel");
    add_context(out, plan);
    add_count(out, "pipeline-model-parallel-size", training->layout.pp, 1);
    add_if(out, maps_dp_outermost(plan), "use-tp-pp-dp-mapping");
    megatron_add_split(out, training);
    const JobSpec settings = settings_in_effect(plan);
    megatron_add_settings(out, &settings);
    add_count(out, "num-distributed-optimizer-instances", optimizer_instances(&training->layout),
              1);
    add_if(out, !training_has(training, TRAIT_MODULAR_LAYERS), "transformer-impl local");
    add_if(out, training_has(training, TRAIT_MODULAR_LAYERS), "cross-entropy-loss-fusion");
    add_if(out, step->pipeline.pairs_passes, "overlap-moe-expert-parallel-comm");
    add_if(out, training->chunks > 1 && !step_overlaps(step, OVERLAP_PP),
           "no-overlap-p2p-communication");
    return g_string_free(out, FALSE);
}

static const char *megatron_environment(const JobPlan *plan)
{
    const Training *training = &plan->training;
    bool needs_order = (training->layout.tp > 1 || training->layout.cp > 1) &&
                       training->recipe.zero < 2 &&
                       job_plan_cluster(plan)->gpu.compute_capability < FIRST_BLACKWELL_CAPABILITY;
    return needs_order ? "CUDA_DEVICE_MAX_CONNECTIONS=1" : NULL;
}

static void note_differences(const JobPlan *plan, Notes *notes)
{
    const StepOptions *step = &plan->settings.step;
    if (plan->training.recipe.doc_length)
        notes_add(
            notes,
            "no argument holds --doc-length, which is the data's; give it again with --launch");
    if (plan->settings.comm.algo || plan->settings.comm.proto)
        notes_add(notes, "no argument holds --algo or --proto; export NCCL_ALGO or NCCL_PROTO");
    if (!step_overlaps(step, OVERLAP_WG))
        notes_add(
            notes,
            "Megatron has no switch for the wg overlap, so the job may run faster than simulated");
    if (step_overlaps(step, OVERLAP_PP) && plan->layout.pp > 1 && plan->training.chunks == 1)
        notes_add(notes, "Megatron overlaps sends only with several chunks, so the job may run "
                         "slower than simulated");
}

static const char *const *const families[] = {
    (const char *const[]){"+tensor_model_parallel_size", "expert_tensor_parallel_size",
                          "sequence_parallel", "tp_comm_overlap", NULL},
    (const char *const[]){"+pipeline_model_parallel_size", "num_layers_per_virtual_pipeline_stage",
                          "num_virtual_stages_per_pipeline_rank", "pipeline_model_parallel_layout",
                          "decoder_first_pipeline_num_layers", "decoder_last_pipeline_num_layers",
                          "account_for_embedding_in_pipeline_split",
                          "account_for_loss_in_pipeline_split", "no_overlap_p2p_communication",
                          NULL},
    (const char *const[]){"recompute_activations", "recompute_granularity", "recompute_method",
                          "recompute_num_layers", "recompute_modules", "moe_layer_recompute",
                          "checkpoint_activations", NULL},
    (const char *const[]){"use_distributed_optimizer", "use_megatron_fsdp", "use_custom_fsdp",
                          "use_torch_fsdp2", "data_parallel_sharding_strategy",
                          "num_distributed_optimizer_instances", "outer_dp_sharding_strategy",
                          "overlap_param_gather", "grad_reduce_in_bf16",
                          "accumulate_allreduce_grads_in_fp32", "megatron_fsdp_main_grads_dtype",
                          "megatron_fsdp_grad_comm_dtype", NULL},
    (const char *const[]){"+expert_model_parallel_size", "moe_token_dispatcher_type",
                          "moe_flex_dispatcher_backend", "moe_enable_deepep", NULL},
    (const char *const[]){"+context_parallel_size", "cp_comm_type",
                          "hierarchical_context_parallel_sizes", NULL},
    /* Without the flag, the batch follows these. */
    (const char *const[]){"+tensor_model_parallel_size", "+pipeline_model_parallel_size",
                          "+context_parallel_size", "+micro_batch_size", "global_batch_size", NULL},
    NULL,
};

const Launcher megatron_launcher = {
    .title = "Megatron",
    .objection = megatron_objection,
    .write = megatron_arguments,
    .environment = megatron_environment,
    .note_differences = note_differences,
    .families = families,
    .advice =
        "add your data, tokenizer and learning rate, any scaling of the rotary embedding, and the "
        "model's --rotary-base, --norm-epsilon and --moe-aux-loss-coeff where they are left out",
};
