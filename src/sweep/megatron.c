#include "sweep/megatron.h"

#include "model/shape_keys.h"
#include "sweep/arguments.h"
#include "sweep/megatron_model.h"

enum { FIRST_BLACKWELL_CAPABILITY = 10 };

const char *megatron_objection(const JobPlan *plan, unsigned *axes)
{
    const Training *training = &plan->training;
    const StepOptions *step = &plan->settings.step;
    uint32_t stages = training->layout.pp;
    const struct {
        bool is_broken;
        unsigned axes;
        const char *text;
    } rules[] = {
        {!training_has(training, TRAIT_MEGATRON_FLAGS), 0, "its stack is not Megatron"},
        {training->recipe.zero >= 2 && stages > 1, 1U << AXIS_ZERO | 1U << AXIS_PP,
         "Megatron's FSDP may fail with several stages"},
        {training->chunks > 1 && stages < (step_overlaps(step, OVERLAP_PP) ? 2 : 3),
         1U << AXIS_VPP | 1U << AXIS_PP,
         "Megatron interleaves 2 stages or more, and 3 without pp overlap"},
        {step_overlaps(step, OVERLAP_TP) && training->layout.tp > 1 &&
             !training->recipe.sequence_parallel,
         1U << AXIS_SEQUENCE_PARALLEL, "Megatron's tp overlap needs sequence parallelism"},
        {training->shape.experts > 0 && training->layout.etp > 1 &&
             (training->shape.biases || shape_count(&training->shape, "expert_bias")),
         1U << AXIS_ETP, "Megatron does not split experts that have biases"},
        {step->pipeline.pairs_passes && training->recipe.recompute == RECOMPUTE_FULL,
         1U << AXIS_RECOMPUTE, "Megatron's ep overlap excludes full recompute"},
        {(stages > 1 || schedules[step->schedule]->splits_backward) &&
             step->schedule != (training->chunks > 1 ? SCHEDULE_INTERLEAVED : SCHEDULE_1F1B),
         step->schedule == SCHEDULE_INTERLEAVED ? 1U << AXIS_VPP : 0,
         "Megatron has only 1f1b, and interleaved with several chunks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        *axes = rules[i].axes;
        if (rules[i].is_broken)
            return rules[i].text;
    }
    *axes = 0;
    return NULL;
}

static void add_dispatch(GString *out, const JobPlan *plan)
{
    const Training *training = &plan->training;
    bool uses_deepep =
        training->recipe.ep_comm == EP_DEEPEP &&
        layout_group_shape(&training->layout, job_plan_cluster(plan), GROUP_EP, 0).nodes > 1;
    add_if(out, true,
           uses_deepep ? "moe-token-dispatcher-type flex --moe-enable-deepep"
                       : "moe-token-dispatcher-type alltoall");
    add_if(out, true, "moe-grouped-gemm");
    add_count(out, "expert-model-parallel-size", training->layout.ep, 1);
    add_count(out, "expert-tensor-parallel-size", training->layout.etp, training->layout.tp);
}

static void add_recipe(GString *out, const Training *training)
{
    const Recipe *recipe = &training->recipe;
    add_count(out, "micro-batch-size", recipe->micro_batch, 0);
    add_count(out, "global-batch-size", recipe->global_batch, 0);
    add_if(out, true, recipe->precision == PRECISION_FP16 ? "fp16" : "bf16");
    add_if(out, recipe_is_narrow(recipe), "fp8-format hybrid");
    add_if(out, recipe->precision == PRECISION_MXFP8, "fp8-recipe mxfp8");
    add_if(out, recipe->precision != PRECISION_FP16 && recipe->gradients == GRADIENTS_16_BIT,
           "grad-reduce-in-bf16");
    add_if(out, recipe->precision == PRECISION_FP16 && recipe->gradients == GRADIENTS_FP32,
           "accumulate-allreduce-grads-in-fp32");
    add_if(out, recipe->zero >= 1, "use-distributed-optimizer");
    add_if(out, recipe->zero >= 2, "use-megatron-fsdp --ckpt-format fsdp_dtensor");
    add_if(out, recipe->zero == 2, "data-parallel-sharding-strategy optim_grads");
    add_if(out, recipe->zero == 3, "data-parallel-sharding-strategy optim_grads_params");
    add_if(out, recipe->recompute == RECOMPUTE_SELECTIVE, "recompute-granularity selective");
    add_if(out, recipe->recompute == RECOMPUTE_FULL,
           "recompute-granularity full --recompute-method uniform --recompute-num-layers 1");
    add_if(out, recipe->attention == ATTENTION_UNFUSED, "attention-backend unfused");
    add_if(out, !training_has(training, TRAIT_FUSED_GRADIENT_SUM), "transformer-impl local");
    add_if(out,
           !training_has(training, TRAIT_FUSED_GRADIENT_SUM) &&
               recipe->attention == ATTENTION_FLASH,
           "use-flash-attn");
}

char *megatron_arguments(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const StepOptions *step = &plan->settings.step;
    GString *out = g_string_new(NULL);
    megatron_add_model(out, training);
    if (training->shape.experts > 0)
        add_dispatch(out, plan);
    add_count(out, "tensor-model-parallel-size", training->layout.tp, 1);
    add_if(out, training->recipe.sequence_parallel, "sequence-parallel");
    add_count(out, "context-parallel-size", training->layout.cp, 1);
    megatron_add_cp_types(out, training, job_plan_cluster(plan));
    add_count(out, "pipeline-model-parallel-size", training->layout.pp, 1);
    megatron_add_split(out, training);
    add_recipe(out, training);
    add_if(out, step_overlaps(step, OVERLAP_DP), "overlap-grad-reduce");
    add_if(out, step_overlaps(step, OVERLAP_DP) && training->recipe.zero >= 1,
           "overlap-param-gather");
    add_if(out, step_overlaps(step, OVERLAP_TP) && training->layout.tp > 1, "tp-comm-overlap");
    add_if(out, step->pipeline.pairs_passes, "overlap-moe-expert-parallel-comm");
    add_if(out, training->chunks > 1 && !step_overlaps(step, OVERLAP_PP),
           "no-overlap-p2p-communication");
    return g_string_free(out, FALSE);
}

const char *megatron_environment(const JobPlan *plan)
{
    const Training *training = &plan->training;
    bool needs_order = (training->layout.tp > 1 || training->layout.cp > 1) &&
                       training->recipe.zero < 2 &&
                       job_plan_cluster(plan)->gpu.compute_capability < FIRST_BLACKWELL_CAPABILITY;
    return needs_order ? "CUDA_DEVICE_MAX_CONNECTIONS=1" : NULL;
}
