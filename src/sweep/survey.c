#include "sweep/survey.h"

#include "base/bounds.h"
#include "base/parallel.h"
#include "launch/megatron/write.h"
#include "model/census.h"
#include "model/memory.h"
#include "sweep/bound.h"
#include "sweep/ladder.h"

enum { MOST_BATCHES = 1 << 20, MOST_IN_UNIT = 32, ORDER_BITS = 32, FAMILY_ORDERS = 1 << 19 };

/* The same layout as another, and so not counted at all. */
#define DROP_AS_TWIN ((Drop)(DROP_COUNT + 1))

/* The layouts of a scenario that have the same groups of ranks. Those that differ only in their
 * count of stages are one unit of work, since they share their blocks. */
typedef struct {
    uint32_t scenario;
    Choice choice;
    Survey survey;
    guint next; /* in its unit; 0 for none */
    guint unit_place;
} Batch;

/* How far a batch has come. */
typedef struct {
    Survey *survey;
    Candidate candidate;
    uint64_t family;
    GArray *families; /* of Choice */
    guint taken;
} BatchCursor;

/* The blocks that one way to save memory gives a family of layouts, and their times. */
typedef struct {
    Choice choice; /* any that has them */
    BlockCache blocks;
    Bounder *bounder;
    uint64_t bounder_builds; /* of the blocks, when it took them */
} Shelf;

typedef struct {
    const SurveyPlan *plan;
    const JobInputs *job;
    Candidate candidate; /* the one at hand */
    uint64_t family;     /* counts the sets of layouts that share their shelves */
    Survey *survey;
    bool stops_at_fit;
    bool has_fit;
    Ladder ladder;
    Shelf shelves[LADDER_MOST_RUNGS];
    uint32_t shelf_count;
    Choice shelved; /* the last family */
} Surveyor;

static void surveyor_clear(Surveyor *surveyor)
{
    for (Shelf *shelf = surveyor->shelves; shelf < surveyor->shelves + LADDER_MOST_RUNGS; shelf++) {
        block_cache_clear(&shelf->blocks);
        g_clear_pointer(&shelf->bounder, bounder_free);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Surveyor, surveyor_clear)

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->feasible, g_array_unref);
    g_clear_pointer(&survey->first_refusal, g_free);
}

/* Why the rules refused a layout. */
static Drop refusal_of(const JobInputs *job, const uint32_t *of)
{
    uint64_t replica = (uint64_t)of[AXIS_TP] * of[AXIS_CP] * of[AXIS_PP];
    uint64_t experts_replica = (uint64_t)MAX(of[AXIS_ETP], 1) * of[AXIS_EP] * of[AXIS_PP];
    uint32_t gpus = job->platform->allocation.gpus;
    if (gpus % replica != 0 || gpus % experts_replica != 0)
        return DROP_GPUS;
    uint64_t unit = gpus / replica * of[AXIS_MICRO_BATCH] * (of[AXIS_VPP] > 1 ? of[AXIS_PP] : 1);
    return job->spec->recipe.global_batch % unit != 0 ? DROP_BATCH : DROP_RULES;
}

/* What the user listed is looked at, whether Megatron takes it or not. */
static bool is_refused_by_megatron(const Surveyor *surveyor, const JobPlan *plan)
{
    static const size_t axes[BLAME_COUNT] = {
        [BLAME_TP] = AXIS_TP,
        [BLAME_CP] = AXIS_CP,
        [BLAME_PP] = AXIS_PP,
        [BLAME_EP] = AXIS_EP,
        [BLAME_ETP] = AXIS_ETP,
        [BLAME_RANK_ORDER] = AXIS_RANK_ORDER,
        [BLAME_VPP] = AXIS_VPP,
        [BLAME_SEQUENCE_PARALLEL] = AXIS_SEQUENCE_PARALLEL,
        [BLAME_OVERLAP] = AXIS_OVERLAP,
        [BLAME_ZERO] = AXIS_ZERO,
        [BLAME_SHARD_GROUP] = AXIS_SHARD_GROUP,
        [BLAME_RECOMPUTE] = AXIS_RECOMPUTE,
        [BLAME_MODULES] = AXIS_MODULES,
    };
    unsigned open = 0;
    for (size_t blame = 0; blame < BLAME_COUNT; blame++)
        open |= surveyor->plan->lists->listed[axes[blame]] ? 0 : 1U << blame;
    return megatron_blame(plan) & open;
}

