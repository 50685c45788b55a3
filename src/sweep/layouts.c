#include "sweep/layouts.h"

#include "base/bounds.h"
#include "model/split.h"

/* The ends of the open axes. A list may go beyond them. */
enum { MOST_TP_NODES = 2, LEAST_CP_TOKENS = 512, MOST_ODD_MICRO_BATCH = 8, MOST_MICRO_BATCH = 64 };

#define SCHEDULE_BY_CHUNKS ((uint32_t)SCHEDULE_COUNT)

static const char *const axis_names[] = {
    "tp",        "cp",   "pp",  "ep",       "etp", "micro-batch", "sequence-parallel",
    "recompute", "zero", "vpp", "schedule", NULL};

/* For specs to borrow. */
static char even_split[] = SPLIT_EVEN;
static char split_by_time[] = SPLIT_BY_TIME;

bool layouts_has_axis(const char *name)
{
    return g_strv_contains(axis_names, name);
}

static void add(GArray *values, uint32_t value)
{
    g_array_append_val(values, value);
}

static Choice choice_in(const JobSpec *spec)
{
    const ParallelOptions *sizes = &spec->parallel;
    const Recipe *recipe = &spec->recipe;
    return (Choice){{sizes->tp, sizes->cp, sizes->pp, sizes->ep, sizes->etp, recipe->micro_batch,
                     recipe->sequence_parallel, (uint32_t)recipe->recompute, recipe->zero,
                     sizes->vpp, (uint32_t)spec->step.schedule}};
}

void layout_lists_init(LayoutLists *lists, const SweepSpec *spec)
{
    *lists = (LayoutLists){0};
    for (size_t i = 0; axis_names[i]; i++) {
        const Axis *axis = sweep_spec_find(spec, axis_names[i]);
        lists->listed[i] = axis ? g_array_new(FALSE, FALSE, sizeof(uint32_t)) : NULL;
        for (guint j = 0; axis && j < axis->values->len; j++) {
            JobSpec listed = {0};
            axis_apply(axis, j, &listed);
            add(lists->listed[i], choice_in(&listed).of[i]);
        }
    }
}

void layout_lists_clear(LayoutLists *lists)
{
    for (size_t i = 0; i < AXIS_COUNT; i++)
        g_clear_pointer(&lists->listed[i], g_array_unref);
}

/* 1 is always among them, so that a job that cannot run still gets to its error. */
static void add_divisors(GArray *values, uint32_t whole, uint32_t other_whole, uint32_t most)
{
    add(values, 1);
    for (uint32_t value = 2; value <= MIN(most, whole); value++)
        if (whole % value == 0 && other_whole % value == 0)
            add(values, value);
}

static void add_micro_batches(GArray *values, uint32_t replica_batch)
{
    add(values, 1);
    for (uint32_t size = 2; size <= MIN(replica_batch, MOST_MICRO_BATCH);
         size = size < MOST_ODD_MICRO_BATCH ? size + 1 : 2 * size)
        if (replica_batch % size == 0)
            add(values, size);
}

/* More chunks help only where the longest one gets shorter. The embedding and the head may each
 * count as a layer. */
static void add_chunk_counts(GArray *values, uint32_t layers, uint32_t stages)
{
    add(values, 1);
    uint32_t longest = (layers + stages - 1) / stages;
    for (uint32_t chunks = 2; stages > 1 && chunks <= LIMIT_CHUNKS && stages * chunks <= layers + 2;
         chunks++) {
        uint32_t positions = stages * chunks;
        uint32_t length = (layers + positions - 1) / positions;
        if (length < longest && (positions <= layers || positions == layers + 2))
            add(values, chunks);
        longest = length;
    }
}

