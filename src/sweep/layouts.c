#include "sweep/layouts.h"

#include "cluster/rank_order.h"
#include "model/recipe_defaults.h"
#include "model/split.h"
#include "sweep/open_axes.h"

/* In the order in which a layout's flags are written. */
static const struct {
    const char *name;
    LayoutAxis axis;
    bool makes_jobs; /* where it is given */
} axes[] = {
    {"tp", AXIS_TP},
    {"cp", AXIS_CP},
    {"pp", AXIS_PP},
    {"ep", AXIS_EP},
    {"etp", AXIS_ETP},
    {"micro-batch", AXIS_MICRO_BATCH},
    {"sequence-parallel", AXIS_SEQUENCE_PARALLEL},
    {"recompute", AXIS_RECOMPUTE},
    {"recompute-modules", AXIS_MODULES, true},
    {"recompute-layers", AXIS_RECOMPUTE_LAYERS, true},
    {"loss-chunks", AXIS_LOSS_CHUNKS, true},
    {"zero", AXIS_ZERO},
    {"shard-group", AXIS_SHARD_GROUP, true},
    {"vpp", AXIS_VPP},
    {"schedule", AXIS_SCHEDULE},
    {"overlap", AXIS_OVERLAP, true},
    {"rank-order", AXIS_RANK_ORDER, true},
};

/* For specs to borrow. */
static char even_split[] = SPLIT_EVEN;
static char split_by_time[] = SPLIT_BY_TIME;
static char searched_orders[][sizeof USUAL_RANK_ORDER] = {USUAL_RANK_ORDER,
                                                          DP_OUTERMOST_RANK_ORDER};

static bool is_axis(const char *name, bool may_make_jobs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++)
        if (g_str_equal(axes[i].name, name))
            return may_make_jobs || !axes[i].makes_jobs;
    return false;
}

bool layouts_searches(const char *name)
{
    return is_axis(name, true);
}

bool layouts_has_axis(const char *name)
{
    return is_axis(name, false);
}

bool layouts_replaces(const char *name)
{
    static const char *const companions[] = {"no-sequence-parallel", "layer-split",
                                             "num-layers-per-virtual-pipeline-stage", NULL};
    /* A chunked loss is a kernel that the job has, and costs little. */
    return (layouts_searches(name) && !g_str_equal(name, "loss-chunks")) ||
           g_strv_contains(companions, name);
}

static Choice choice_in(const JobSpec *spec)
{
    const ParallelOptions *sizes = &spec->parallel;
    const Recipe *recipe = &spec->recipe;
    return (Choice){{sizes->tp, sizes->cp, sizes->pp, sizes->ep,
                     sizes->etp, [AXIS_MICRO_BATCH] = recipe->micro_batch,
                     recipe->sequence_parallel, [AXIS_ZERO] = recipe->zero, [AXIS_VPP] = sizes->vpp,
                     [AXIS_SCHEDULE] = (uint32_t)spec->step.schedule,
                     [AXIS_RECOMPUTE] = (uint32_t)recipe->recompute}};
}

void layout_lists_init(LayoutLists *lists, const SweepSpec *spec)
{
    *lists = (LayoutLists){0};
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++) {
        const Axis *axis = sweep_spec_find(spec, axes[i].name);
        if (!axis)
            continue;
        GArray *values = lists->listed[axes[i].axis] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (guint j = 0; j < (axes[i].makes_jobs ? 1 : axis->values->len); j++) {
            g_auto(JobSpec) listed = {0};
            axis_apply(axis, j, &listed);
            const Choice choice = choice_in(&listed);
            g_array_append_vals(values, &choice.of[axes[i].axis], 1);
        }
    }
}

void layout_lists_clear(LayoutLists *lists)
{
    for (size_t i = 0; i < AXIS_COUNT; i++)
        g_clear_pointer(&lists->listed[i], g_array_unref);
}

bool layouts_walk(const LayoutLists *lists, const JobInputs *job, Choice choice, int from, int to,
                  ChoiceFunc *visit, void *context)
{
    /* The values of all axes on the way down, one after another. */
    g_autoptr(GArray) values = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 32);
    guint first[AXIS_COUNT] = {0};
    guint taken[AXIS_COUNT] = {0};
    for (int axis = from; axis >= from && axis < AXIS_COUNT;) {
        const GArray *listed = lists->listed[axis];
        if (taken[axis] == 0) {
            first[axis] = values->len;
            if (listed)
                g_array_append_vals(values, listed->data, listed->len);
            else
                open_axis_add_values(job, &choice, (LayoutAxis)axis, lists->is_proven[axis],
                                     values);
        }
        /* With one TP rank, both values mean the same. */
        bool has_one = axis == AXIS_SEQUENCE_PARALLEL && choice.of[AXIS_TP] == 1;
        if (taken[axis] == (has_one ? 1 : values->len - first[axis])) {
            g_array_set_size(values, first[axis]);
            taken[axis--] = 0;
            continue;
        }
        choice.of[axis] = g_array_index(values, uint32_t, first[axis] + taken[axis]++);
        if (axis + 1 < to)
            axis++;
        else if (!visit(context, &choice))
            return false;
    }
    return true;
}

