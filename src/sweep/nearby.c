#include "sweep/nearby.h"

#include "job/nearest.h"

typedef struct {
    const SurveyPlan *plan;
    const JobInputs *job;
    CountVerdict verdict;
} Attempt;

/* 0 where the sizes do not divide the GPUs. */
static uint32_t replicas_of(const JobInputs *job, const Choice *choice)
{
    uint64_t replica = (uint64_t)choice->of[AXIS_TP] * choice->of[AXIS_CP] * choice->of[AXIS_PP];
    uint32_t gpus = job->platform->allocation.gpus;
    return gpus % replica == 0 ? (uint32_t)(gpus / replica) : 0;
}

static bool try_sizes(void *context, const Choice *choice)
{
    Attempt *attempt = context;
    uint32_t replicas = replicas_of(attempt->job, choice);
    if (replicas > 0 && attempt->job->spec->recipe.global_batch % replicas == 0)
        attempt->verdict = survey_finds_fit(attempt->plan, attempt->job, *choice, AXIS_EP)
                               ? COUNT_WORKS
                               : COUNT_FAILS;
    return attempt->verdict != COUNT_WORKS;
}

static CountVerdict judge_job(void *context, const JobInputs *job)
{
    Attempt attempt = {((const Attempt *)context)->plan, job, COUNT_CANNOT_DIVIDE};
    if (!progress_check(attempt.plan->progress, NULL))
        return COUNT_FAILS;
    layouts_walk(attempt.plan->lists, job, (Choice){0}, 0, AXIS_EP, try_sizes, &attempt);
    return attempt.verdict;
}

typedef struct {
    Attempt own;
    GArray *replica_counts; /* of uint32_t */
} Batches;

static bool add_replica_count(void *context, const Choice *choice)
{
    Batches *batches = context;
    uint32_t replicas = replicas_of(batches->own.job, choice);
    g_array_append_vals(batches->replica_counts, &replicas, replicas > 0);
    return true;
}

static CountVerdict judge_batch(void *context, uint32_t batch)
{
    Batches *batches = context;
    bool divides = false;
    for (guint i = 0; i < batches->replica_counts->len && !divides; i++)
        divides = batch % g_array_index(batches->replica_counts, uint32_t, i) == 0;
    if (!divides)
        return COUNT_CANNOT_DIVIDE;
    const JobInputs *job = batches->own.job;
    JobSpec spec = *job->spec;
    spec.recipe.global_batch = batch;
    return judge_job(&batches->own, &(JobInputs){&spec, job->platform, job->source});
}

static Nearest nearest_batches(Attempt own)
{
    enum { MOST_A_GPU = 16 };
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Batches batches = {own, counts};
    layouts_walk(own.plan->lists, own.job, (Choice){0}, 0, AXIS_EP, add_replica_count, &batches);
    uint32_t batch = own.job->spec->recipe.global_batch;
    uint64_t most = batch + (uint64_t)MOST_A_GPU * own.job->platform->allocation.gpus;
    most = MIN(most, (uint64_t)job_spec_find("global-batch")->max);
    return counts->len > 0 ? nearest_counts(batch, 1, (uint32_t)most, judge_batch, &batches)
                           : (Nearest){0};
}

char *nearby_advice(const SurveyPlan *plan, const Survey *survey)
{
    bool is_too_large = survey->closest_excess_bytes > 0;
    const Scenario *scenario =
        plan->scenarios->list->pdata[is_too_large ? survey->closest.scenario : 0];
    if (scenario->path || plan->shard.count > 1 ||
        survey->dropped[DROP_BATCH] + (is_too_large ? 0 : survey->dropped[DROP_GPUS]) == 0)
        return NULL;
    progress_begin(plan->progress, "looking for counts that work", 0);
    Attempt own = {plan, &scenario->job};
    Nearest gpus = nearest_gpus(&scenario->job, judge_job, &own);
    /* Unless fewer GPUs would do, it is memory that lacks. */
    if (is_too_large && gpus.below == 0)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (scenario->flags->len > 0) {
        g_autofree char *flags = arguments_join(scenario->flags);
        g_string_printf(text, "for the job with %s, ", flags);
    }
    g_string_append(text, "the nearest that work are");
    bool has_gpus = nearest_append(text, "", "gpus", gpus);
    bool has_batch = nearest_append(text, has_gpus ? ", or on the same GPUs" : "", "global-batch",
                                    nearest_batches(own));
    return (has_gpus || has_batch) && progress_check(plan->progress, NULL) ? g_strdup(text->str)
                                                                           : NULL;
}
