#include "sweep/survey.h"

#include "base/bounds.h"
#include "base/parallel.h"
#include "model/census.h"
#include "sweep/surveyor.h"

enum { MOST_BATCHES = 1 << 20, MOST_IN_UNIT = 32, ORDER_BITS = 32 };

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

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->feasible, g_array_unref);
    g_clear_pointer(&survey->first_refusal, g_free);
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
        if (!next || !choices_agree_before(AXIS_AFTER_BLOCKS, next, least))
            continue;
        surveyor->survey = cursor->survey;
        surveyor->candidate = cursor->candidate;
        surveyor->family = cursor->family + cursor->taken++;
        if (!surveyor_visit_family(surveyor, next))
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
            choices_agree_before(AXIS_AFTER_GROUPS, choice, &other->choice)) {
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
    return !layouts_walk(plan.lists, job, choice, from, AXIS_AFTER_BLOCKS, surveyor_visit_family,
                         &surveyor);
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
