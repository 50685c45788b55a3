#include "sweep/surveyor.h"

#include "launch/megatron/write.h"
#include "model/memory.h"

enum { FAMILY_ORDERS = 1 << 19 };

/* The same layout as another, and so not counted at all. */
#define DROP_AS_TWIN ((Drop)(DROP_COUNT + 1))

void surveyor_clear(Surveyor *surveyor)
{
    for (Shelf *shelf = surveyor->shelves; shelf < surveyor->shelves + LADDER_MOST_RUNGS; shelf++) {
        block_cache_clear(&shelf->blocks);
        g_clear_pointer(&shelf->bounder, bounder_free);
    }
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
    shelf->blocks.lender = shelf > surveyor->shelves ? &shelf[-1].blocks : NULL;
    shelf->blocks.has_whole_passes = !surveyor->plan->lists->listed[AXIS_SCHEDULE];
    shelf->blocks.may_pair = !surveyor->plan->lists->listed[AXIS_OVERLAP];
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

bool choices_agree_before(int end, const Choice *a, const Choice *b)
{
    for (int axis = 0; axis < end; axis++)
        if (axis != AXIS_PP && a->of[axis] != b->of[axis])
            return false;
    return true;
}

bool surveyor_visit_family(void *context, const Choice *choice)
{
    Surveyor *surveyor = context;
    const SurveyPlan *plan = surveyor->plan;
    /* Its orders start at a place of their own, since a shard knows only its own families' rungs.
     */
    surveyor->candidate.order = (surveyor->candidate.order | (FAMILY_ORDERS - 1)) + 1;
    Choice paired = *choice;
    paired.of[AXIS_OVERLAP] |= 1U << OVERLAP_EP;
    if (!choices_agree_before(AXIS_AFTER_BLOCKS, &paired, &surveyor->shelved))
        surveyor->shelf_count = 0;
    surveyor->shelved = paired;
    surveyor->ladder = (Ladder){plan->lists, try_rung, surveyor};
    bool is_own = surveyor->family++ % plan->shard.count == plan->shard.index;
    return progress_check(plan->progress, NULL) &&
           (!is_own || layouts_walk(plan->lists, surveyor->job, *choice, AXIS_AFTER_BLOCKS,
                                    AXIS_FIRST_SAVING, visit_layout, surveyor));
}
