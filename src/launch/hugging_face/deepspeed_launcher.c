/* A job as DeepSpeed's JSON. */
#include <json.h>

#include "base/format_versions.h"
#include "launch/hugging_face/deepspeed.h"
#include "launch/launcher.h"

static const char *objection(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    const Layout *layout = &training->layout;
    const Objection rules[] = {
        {training_has(training, TRAIT_MEGATRON_FLAGS), "its stack is Megatron"},
        {training_positions(training) > 1 || layout->cp > 1 || layout->ep > 1 ||
             plan->settings.step.schedule != SCHEDULE_1F1B,
         "DeepSpeed's JSON has no pipeline, CP or EP"},
        {layout->tp > 1 && (recipe->sequence_parallel || recipe->zero == 3),
         "DeepSpeed's TP excludes sequence parallelism and ZeRO-3"},
        {layout->order != RANK_ORDER_PP_OUTERMOST, "DeepSpeed's TP ranks are neighbours"},
        {layout->shard_group > 0 && recipe->zero < 3, "DeepSpeed has shard groups only for ZeRO-3"},
        {recipe->zero >= 2 && recipe->accumulate == ACCUMULATE_UNSHARDED,
         "DeepSpeed reduces sharded gradients in every micro-batch"},
        {recipe->zero == 0 && recipe_offloads(recipe, OFFLOAD_OPTIMIZER),
         "DeepSpeed offloads the optimizer only under ZeRO"},
        {recipe_is_narrow(recipe), "DeepSpeed's JSON has only bf16 and fp16"},
        {recipe->optimizer != OPTIMIZER_ADAM && recipe->optimizer != OPTIMIZER_MUON,
         "DeepSpeed keeps its optimizer's state in fp32"},
        {0},
    };
    return first_objection(rules);
}

static json_object *add_section(json_object *parent, const char *key)
{
    json_object *section = json_object_new_object();
    json_object_object_add(parent, key, section);
    return section;
}

static void add_number(json_object *parent, const char *key, uint32_t number)
{
    json_object_object_add(parent, key, json_object_new_int64(number));
}

static void add_text(json_object *parent, const char *key, const char *text)
{
    json_object_object_add(parent, key, json_object_new_string(text));
}

static void add_switch(json_object *parent, const char *key, bool is_on)
{
    json_object_object_add(parent, key, json_object_new_boolean(is_on));
}

static void add_zero(json_object *zero, const JobPlan *plan)
{
    const Recipe *recipe = &plan->training.recipe;
    add_number(zero, "stage", recipe->zero);
    add_switch(zero, "overlap_comm", step_overlaps(&plan->settings.step, OVERLAP_DP));
    if (plan->layout.shard_group > 0)
        add_number(zero, "mics_shard_size", plan->layout.shard_group);
    const char *const offloads[] = {
        [OFFLOAD_OPTIMIZER] = "offload_optimizer", [OFFLOAD_WEIGHTS] = "offload_param"};
    for (Offload what = 0; what < G_N_ELEMENTS(offloads); what++) {
        if (!recipe_offloads(recipe, what))
            continue;
        json_object *offload = add_section(zero, offloads[what]);
        add_text(offload, "device", "cpu");
        add_switch(offload, "pin_memory", true);
    }
}

/* Whether DeepSpeed's own keys, or the lack of them, give this flag its value. */
static bool is_implied(const JobPlan *plan, const char *flag)
{
    static const char *const always[] = {"global-batch",
                                         "micro-batch",
                                         "precision",
                                         "grad-reduce",
                                         "zero",
                                         "shard-group",
                                         "accumulate",
                                         "optimizer",
                                         "sequence-parallel",
                                         "no-sequence-parallel",
                                         "cp-comm",
                                         "ep-comm",
                                         "layer-split",
                                         "num-layers-per-virtual-pipeline-stage",
                                         "schedule",
                                         NULL};
    const Recipe *recipe = &plan->training.recipe;
    if (g_str_equal(flag, "gradients"))
        return recipe->gradients == GRADIENTS_FP32 || recipe->zero == 1;
    if (g_str_equal(flag, "offload"))
        return recipe->offload < 1 << OFFLOAD_ACTIVATIONS;
    if (g_str_equal(flag, "overlap"))
        return (plan->settings.step.overlap & ~(1 << OVERLAP_DP)) == 0;
    return g_strv_contains(always, flag);
}

static void add_flags(json_object *own, const JobPlan *plan, const Field *fields)
{
    g_auto(JobSpec) usual = {0};
    job_spec_init(&usual);
    for (const Field *field = fields; field->name; field++) {
        g_autofree char *text = job_spec_format(&plan->settings, field->name);
        g_autofree char *usual_text = job_spec_format(&usual, field->name);
        bool is_news = g_strcmp0(text, usual_text) != 0 || g_str_equal(field->name, "recompute");
        if (text && is_news && !is_implied(plan, field->name))
            add_text(own, field->name, text);
    }
}

static char *write_json(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    json_object *root = json_object_new_object();
    add_number(root, "train_batch_size", recipe->global_batch);
    add_number(root, "train_micro_batch_size_per_gpu", recipe->micro_batch);
    add_number(root, "gradient_accumulation_steps", training->micro_batches);
    add_switch(add_section(root, precision_names[recipe->precision]), "enabled", true);
    add_zero(add_section(root, "zero_optimization"), plan);
    if (recipe->grad_reduce == GRADIENTS_FP32)
        add_text(root, "communication_data_type", "fp32");
    if (recipe->gradients == GRADIENTS_FP32 && recipe->zero == 1)
        add_text(add_section(root, "data_types"), "grad_accum_dtype", "fp32");
    if (recipe->optimizer == OPTIMIZER_MUON)
        add_text(add_section(root, "optimizer"), "type", "Muon");
    if (training->layout.tp > 1)
        add_number(add_section(root, "tensor_parallel"), "autotp_size", training->layout.tp);
    json_object *own = add_section(root, DEEPSPEED_OWN_MEMBER);
    add_number(own, "format_version", DEEPSPEED_OWN_VERSION);
    add_number(own, "gpus", plan->layout.gpus);
    add_flags(own, plan, recipe_fields);
    add_flags(own, plan, step_fields);
    char *text = g_strdup(json_object_to_json_string_ext(
        root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(root);
    return text;
}

const Launcher deepspeed_launcher = {
    .title = "DeepSpeed",
    .assumed = (const char *const[]){"stack", "transformers", NULL},
    .objection = objection,
    .write = write_json,
    .advice =
        "DeepSpeed has no keys for the model, the sequence, recompute, loss chunks or LoRA, so "
        "your script must set what the member \"" DEEPSPEED_OWN_MEMBER "\" lists",
};
