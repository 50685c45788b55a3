/* GPipe, and Megatron-LM's 1F1B with and without interleaving: one order, with three warm-ups. */
#include "step/schedule.h"

static bool next_gpipe_pass(const Pipeline *pipeline, G_GNUC_UNUSED uint32_t stage,
                            const PassCounts *taken, Pass *pass)
{
    return schedule_alternate(pipeline, pipeline->micro_batches, taken, pass);
}

const Schedule gpipe_schedule = {next_gpipe_pass, schedule_object_to_chunks};

static bool next_1f1b_pass(const Pipeline *pipeline, uint32_t stage, const PassCounts *taken,
                           Pass *pass)
{
    return schedule_alternate(pipeline, pipeline->stages - stage - 1, taken, pass);
}

/* Without chunks, neighbouring stages would take their pairs in turn, so Megatron refuses that. */
static bool can_pair(const Pipeline *pipeline)
{
    return pipeline->micro_batches > 1 && (pipeline->stages == 1 || pipeline->chunks > 1);
}

const Schedule one_f_one_b_schedule = {next_1f1b_pass, schedule_object_to_chunks, can_pair};

/* Each chunk takes as many micro-batches in a row as there are stages. */
static bool next_interleaved_pass(const Pipeline *pipeline, uint32_t stage, const PassCounts *taken,
                                  Pass *pass)
{
    uint32_t warm_up =
        2 * (pipeline->stages - stage - 1) + (pipeline->chunks - 1) * pipeline->stages;
    if (!schedule_alternate(pipeline, warm_up, taken, pass))
        return false;
    bool goes_forward = pass->kind == PASS_FORWARD;
    uint32_t chunk =
        (goes_forward ? taken->forward : taken->backward) / pipeline->stages % pipeline->chunks;
    pass->chunk = goes_forward ? chunk : pipeline->chunks - 1 - chunk;
    return true;
}

static char *object_to_interleaving(const Pipeline *pipeline)
{
    if (pipeline->chunks == 1 || pipeline->micro_batches % pipeline->stages == 0)
        return NULL;
    return g_strdup_printf("the micro-batch count, %u, is no multiple of the %u stages; expected "
                           "such a multiple, or --schedule 1f1b",
                           pipeline->micro_batches, pipeline->stages);
}

const Schedule interleaved_schedule = {next_interleaved_pass, object_to_interleaving, can_pair,
                                       .overlaps_sends = true};
