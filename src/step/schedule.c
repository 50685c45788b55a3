#include "step/schedule.h"

#define NAME_OF(id, name, schedule) name,
const char *const schedule_names[SCHEDULE_COUNT + 1] = {SCHEDULES(NAME_OF) NULL};

#define ADDRESS_OF(id, name, schedule) &(schedule),
const Schedule *const schedules[SCHEDULE_COUNT] = {SCHEDULES(ADDRESS_OF)};

bool schedule_alternate(const Pipeline *pipeline, uint32_t warm_up, const PassCounts *taken,
                        Pass *pass)
{
    uint32_t total = pipeline->micro_batches * pipeline->chunks;
    /* Of two passes that run together, the backward one cannot be the forward one's own. */
    warm_up += pipeline->pairs_passes;
    uint32_t ahead = taken->forward - taken->backward;
    bool goes_forward = taken->forward < total && ahead <= warm_up;
    *pass = (Pass){goes_forward ? PASS_FORWARD : PASS_BACKWARD,
                   .joins_next = goes_forward && ahead == warm_up};
    return taken->backward < total;
}

char *schedule_object_to_chunks(const Pipeline *pipeline)
{
    if (pipeline->chunks == 1)
        return NULL;
    return g_strdup_printf("it has one chunk a stage, not %u; expected --vpp 1, or --schedule "
                           "interleaved",
                           pipeline->chunks);
}

PassCursor pass_cursor_start(const Schedule *schedule, const Pipeline *pipeline, uint32_t stage)
{
    return (PassCursor){schedule, pipeline, stage,
                        .next_batch = g_new0(uint32_t, (size_t)pipeline->chunks * PASS_DIRECTIONS)};
}

void pass_cursor_clear(PassCursor *cursor)
{
    g_clear_pointer(&cursor->next_batch, g_free);
    g_clear_pointer(&cursor->waiting, g_array_unref);
}

bool pass_cursor_next(PassCursor *cursor, Pass *pass)
{
    PassCounts *taken = &cursor->taken;
    if (!cursor->schedule->next_pass(cursor->pipeline, cursor->stage, taken, pass))
        return false;
    taken->all++;
    if (pass->kind == PASS_WEIGHT_GRAD) {
        const Pass *oldest = &g_array_index(cursor->waiting, Pass, 0);
        *pass = (Pass){PASS_WEIGHT_GRAD, oldest->chunk, oldest->micro_batch};
        g_array_remove_index(cursor->waiting, 0);
        taken->weight_grad++;
        return true;
    }
    pass->micro_batch =
        cursor->next_batch[pass->chunk * PASS_DIRECTIONS + pass_direction(pass->kind)]++;
    pass->joins_next &= cursor->pipeline->pairs_passes;
    ++*(pass->kind == PASS_FORWARD ? &taken->forward : &taken->backward);
    if (pass->kind == PASS_INPUT_GRAD) {
        if (!cursor->waiting)
            cursor->waiting = g_array_new(FALSE, FALSE, sizeof(Pass));
        g_array_append_val(cursor->waiting, *pass);
    }
    return true;
}