static Shelf *shelf_for(Surveyor *surveyor, const Choice *choice)
{
    const uint32_t *of = choice->of;
    Shelf *shelf = surveyor->shelves;
    for (; shelf < surveyor->shelves + surveyor->shelf_count; shelf++) {
        const uint32_t *own = shelf->choice.of;
        if (own[AXIS_RECOMPUTE] == of[AXIS_RECOMPUTE] && own[AXIS_MODULES] == of[AXIS_MODULES] &&
            own[AXIS_LOSS_CHUNKS] == of[AXIS_LOSS_CHUNKS] &&
            !own[AXIS_RECOMPUTE_LAYERS] == !of[AXIS_RECOMPUTE_LAYERS])
            return shelf;
    }
    g_assert(surveyor->shelf_count < LADDER_MOST_RUNGS);
    surveyor->shelf_count++;
    shelf->choice = *choice;
    block_cache_clear(&shelf->blocks);
    return shelf;
}

static bool fits(Surveyor *surveyor, Shelf *shelf, const JobPlan *plan)
{
    Survey *survey = surveyor->survey;
    const Blocks *blocks = block_cache_get(&shelf->blocks, &plan->training, job_plan_comm(plan));
    /* By how much it fails matters only for the closest, and only while none fits. */
    double most_excess_bytes = surveyor->has_fit || surveyor->stops_at_fit ? 0
                               : survey->closest_excess_bytes > 0 ? survey->closest_excess_bytes
                                                                  : G_MAXDOUBLE;
    Memory memory = memory_peak_up_to(&plan->training, blocks, &plan->settings.step,
                                      job_plan_cluster(plan), most_excess_bytes);
    double excess_bytes = memory_excess_bytes(&memory);
    surveyor->candidate.peak_memory_bytes = memory_whole_peak_bytes(&memory);
    if (excess_bytes > 0 &&
        (survey->closest_excess_bytes <= 0 || excess_bytes < survey->closest_excess_bytes)) {
        survey->closest = surveyor->candidate;
        survey->closest_excess_bytes = excess_bytes;
    }
    return excess_bytes <= 0;
}

/* DROP_COUNT where the layout is feasible. */
static Drop judge(Surveyor *surveyor, Shelf *shelf, const JobSpec *spec, JobPlan *plan)
{
    const JobInputs *job = surveyor->job;
    Survey *survey = surveyor->survey;
    g_autoptr(GError) error = NULL;
    if (!job_plan_settle((JobInputs){spec, job->platform, job->source, &shelf->blocks}, NULL, plan,
                         survey->first_refusal ? NULL : &error)) {
        if (error)
            survey->first_refusal = g_strdup(error->message);
        return refusal_of(job, surveyor->candidate.choice.of);
    }
    /* `run` would take it as one chunk, which is another layout of the sweep. */
    if (plan->training.chunks < surveyor->candidate.choice.of[AXIS_VPP]) {
        if (!survey->first_refusal)
            survey->first_refusal = g_strdup_printf(
                "%s: several chunks need several stages; expected --vpp 1", spec->recipe.model);
        return DROP_RULES;
    }
    ladder_learn(&surveyor->ladder, plan);
    if (layouts_is_twin(&surveyor->candidate.choice, plan))
        return DROP_AS_TWIN;
    if (is_refused_by_megatron(surveyor, plan))
        return DROP_MEGATRON;
    const Launcher *launcher = surveyor->plan->launcher;
    const char *objection = launcher ? launcher->objection(plan) : NULL;
    if (!survey->first_objection)
        survey->first_objection = objection;
    if (objection)
        return DROP_LAUNCHER;
    return fits(surveyor, shelf, plan) ? DROP_COUNT : DROP_MEMORY;
}

