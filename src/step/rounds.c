#include "step/rounds.h"

/* A row promises that the order repeats from when every chunk has had a backward pass, until one
 * takes the last micro-batch forward. A schedule without a row is simulated pass by pass. */
static const struct {
    uint32_t passes; /* for each chunk and micro-batch; a third is the weight gradient */
    bool takes_a_batch_per_stage;
} steady_states[SCHEDULE_COUNT] = {
    [SCHEDULE_1F1B] = {2},
    [SCHEDULE_INTERLEAVED] = {2, true},
    [SCHEDULE_ZERO_BUBBLE] = {3},
    [SCHEDULE_DUALPIPE_V] = {2},
};

/* The longest run of one variant. The first and last micro-batch have routines of their own. */
static Span alike_micro_batches(const Workload *workload)
{
    if (!workload->variant_of)
        return (Span){1, MAX(workload->micro_batches, 2) - 2};
    Span longest = {1, 0};
    Span run = longest;
    for (uint32_t i = 1; i + 1 < workload->micro_batches; i++) {
        if (workload_variant(workload, i) != workload_variant(workload, run.first))
            run = (Span){i, 0};
        if (++run.count > longest.count)
            longest = run;
    }
    return longest;
}

Rounds rounds_of(const Workload *workload, const StepOptions *options)
{
    if (workload->is_forward_only)
        return (Rounds){0};
    bool is_grouped =
        steady_states[options->schedule].takes_a_batch_per_stage && workload->chunks > 1;
    uint32_t micro_batches = is_grouped ? workload->layout.pp : 1;
    return (Rounds){micro_batches,
                    micro_batches * workload->chunks * steady_states[options->schedule].passes,
                    alike_micro_batches(workload)};
}

uint32_t rounds_left(const Rounds *rounds, const PassCursor *cursor)
{
    uint32_t oldest = UINT32_MAX;
    uint32_t newest = 0;
    for (uint32_t i = 0; i < cursor->pipeline->chunks * PASS_DIRECTIONS; i++) {
        oldest = MIN(oldest, cursor->next_batch[i]);
        newest = MAX(newest, cursor->next_batch[i]);
    }
    if (cursor->waiting && cursor->waiting->len > 0)
        oldest = MIN(oldest, g_array_index(cursor->waiting, Pass, 0).micro_batch);
    if (rounds->passes == 0 || oldest < rounds->alike.first || newest > span_end(rounds->alike))
        return 0;
    return (span_end(rounds->alike) - newest) / rounds->micro_batches;
}

void rounds_skip(const Rounds *rounds, PassCursor *cursor, uint32_t count)
{
    uint32_t micro_batches = count * rounds->micro_batches;
    uint32_t each_way = micro_batches * cursor->pipeline->chunks;
    cursor->taken.all += count * rounds->passes;
    cursor->taken.forward += each_way;
    cursor->taken.backward += each_way;
    cursor->taken.weight_grad += count * rounds->passes - PASS_DIRECTIONS * each_way;
    for (uint32_t i = 0; i < cursor->pipeline->chunks * PASS_DIRECTIONS; i++)
        cursor->next_batch[i] += micro_batches;
    for (guint i = 0; cursor->waiting && i < cursor->waiting->len; i++)
        g_array_index(cursor->waiting, Pass, i).micro_batch += micro_batches;
}
