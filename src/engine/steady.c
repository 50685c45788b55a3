/* The jump over a steady state. */
#include "base/bounds.h"
#include "engine/machine.h"

static void describe_state(Engine *engine, uint32_t round)
{
    const EngineJob *job = engine->job;
    State *state = &engine->finder.state;
    for (uint32_t i = 0; i < job->rank_count; i++) {
        const Runner *runner = &engine->runners[i];
        state_add(state, job->rounds.place(job->script, i) - (int64_t)round * job->rounds.length);
        state_add(state, (intptr_t)runner->routine);
        state_add(state, runner->at);
        rank_describe(&runner->rank, engine->now_ns, state);
    }
    event_queue_describe(engine->queue, engine->now_ns, state);
    for (uint32_t i = 0; i < job->channel_count; i++)
        mailbox_describe(&engine->mailboxes[i], engine->now_ns, state);
}

static void set_weight(Engine *engine, int64_t weight)
{
    engine->weight = weight;
    for (uint32_t i = 0; i < engine->job->rank_count; i++)
        engine->runners[i].rank.weight = weight;
}

/* The next period is simulated once, and counts `count` times. */
static void fold_periods(Engine *engine, uint32_t round, Moment period, uint32_t count)
{
    const EngineJob *job = engine->job;
    uint32_t skipped_rounds = (count - 1) * period.rounds;
    for (uint32_t i = 0; i < job->rank_count; i++)
        job->rounds.skip(job->script, i, skipped_rounds);
    set_weight(engine, count);
    engine->outcome->skipped_rounds = skipped_rounds;
    engine->skipped_ns =
        period.time_ns > LIMIT_TIME_NS / (count - 1) ? LIMIT_TIME_NS : period.time_ns * (count - 1);
    engine->next_look = (round + count * period.rounds) * job->rounds.length;
}

void engine_look_for_period(Engine *engine)
{
    const EngineJob *job = engine->job;
    uint32_t round = job->rounds.place(job->script, 0) / job->rounds.length;
    if (engine->weight > 1) {
        /* The folded period must have led back to a state that is known. */
        describe_state(engine, round);
        Moment since = period_finder_look(&engine->finder, (Moment){round, engine->now_ns});
        g_assert(since.rounds > 0);
        set_weight(engine, 1);
        engine->next_look = NEVER_LOOK;
        return;
    }
    engine->next_look = (round + 1) * job->rounds.length;
    uint32_t left = period_finder_wants(&engine->finder, round) ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < job->rank_count && left > 1; i++) {
        uint32_t own = job->rounds.left(job->script, i);
        left = MIN(left, own);
    }
    if (left <= 1)
        return;
    describe_state(engine, round);
    Moment period = period_finder_look(&engine->finder, (Moment){round, engine->now_ns});
    if (period.rounds > 0 && left / period.rounds > 1)
        fold_periods(engine, round, period, left / period.rounds);
}