static void add_feasible(Surveyor *surveyor, Shelf *shelf, const JobPlan *plan)
{
    if (!shelf->bounder)
        shelf->bounder = bounder_new();
    if (shelf->bounder_builds != shelf->blocks.builds)
        bounder_take_blocks(shelf->bounder, plan, shelf->blocks.blocks);
    shelf->bounder_builds = shelf->blocks.builds;
    surveyor->candidate.least_score =
        score_of(surveyor->plan->rank_by, plan, bound_by_stages(shelf->bounder, plan));
    g_array_append_val(surveyor->survey->feasible, surveyor->candidate);
}

static RungVerdict try_rung(void *context, const Choice *choice, bool is_probe)
{
    Surveyor *surveyor = context;
    surveyor->candidate.choice = *choice;
    surveyor->candidate.order += !is_probe;
    Shelf *shelf = shelf_for(surveyor, choice);
    JobSpec spec;
    layouts_apply(choice, surveyor->job, &spec);
    JobPlan plan;
    Drop drop = judge(surveyor, shelf, &spec, &plan);
    surveyor->has_fit |= drop == DROP_COUNT;
    if (!is_probe && drop < DROP_COUNT)
        surveyor->survey->dropped[drop]++;
    else if (!is_probe && drop == DROP_COUNT && !surveyor->stops_at_fit)
        add_feasible(surveyor, shelf, &plan);
    job_plan_clear(&plan);
    return drop == DROP_COUNT    ? RUNG_FITS
           : drop == DROP_MEMORY ? RUNG_TOO_LARGE
           : drop == DROP_MEGATRON || drop == DROP_LAUNCHER || drop == DROP_AS_TWIN
               ? RUNG_LEFT_OUT
               : RUNG_CANNOT_RUN;
}

static bool visit_layout(void *context, const Choice *choice)
{
    Surveyor *surveyor = context;
    ladder_climb(&surveyor->ladder, *choice);
    return !(surveyor->stops_at_fit && surveyor->has_fit);
}

/* Whether two choices agree before `end`, but for their count of stages. */
static bool agree_before(int end, const Choice *a, const Choice *b)
{
    for (int axis = 0; axis < end; axis++)
        if (axis != AXIS_PP && a->of[axis] != b->of[axis])
            return false;
    return true;
}

static bool visit_family(void *context, const Choice *choice)
{
    Surveyor *surveyor = context;
    const SurveyPlan *plan = surveyor->plan;
    /* Its orders start at a place of their own, since a shard knows only its own families' rungs.
     */
    surveyor->candidate.order = (surveyor->candidate.order | (FAMILY_ORDERS - 1)) + 1;
    if (!agree_before(AXIS_AFTER_BLOCKS, choice, &surveyor->shelved))
        surveyor->shelf_count = 0;
    surveyor->shelved = *choice;
    surveyor->ladder = (Ladder){plan->lists, try_rung, surveyor};
    bool is_own = surveyor->family++ % plan->shard.count == plan->shard.index;
    return progress_check(plan->progress, NULL) &&
           (!is_own || layouts_walk(plan->lists, surveyor->job, *choice, AXIS_AFTER_BLOCKS,
                                    AXIS_FIRST_SAVING, visit_layout, surveyor));
}

typedef struct {
    const SurveyPlan *plan;
    GArray *batches;
    uint32_t scenario;
    uint64_t first; /* counts those of the scenarios before */
} Batches;

static bool add_family(void *context, const Choice *choice)
{
    g_array_append_vals(context, choice, 1);
    return true;
}

static const Choice *next_family(const BatchCursor *cursor)
{
    return cursor->taken < cursor->families->len
               ? &g_array_index(cursor->families, Choice, cursor->taken)
               : NULL;
}

