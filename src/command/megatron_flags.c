#include "command/megatron_flags.h"

#include "base/names.h"
#include "launch/megatron/names.h"

#define AT(member) offsetof(MegatronFlags, member)

const Field megatron_fields[] = {
    {"bf16", FIELD_SWITCH, AT(bf16), .help = "--precision bf16"},
    {"fp16", FIELD_SWITCH, AT(fp16), .help = "--precision fp16"},
    {"use-distributed-optimizer", FIELD_SWITCH, AT(use_distributed_optimizer), .help = "--zero 1"},
    {"recompute-activations", FIELD_SWITCH, AT(recompute_activations),
     .help = "--recompute selective"},
    {"grad-reduce-in-bf16", FIELD_SWITCH, AT(grad_reduce_in_bf16), .help = "--gradients 16-bit"},
    {"use-flash-attn", FIELD_SWITCH, AT(use_flash_attn), .help = "--attention flash"},
    {"cp-comm-type", FIELD_CHOICE, AT(cp_comm_type), .help = "--cp-comm",
     .choices = megatron_cp_comm_types},
    {0},
};

bool megatron_flags_apply(const MegatronFlags *flags, const Invocation *invocation, Recipe *recipe,
                          GError **error)
{
    if (flags->bf16 && flags->fp16)
        return fail(error, ERROR_USAGE, "--bf16 and --fp16 exclude each other");
    /* In Megatron, fp8 goes with --bf16. */
    const struct {
        bool is_given;
        const char *name;
        const char *value;
    } meanings[] = {
        {flags->bf16 && !recipe_is_narrow(recipe), "precision", "bf16"},
        {flags->fp16, "precision", "fp16"},
        {flags->use_distributed_optimizer && recipe->zero < 2, "zero", "1"},
        {flags->recompute_activations, "recompute", "selective"},
        {flags->grad_reduce_in_bf16, "gradients", "16-bit"},
        {flags->use_flash_attn, "attention", "flash"},
        {flags->cp_comm_type != CHOICE_UNSET, "cp-comm",
         cp_comm_names[MAX(flags->cp_comm_type, 0)]},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (!meanings[i].is_given)
            continue;
        const Field *field = fields_find(recipe_fields, meanings[i].name);
        g_autofree char *typed = field_format(field, recipe);
        if (invocation && g_hash_table_contains(invocation->given, field->name) &&
            !g_str_equal(typed, meanings[i].value))
            return fail(error, ERROR_USAGE, "--%s %s contradicts a Megatron flag that means %s",
                        field->name, typed, meanings[i].value);
        if (!field_parse(field, recipe, meanings[i].value, field->name, PLACE_CALL, error))
            return false;
    }
    return true;
}

static bool is_any_typed(const Invocation *invocation)
{
    for (guint i = 0; i < invocation->typed->len; i++) {
        const TypedFlag *flag = &g_array_index(invocation->typed, TypedFlag, i);
        if (flag->is_alias && job_spec_find(flag->field->name))
            return true;
    }
    return invocation_first_given(invocation, megatron_fields) != NULL;
}

void megatron_flags_note_defaults(const Invocation *invocation, const JobPlan *plan)
{
    if (!job_plan_is_model(plan) || !is_any_typed(invocation))
        return;
    const Recipe *recipe = &plan->training.recipe;
    bool has_replicas = layout_dp(&plan->layout) * plan->layout.cp > 1;
    const struct {
        bool differs;
        const char *what;
        const char *flags[3]; /* any of which chooses it */
    } defaults[] = {
        {true, "16-bit precision", {"precision", "bf16", "fp16"}},
        {has_replicas && recipe->zero > 0, "ZeRO-1", {"zero", "use-distributed-optimizer"}},
        {recipe->sequence_parallel, "sequence parallelism", {"sequence-parallel"}},
        {has_replicas && plan->settings.step.overlap & 1 << OVERLAP_DP,
         "overlapped gradients",
         {"overlap"}},
    };
    g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        bool is_assumed = defaults[i].differs;
        for (size_t j = 0; j < G_N_ELEMENTS(defaults[i].flags) && defaults[i].flags[j]; j++)
            is_assumed &= !g_hash_table_contains(invocation->given, defaults[i].flags[j]);
        if (is_assumed)
            g_ptr_array_add(assumed, g_strdup(defaults[i].what));
    }
    g_autofree char *list = names_enumerate(assumed, "");
    if (assumed->len > 0)
        notes_add(invocation->notes,
                  "stepsim assumes %s, which Megatron-LM has only when asked; for Megatron's own "
                  "defaults, give its script or its line of flags with --launch",
                  list);
}
