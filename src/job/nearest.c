#include "job/nearest.h"

#include <string.h>

#include "base/bounds.h"

enum { MOST_FAILURES = 64, MOST_COUNTS = 1 << 17 };

static uint32_t next_count(uint32_t count, uint32_t step, bool is_upward)
{
    if (is_upward)
        return count < step ? count + 1 : (count / step + 1) * step;
    return count <= step ? count - 1 : (count - 1) / step * step;
}

Nearest nearest_counts(uint32_t count, uint32_t step, uint32_t most, CountFunc *judge,
                       void *context)
{
    uint32_t found[2] = {0};
    for (int is_upward = 0; is_upward <= 1 && count > 0; is_upward++) {
        uint32_t failures = 0;
        uint32_t tried = 0;
        for (uint32_t other = next_count(count, step, is_upward);
             other > 0 && other <= most && failures < MOST_FAILURES && tried++ < MOST_COUNTS &&
             !found[is_upward];
             other = next_count(other, step, is_upward)) {
            CountVerdict verdict = judge(context, other);
            failures += verdict == COUNT_FAILS;
            found[is_upward] = verdict == COUNT_WORKS ? other : 0;
        }
    }
    return (Nearest){found[0], found[1]};
}

typedef struct {
    JobSpec spec;
    Platform platform;
    const JobSource *source;
    JobFunc *judge;
    void *context;
} Resized;

static CountVerdict judge_gpus(void *context, uint32_t gpus)
{
    Resized *job = context;
    job->spec.allocation.gpus = job->platform.allocation.gpus = gpus;
    CountVerdict verdict =
        job->judge(job->context, &(JobInputs){&job->spec, &job->platform, job->source});
    if (verdict != COUNT_WORKS)
        return verdict;
    g_auto(Platform) whole = {0};
    return platform_init(&job->spec, &job->platform.allocation.cluster, NULL, &whole, NULL)
               ? COUNT_WORKS
               : COUNT_FAILS;
}

Nearest nearest_gpus(const JobInputs *job, JobFunc *judge, void *context)
{
    const Allocation *own = &job->platform->allocation;
    Resized resized = {*job->spec, .source = job->source, judge, context};
    platform_copy(job->platform, &resized.platform);
    /* A network is slow to lay out, so only a count that works otherwise gets one. */
    resized.platform.comm.wiring = NULL;
    resized.spec.allocation.nodes = resized.platform.allocation.nodes = 0;
    resized.spec.allocation.gpus_per_node = own->ranks_per_node;
    return nearest_counts(own->gpus, own->ranks_per_node, MIN(2 * own->gpus, LIMIT_GPUS),
                          judge_gpus, &resized);
}

bool nearest_append(GString *text, const char *joint, const char *flag, Nearest nearest)
{
    if (nearest.below == 0 && nearest.above == 0)
        return false;
    g_string_append_printf(text, "%s --%s %u", joint, flag,
                           nearest.below ? nearest.below : nearest.above);
    if (nearest.below && nearest.above)
        g_string_append_printf(text, " or %u", nearest.above);
    return true;
}

static CountVerdict judge_layout(G_GNUC_UNUSED void *context, const JobInputs *job)
{
    const ParallelOptions *sizes = &job->spec->parallel;
    uint64_t replica = (uint64_t)MAX(sizes->tp, 1) * MAX(sizes->cp, 1) * MAX(sizes->pp, 1);
    uint32_t gpus = job->platform->allocation.gpus;
    if (gpus % replica != 0 || job->spec->recipe.global_batch % (gpus / replica) != 0)
        return COUNT_CANNOT_DIVIDE;
    g_auto(JobPlan) plan = {0};
    return job_plan_settle(*job, NULL, &plan, NULL) ? COUNT_WORKS : COUNT_FAILS;
}

void nearest_extend_error(const JobInputs *job, GError **error)
{
    if (!error || !*error || job->source->file || job->spec->recipe.global_batch == 0)
        return;
    bool blames_batch = strstr((*error)->message, "--global-batch ");
    if (!blames_batch && !strstr((*error)->message, "--gpus "))
        return;
    GString *text = g_string_new((*error)->message);
    nearest_append(text, blames_batch ? "; or keep the batch, with" : "; the batch divides over",
                   "gpus", nearest_gpus(job, judge_layout, NULL));
    g_free((*error)->message);
    (*error)->message = g_string_free(text, FALSE);
}