static void add_open_values(const JobInputs *job, const uint32_t *of, LayoutAxis axis,
                            GArray *values)
{
    const ModelShape *shape = &job->source->shape;
    const Recipe *recipe = &job->spec->recipe;
    const Cluster *cluster = &job->platform->allocation.cluster;
    uint32_t gpus = job->platform->allocation.gpus;
    switch (axis) {
    case AXIS_TP:
        add_divisors(values, gpus, shape->heads,
                     MAX(MOST_TP_NODES * job->platform->allocation.ranks_per_node,
                         cluster->fabric.nvlink_domain));
        break;
    case AXIS_CP:
        add_divisors(values, gpus / of[AXIS_TP], recipe->seq / 2, recipe->seq / LEAST_CP_TOKENS);
        break;
    case AXIS_PP:
        add_divisors(values, gpus / of[AXIS_TP] / of[AXIS_CP], 0, MIN(shape->layers, LIMIT_STAGES));
        break;
    case AXIS_EP:
        add_divisors(values, gpus / of[AXIS_PP], shape->experts, shape->experts);
        break;
    case AXIS_ETP:
        add(values, shape->experts > 0 ? 1 : 0);
        if (shape->experts > 0 && of[AXIS_TP] > 1 && shape->expert_ffn_hidden >= shape->hidden)
            add(values, of[AXIS_TP]);
        break;
    case AXIS_MICRO_BATCH:
        add_micro_batches(values, recipe->global_batch /
                                      MAX(gpus / of[AXIS_TP] / of[AXIS_CP] / of[AXIS_PP], 1));
        break;
    case AXIS_SEQUENCE_PARALLEL:
        add(values, of[AXIS_TP] > 1);
        if (of[AXIS_TP] > 1 && shape->experts == 0)
            add(values, false);
        break;
    case AXIS_RECOMPUTE:
        for (uint32_t kind = RECOMPUTE_NONE; kind <= RECOMPUTE_FULL; kind++)
            add(values, kind);
        break;
    case AXIS_ZERO:
        /* Megatron's own default comes second, so that of two equal layouts the usual one wins. */
        g_array_append_vals(values, (const uint32_t[]){1, 0, 2, 3}, 4);
        break;
    case AXIS_VPP:
        if (recipe->layers_per_chunk > 0)
            add(values, 0);
        else
            add_chunk_counts(values, shape->layers, of[AXIS_PP]);
        break;
    case AXIS_SCHEDULE:
        add(values, SCHEDULE_BY_CHUNKS);
        break;
    case AXIS_BALANCED:
        add(values, false);
        /* Among like layers, several chunks already spread the head out. */
        if (of[AXIS_PP] > 1 && !recipe->layer_split &&
            (of[AXIS_VPP] == 1 || (of[AXIS_VPP] > 1 && training_has_unlike_layers(shape, recipe))))
            add(values, true);
        break;
    case AXIS_COUNT:
        g_assert_not_reached();
    }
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
                add_open_values(job, choice.of, (LayoutAxis)axis, values);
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
    if (of[AXIS_BALANCED])
        spec->recipe.layer_split = split_by_time;
    else if (!spec->recipe.layer_split && of[AXIS_PP] > 1 && of[AXIS_VPP] > 0 &&
             training_has_unlike_layers(&job->source->shape, &spec->recipe))
        spec->recipe.layer_split = even_split;
}

bool layouts_is_twin(const Choice *choice, const JobPlan *plan)
{
    return choice->of[AXIS_BALANCED] && !plan->is_balanced;
}

static void add_flag(const JobPlan *plan, const char *name, GPtrArray *flags)
{
    g_ptr_array_add(flags, g_strconcat("--", name, NULL));
    g_ptr_array_add(flags, job_spec_format(&plan->settings, name));
}

void layouts_add_flags(const Choice *choice, const JobPlan *plan, GPtrArray *flags)
{
    for (size_t i = 0; axis_names[i]; i++) {
        bool is_for_experts = i == AXIS_EP || i == AXIS_ETP;
        if (i == AXIS_SEQUENCE_PARALLEL && plan->training.layout.tp > 1)
            g_ptr_array_add(
                flags, g_strdup(choice->of[i] ? "--sequence-parallel" : "--no-sequence-parallel"));
        else if (i != AXIS_SEQUENCE_PARALLEL &&
                 (!is_for_experts || plan->training.shape.experts > 0))
            add_flag(plan, axis_names[i], flags);
    }
    if (choice->of[AXIS_BALANCED]) {
        g_ptr_array_add(flags, g_strdup("--layer-split"));
        g_ptr_array_add(flags, split_format(&plan->training));
    } else if (plan->settings.recipe.layer_split == even_split) {
        add_flag(plan, "layer-split", flags);
    }
}