void layouts_apply(const Choice *choice, const JobInputs *job, JobSpec *spec)
{
    const uint32_t *of = choice->of;
    *spec = *job->spec;
    spec->parallel = (ParallelOptions){of[AXIS_TP], of[AXIS_PP], of[AXIS_VPP],
                                       of[AXIS_CP], of[AXIS_EP], of[AXIS_ETP]};
    spec->recipe.micro_batch = of[AXIS_MICRO_BATCH];
    spec->recipe.sequence_parallel = of[AXIS_SEQUENCE_PARALLEL];
    spec->recipe.no_sequence_parallel = !of[AXIS_SEQUENCE_PARALLEL];
    spec->recipe.recompute = (int)of[AXIS_RECOMPUTE];
    spec->recipe.zero = of[AXIS_ZERO];
    spec->step.schedule =
        of[AXIS_SCHEDULE] == SCHEDULE_BY_CHUNKS ? CHOICE_UNSET : (int)of[AXIS_SCHEDULE];
    spec->step.added_overlap = (int)of[AXIS_OVERLAP];
    if (of[AXIS_RANK_ORDER])
        spec->network.rank_order = searched_orders[of[AXIS_RANK_ORDER] - 1];
    if (of[AXIS_SHARD_GROUP])
        spec->recipe.shard_group = of[AXIS_SHARD_GROUP];
    if (of[AXIS_MODULES])
        spec->recipe.recompute_modules = (int)of[AXIS_MODULES];
    if (of[AXIS_RECOMPUTE_LAYERS])
        spec->recipe.recompute_layers = of[AXIS_RECOMPUTE_LAYERS];
    if (of[AXIS_LOSS_CHUNKS])
        spec->recipe.loss_chunks = of[AXIS_LOSS_CHUNKS];
    if (of[AXIS_BALANCED])
        spec->recipe.layer_split = split_by_time;
    else if (!spec->recipe.layer_split && of[AXIS_PP] > 1 && of[AXIS_VPP] > 0 &&
             training_has_unlike_layers(&job->source->shape, &spec->recipe))
        spec->recipe.layer_split = even_split;
}

bool layouts_is_twin(const Choice *choice, const JobPlan *plan)
{
    return (choice->of[AXIS_BALANCED] && !plan->is_balanced) ||
           (choice->of[AXIS_OVERLAP] & 1U << OVERLAP_EP &&
            !plan->settings.step.pipeline.pairs_passes);
}

static void add_flag(const JobPlan *plan, const char *name, GPtrArray *flags)
{
    g_ptr_array_add(flags, g_strconcat("--", name, NULL));
    g_ptr_array_add(flags, job_spec_format(&plan->settings, name));
}

void layouts_add_flags(const Choice *choice, const JobPlan *plan, GPtrArray *flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++) {
        LayoutAxis axis = axes[i].axis;
        uint32_t value = choice->of[axis];
        bool is_idle = axis == AXIS_EP || axis == AXIS_ETP ? plan->training.shape.experts == 0
                       : axis == AXIS_SEQUENCE_PARALLEL    ? plan->training.layout.tp == 1
                                                           : axes[i].makes_jobs && value == 0;
        if (is_idle)
            continue;
        if (axis == AXIS_SEQUENCE_PARALLEL)
            g_ptr_array_add(flags,
                            g_strdup(value ? "--sequence-parallel" : "--no-sequence-parallel"));
        else
            add_flag(plan, axes[i].name, flags);
    }
    if (choice->of[AXIS_BALANCED]) {
        g_ptr_array_add(flags, g_strdup("--layer-split"));
        g_ptr_array_add(flags, split_format(&plan->training));
    } else if (plan->settings.recipe.layer_split == even_split) {
        add_flag(plan, "layer-split", flags);
    }
}

/* NULL where the flag does nothing. The caller frees it. */
static char *spell_axis(const JobPlan *plan, LayoutAxis axis, const char *name)
{
    const Recipe *recipe = &plan->training.recipe;
    const Layout *layout = &plan->layout;
    const bool is_idle[AXIS_COUNT] = {
        [AXIS_EP] = plan->training.shape.experts == 0,
        [AXIS_ETP] = plan->training.shape.experts == 0,
        [AXIS_SEQUENCE_PARALLEL] = layout->tp == 1,
        [AXIS_MODULES] = recipe->recompute != RECOMPUTE_SELECTIVE,
        [AXIS_RECOMPUTE_LAYERS] = recipe->recompute != RECOMPUTE_FULL,
        [AXIS_SHARD_GROUP] = recipe->zero == 0,
    };
    if (is_idle[axis])
        return NULL;
    if (axis == AXIS_SHARD_GROUP && layout->shard_group == 0)
        return g_strdup_printf("%u", layout_dp(layout) * layout->cp);
    if (axis == AXIS_RECOMPUTE_LAYERS && recipe->recompute_layers == 0)
        return g_strdup_printf("%u", plan->training.shape.layers);
    if (axis == AXIS_RANK_ORDER)
        return g_strdup(rank_order_names[layout->order]);
    if (axis == AXIS_SEQUENCE_PARALLEL)
        return g_strdup(recipe->sequence_parallel ? "yes" : "no");
    return job_spec_format(&plan->settings, name);
}

Ini *layouts_spell_out(const JobPlan *plan)
{
    Ini *flags = ini_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(axes); i++) {
        g_autofree char *value = spell_axis(plan, axes[i].axis, axes[i].name);
        if (value)
            ini_set(flags, axes[i].name, value, 0);
    }
    g_autofree char *split = split_format(&plan->training);
    if (plan->layout.pp > 1)
        ini_set(flags, "layer-split", split_is_even(&plan->training) ? SPLIT_EVEN : split, 0);
    return flags;
}

void layouts_add_spelled(const IniEntry *flag, GPtrArray *flags)
{
    bool is_switch = job_spec_find(flag->key)->type == FIELD_SWITCH;
    bool is_off = is_switch && g_str_equal(flag->value, "no");
    g_ptr_array_add(flags, g_strconcat(is_off ? "--no-" : "--", flag->key, NULL));
    if (!is_switch)
        g_ptr_array_add(flags, g_strdup(flag->value));
}