/* Each batch keeps its own order, and like families of all are taken one after another. */
static bool take_like_families(Surveyor *surveyor, BatchCursor *cursors, guint count)
{
    const Choice *least = NULL;
    for (guint i = 0; i < count; i++) {
        const Choice *next = next_family(&cursors[i]);
        if (next && (!least || next->of[AXIS_MICRO_BATCH] < least->of[AXIS_MICRO_BATCH]))
            least = next;
    }
    for (BatchCursor *cursor = cursors; least && cursor < cursors + count; cursor++) {
        const Choice *next = next_family(cursor);
        if (!next || !agree_before(AXIS_AFTER_BLOCKS, next, least))
            continue;
        surveyor->survey = cursor->survey;
        surveyor->candidate = cursor->candidate;
        surveyor->family = cursor->family + cursor->taken++;
        if (!visit_family(surveyor, next))
            return false;
        cursor->candidate = surveyor->candidate;
    }
    return least != NULL;
}

static bool survey_batch(void *context, guint index, GError **error)
{
    const Batches *all = context;
    const SurveyPlan *plan = all->plan;
    Batch *batch = &g_array_index(all->batches, Batch, index);
    const Scenario *scenario = plan->scenarios->list->pdata[batch->scenario];
    if (batch->unit_place > 0)
        return true;
    BatchCursor cursors[MOST_IN_UNIT];
    guint count = 0;
    for (guint i = index; count == 0 || i > 0; i = batch->next) {
        batch = &g_array_index(all->batches, Batch, i);
        batch->survey.feasible = g_array_new(FALSE, FALSE, sizeof(Candidate));
        uint64_t place = all->first + i;
        Candidate first = {.scenario = batch->scenario, .order = place << ORDER_BITS};
        if (scenario->path) {
            /* A file has nothing to drop or to bound before it is simulated. */
            g_array_append_vals(batch->survey.feasible, &first,
                                place % plan->shard.count == plan->shard.index);
            return true;
        }
        GArray *families = g_array_new(FALSE, FALSE, sizeof(Choice));
        layouts_walk(plan->lists, &scenario->job, batch->choice, AXIS_AFTER_GROUPS,
                     AXIS_AFTER_BLOCKS, add_family, families);
        cursors[count++] = (BatchCursor){&batch->survey, first, place, families};
    }
    g_auto(Surveyor) surveyor = {plan, &scenario->job};
    while (take_like_families(&surveyor, cursors, count))
        continue;
    for (guint i = 0; i < count; i++)
        g_array_unref(cursors[i].families);
    return progress_check(plan->progress, error);
}

static bool add_batch(void *context, const Choice *choice)
{
    enum { MOST_APART = 64 };
    Batches *all = context;
    guint index = all->batches->len;
    Batch batch = {all->scenario, *choice};
    for (guint back = 1; back <= MIN(index, MOST_APART) && batch.unit_place == 0; back++) {
        Batch *other = &g_array_index(all->batches, Batch, index - back);
        if (other->scenario == batch.scenario && other->next == 0 &&
            other->unit_place + 1 < MOST_IN_UNIT &&
            agree_before(AXIS_AFTER_GROUPS, choice, &other->choice)) {
            other->next = index;
            batch.unit_place = other->unit_place + 1;
        }
    }
    g_array_append_val(all->batches, batch);
    return all->batches->len <= MOST_BATCHES;
}

static void absorb(Survey *survey, Survey *part)
{
    if (part->feasible)
        g_array_append_vals(survey->feasible, part->feasible->data, part->feasible->len);
    for (Drop drop = 0; drop < DROP_COUNT; drop++)
        survey->dropped[drop] += part->dropped[drop];
    if (!survey->first_refusal)
        survey->first_refusal = g_steal_pointer(&part->first_refusal);
    if (!survey->first_objection)
        survey->first_objection = part->first_objection;
    if (part->closest_excess_bytes > 0 &&
        (survey->closest_excess_bytes <= 0 ||
         part->closest_excess_bytes < survey->closest_excess_bytes)) {
        survey->closest = part->closest;
        survey->closest_excess_bytes = part->closest_excess_bytes;
    }
    survey_clear(part);
}

