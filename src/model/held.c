#include "model/held.h"

#include "base/bounds.h"

static Held held_with(Held held, const Load *load, double passes)
{
    return (Held){held.bytes + passes * load->held_bytes,
                  held.offloaded_bytes + passes * load->offloaded_bytes,
                  held.logit_bytes + passes * load->logit_bytes};
}

static Held most_of(Held a, Held b)
{
    return (Held){MAX(a.bytes, b.bytes), MAX(a.offloaded_bytes, b.offloaded_bytes),
                  MAX(a.logit_bytes, b.logit_bytes)};
}

/* What a stage holds as its passes go by. */
typedef struct {
    const Training *training;
    const Chunk *chunks;
    uint32_t stage;
    Held now;
    Held most;
} Holding;

static void take_pass(Holding *holding, Pass pass)
{
    const Training *training = holding->training;
    uint32_t position = training_position(training, holding->stage, pass.chunk);
    const Load *load = &holding->chunks[position].load;
    if (pass.kind == PASS_FORWARD) {
        /* Beside a backward pass, it takes a layer's room for each layer that the other frees. */
        if (pass.joins_next)
            holding->most =
                most_of(holding->most,
                        held_with(holding->now, load, 1.0 / MAX(training->split[position], 1)));
        holding->now = held_with(holding->now, load, 1);
    } else if (pass_frees_activations(pass.kind)) {
        holding->now = held_with(holding->now, load, -1);
    }
    if (!pass.joins_next)
        holding->most = most_of(holding->most, holding->now);
}

static void skip_passes(Holding *holding, Pass pass, double count)
{
    uint32_t position = training_position(holding->training, holding->stage, pass.chunk);
    holding->now = held_with(holding->now, &holding->chunks[position].load,
                             pass.kind == PASS_FORWARD ? count : -count);
}

/* After a full round of backward passes, any order only repeats. */
static void walk_passes(Holding *holding, const StepOptions *step)
{
    g_auto(PassCursor) cursor =
        pass_cursor_start(schedules[step->schedule], &step->pipeline, holding->stage);
    uint32_t freed = 0;
    for (Pass pass;
         freed <= training_positions(holding->training) && pass_cursor_next(&cursor, &pass);) {
        take_pass(holding, pass);
        freed += pass_frees_activations(pass.kind);
    }
}

static bool pass_after(const StepOptions *step, uint32_t stage, uint32_t forward, uint32_t backward,
                       Pass *pass)
{
    const PassCounts taken = {forward + backward, forward, backward};
    bool goes_on = schedules[step->schedule]->next_pass(&step->pipeline, stage, &taken, pass);
    pass->joins_next &= step->pipeline.pairs_passes;
    return goes_on && pass->kind == PASS_FORWARD;
}

/* Whole passes go forward, and then forward and backward in turn, and change their chunk only after
 * as many as there are stages. In between, memory changes evenly, so only the ends count. */
static void leap_passes(Holding *holding, const StepOptions *step)
{
    const Pipeline *pipeline = &step->pipeline;
    uint32_t stage = holding->stage;
    uint32_t run = pipeline->chunks > 1 ? pipeline->stages : LIMIT_PASSES;
    uint32_t total = pipeline->micro_batches * pipeline->chunks;
    Pass ahead;
    Pass back;
    uint32_t warm_up = 0;
    for (uint32_t too_many = total; warm_up + 1 < too_many;) {
        uint32_t middle = (warm_up + too_many) / 2;
        *(pass_after(step, stage, middle, 0, &ahead) ? &warm_up : &too_many) = middle;
    }
    for (uint32_t forward = 0; forward < warm_up; forward += run) {
        pass_after(step, stage, forward, 0, &ahead);
        skip_passes(holding, ahead, MIN(run, warm_up - forward));
    }
    holding->most = holding->now;
    uint32_t turns = MIN(total - warm_up, training_positions(holding->training) + 1);
    for (uint32_t turn = 0, count; turn < turns; turn += count) {
        count = MIN(MIN(run - turn % run, run - (warm_up + turn) % run), turns - turn);
        pass_after(step, stage, warm_up + turn, turn, &ahead);
        pass_after(step, stage, warm_up + turn + 1, turn, &back);
        take_pass(holding, ahead);
        take_pass(holding, back);
        if (count == 1)
            continue;
        skip_passes(holding, ahead, count - 2);
        skip_passes(holding, back, count - 2);
        take_pass(holding, ahead);
        take_pass(holding, back);
    }
}

Held held_at_most(const Training *training, const Chunk *chunks, const StepOptions *step,
                  uint32_t stage)
{
    Holding holding = {training, chunks, stage};
    if (schedules[step->schedule]->splits_backward || step->without_shortcuts)
        walk_passes(&holding, step);
    else
        leap_passes(&holding, step);
    return holding.most;
}
