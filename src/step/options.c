#include "step/options.h"

#include "base/bounds.h"

const char *const overlap_names[OVERLAP_COUNT + 1] = {"dp", "wg", "pp", "tp", "ep", NULL};

#define AT(member) offsetof(StepOptions, member)

const Field step_fields[] = {
    {"schedule", FIELD_CHOICE, AT(schedule),
     .help = "the pipeline schedule (default: 1f1b; interleaved with several chunks)",
     .choices = schedule_names},
    {"overlap", FIELD_CHOICES, AT(overlap),
     .help = "what runs beside compute (default: dp; wg under Megatron; pp, except under gpipe and "
             "1f1b)",
     .choices = overlap_names},
    {0},
};

bool step_options_settle(StepOptions *options, const Layout *layout, uint32_t chunks,
                         uint32_t micro_batches, GError **error)
{
    options->pipeline = (Pipeline){layout->pp, chunks, micro_batches};
    const Pipeline *pipeline = &options->pipeline;
    if (options->schedule == CHOICE_UNSET)
        options->schedule = chunks > 1 ? SCHEDULE_INTERLEAVED : SCHEDULE_1F1B;
    const Schedule *schedule = schedules[options->schedule];
    if (options->overlap == CHOICE_UNSET)
        options->overlap = 1 << OVERLAP_DP | 1 << OVERLAP_WG |
                           schedule->overlaps_sends << OVERLAP_PP | options->added_overlap;
    g_autofree char *objection = schedule->objection(pipeline);
    if (objection)
        return fail(error, ERROR_INPUT, "the %s schedule cannot run this job: %s",
                    schedule_names[options->schedule], objection);
    if ((uint64_t)pipeline->stages * pipeline->chunks * pipeline->micro_batches > LIMIT_PASSES)
        return fail(error, ERROR_INPUT,
                    "%u stages x %u chunks x %u micro-batches are too many passes; the limit is %u",
                    pipeline->stages, pipeline->chunks, pipeline->micro_batches, LIMIT_PASSES);
    options->pipeline.pairs_passes = step_overlaps(options, OVERLAP_EP) && layout->ep > 1 &&
                                     schedule->can_pair && schedule->can_pair(pipeline);
    return true;
}
