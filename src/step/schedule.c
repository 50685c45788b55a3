#include "step/schedule.h"

#include <glib.h>

/* `warm_up` forward passes, then forward and backward in turn, then the remaining backward ones.
 * `nth` counts the passes of the kind that it picks. */
static bool alternate(uint32_t total, uint32_t warm_up, uint32_t turn, PassKind *kind,
                      uint32_t *nth)
{
    warm_up = MIN(warm_up, total);
    uint32_t pairs = total - warm_up;
    if (turn < warm_up) {
        *kind = PASS_FORWARD;
        *nth = turn;
    } else if (turn - warm_up < 2 * pairs) {
        *kind = (turn - warm_up) % 2 == 0 ? PASS_FORWARD : PASS_BACKWARD;
        *nth = (turn - warm_up) / 2 + (*kind == PASS_FORWARD ? warm_up : 0);
    } else {
        *kind = PASS_BACKWARD;
        *nth = turn - total;
    }
    return turn < 2 * total;
}

static bool one_chunk_pass_at(const Pipeline *pipeline, uint32_t warm_up, uint32_t turn, Pass *pass)
{
    uint32_t nth = 0;
    pass->chunk = 0;
    return alternate(pipeline->micro_batches, warm_up, turn, &pass->kind, &nth);
}

static bool gpipe_pass_at(const Pipeline *pipeline, G_GNUC_UNUSED uint32_t stage, uint32_t turn,
                          Pass *pass)
{
    return one_chunk_pass_at(pipeline, pipeline->micro_batches, turn, pass);
}

static bool one_f_one_b_pass_at(const Pipeline *pipeline, uint32_t stage, uint32_t turn, Pass *pass)
{
    return one_chunk_pass_at(pipeline, pipeline->stages - stage - 1, turn, pass);
}

static char *one_chunk_objection(const Pipeline *pipeline)
{
    if (pipeline->chunks == 1)
        return NULL;
    return g_strdup_printf("it has one chunk a stage, not %u; expected --vpp 1, or --schedule "
                           "interleaved",
                           pipeline->chunks);
}

/* Megatron-LM's: each chunk takes as many micro-batches in a row as there are stages. */
static bool interleaved_pass_at(const Pipeline *pipeline, uint32_t stage, uint32_t turn, Pass *pass)
{
    uint32_t warm_up =
        2 * (pipeline->stages - stage - 1) + (pipeline->chunks - 1) * pipeline->stages;
    uint32_t nth = 0;
    if (!alternate(pipeline->micro_batches * pipeline->chunks, warm_up, turn, &pass->kind, &nth))
        return false;
    uint32_t chunk = nth / pipeline->stages % pipeline->chunks;
    pass->chunk = pass->kind == PASS_FORWARD ? chunk : pipeline->chunks - 1 - chunk;
    return true;
}

static char *interleaved_objection(const Pipeline *pipeline)
{
    if (pipeline->chunks == 1 || pipeline->micro_batches % pipeline->stages == 0)
        return NULL;
    return g_strdup_printf("the micro-batch count, %u, is no multiple of the %u stages; expected "
                           "such a multiple, or --schedule 1f1b",
                           pipeline->micro_batches, pipeline->stages);
}

const char *const schedule_names[SCHEDULE_COUNT + 1] = {"gpipe", "1f1b", "interleaved", NULL};

const Schedule schedules[SCHEDULE_COUNT] = {
    [SCHEDULE_GPIPE] = {gpipe_pass_at, one_chunk_objection, false},
    [SCHEDULE_1F1B] = {one_f_one_b_pass_at, one_chunk_objection, false},
    [SCHEDULE_INTERLEAVED] = {interleaved_pass_at, interleaved_objection, true},
};