bool survey_take(const SurveyPlan *plan, uint32_t index, Survey *survey, GError **error)
{
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(Batch));
    Batches all = {plan, batches, index, survey->batch_count};
    if (!survey->feasible)
        survey->feasible = g_array_new(FALSE, FALSE, sizeof(Candidate));
    const Scenario *scenario = plan->scenarios->list->pdata[index];
    const Choice none = {0};
    if (!(scenario->path ? add_batch(&all, &none)
                         : layouts_walk(plan->lists, &scenario->job, none, 0, AXIS_AFTER_GROUPS,
                                        add_batch, &all)))
        return fail(error, ERROR_USAGE,
                    "the lists make too many combinations of TP, CP, PP and EP; the limit is %d",
                    MOST_BATCHES);
    survey->batch_count += batches->len;
    /* Of several scenarios, it is they that are counted. */
    Progress *shown = plan->scenarios->list->len == 1 ? plan->progress : NULL;
    progress_begin(shown, "listing layouts", batches->len);
    bool has_ended = parallel_for_on(plan->threads, batches->len, survey_batch, &all, shown, error);
    for (guint i = 0; i < batches->len; i++)
        absorb(survey, &g_array_index(batches, Batch, i).survey);
    return has_ended;
}

/* What all GPUs together hold at least of weights, gradients and optimizer state. */
static double least_state_bytes(const JobInputs *job)
{
    Training training = {
        .recipe = job->spec->recipe, .layout = {1, 1, 1, 1, 1, 1, 1}, .has_one_fp8_copy = true};
    Recipe *recipe = &training.recipe;
    if (recipe_offloads(recipe, OFFLOAD_WEIGHTS))
        return 0;
    recipe->traits = job->platform->allocation.cluster.stacks[recipe->stack].traits;
    recipe->gradients = GRADIENTS_16_BIT;
    double all = census_of(&job->source->shape, NULL).parameters;
    double trainable = recipe->lora_rank > 0 ? 0 : all;
    double least = G_MAXDOUBLE;
    for (recipe->zero = 1; recipe->zero <= 3; recipe->zero++) {
        WeightStates states =
            weights_states(&training, &(Weights){all, trainable, all, trainable}, WEIGHTS_DENSE);
        bool is_away = recipe_offloads(recipe, OFFLOAD_OPTIMIZER);
        least = MIN(least, states.weight_bytes + states.gradient_bytes +
                               (is_away ? 0 : states.optimizer_bytes));
    }
    return least;
}

bool survey_finds_fit(const SurveyPlan *whole_plan, const JobInputs *job, Choice choice, int from)
{
    SurveyPlan plan = *whole_plan;
    plan.shard = (Shard){0, 1};
    g_auto(Survey) survey = {0};
    g_auto(Surveyor) surveyor = {&plan, job, .survey = &survey, .stops_at_fit = true};
    return !layouts_walk(plan.lists, job, choice, from, AXIS_AFTER_BLOCKS, visit_family, &surveyor);
}

uint32_t survey_fewest_gpus(const SurveyPlan *plan, uint32_t index)
{
    /* Every count of nodes is tried at first, and then this many in each doubling. */
    enum { STEPS_A_DOUBLING = 64, MOST_GPUS = 1 << 17 };
    JobInputs job = ((const Scenario *)plan->scenarios->list->pdata[index])->job;
    Platform larger;
    platform_copy(job.platform, &larger);
    /* Only memory counts here. */
    larger.comm.wiring = NULL;
    job.platform = &larger;
    Allocation *allocation = &larger.allocation;

    double least_gpus = least_state_bytes(&job) / (allocation->cluster.gpu.memory_gib * 0x1p30);
    progress_begin(plan->progress, "looking for more GPUs", 0);
    while (allocation->gpus < MOST_GPUS) {
        uint32_t step =
            allocation->gpus < allocation->ranks_per_node ? 1 : allocation->ranks_per_node;
        while (step * 2 * STEPS_A_DOUBLING <= allocation->gpus)
            step *= 2;
        allocation->gpus = (allocation->gpus / step + 1) * step;
        if (allocation->gpus < least_gpus)
            continue;
        if (survey_finds_fit(plan, &job, (Choice){0}, 0))
            return progress_check(plan->progress, NULL) ? allocation->gpus : 0;
    }
    return 0;
}
