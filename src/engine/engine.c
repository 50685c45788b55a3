#include "engine/engine.h"

#include "base/bounds.h"
#include "engine/queue.h"
#include "engine/shortcut.h"

enum { EVENTS_BETWEEN_REPORTS = 1 << 16 };
#define NEVER_LOOK UINT32_MAX

typedef struct {
    Shortcut *shortcuts; /* made on the second visit */
    bool was_visited;
} Routine;

/* A rank, and where it is in its program. */
typedef struct {
    Rank rank;
    const Op *ops;
    Shortcut *shortcuts;
    uint32_t at;
    uint32_t op_count;
    int64_t routine_start_ns;
    bool has_ended;
} Runner;

typedef struct {
    const EngineJob *job;
    EngineOutcome *outcome;
    EventQueue *queue;
    Runner *runners;
    Routine *routines;
    uint32_t *unread_messages; /* by channel */
    uint32_t *ranks_met;       /* by cohort and stream */
    Rank scratch;
    int64_t now_ns;
    uint32_t ranks_at_barrier;
    uint64_t routine_runs;
    uint32_t early_visits; /* to routines: the first two of each go their own way */
    PeriodFinder finder;
    uint32_t next_look; /* the first rank's place at which to look for a period */
    int64_t weight;     /* how many periods the present one stands for */
    int64_t skipped_ns; /* the clock leaves this out */
} Engine;

static inline void tell(const Engine *engine, Event event)
{
    const Observer *observer = engine->job->observer;
    if (G_LIKELY(!observer))
        return;
    event.end_ns = engine->now_ns;
    observer->tell(observer->context, &event);
}

static void block(Rank *rank, const Op *op)
{
    rank->state = RANK_BLOCKED;
    rank->op = op;
    rank->since_ns = rank->now_ns;
}

/* Lets a blocked rank go on. Of its wait, the part before `idle_until_ns` was idle. */
static void release(Engine *engine, uint32_t index, int64_t idle_until_ns)
{
    Runner *runner = &engine->runners[index];
    Rank *rank = &runner->rank;
    engine->outcome->idle_ns[index] += engine->weight * (idle_until_ns - rank->since_ns);
    if (runner->at == 1)
        runner->routine_start_ns = engine->now_ns;
    rank->state = RANK_READY;
    event_queue_schedule(engine->queue, index, engine->now_ns);
}

static void deliver(void *context, uint32_t sender, const Transfer *transfer, int64_t began_ns)
{
    Engine *engine = context;
    uint32_t index = transfer->op->channel;
    const Channel *channel = &engine->job->channels[index];
    Tally *tally = &engine->outcome->tallies[channel->account];
    tally->comm_ns += engine->weight * (engine->now_ns - began_ns);
    tally->calls += engine->weight;
    tell(engine,
         (Event){EVENT_MESSAGE, channel->receiver, transfer->op, began_ns, .other_rank = sender});
    const Rank *receiver = &engine->runners[channel->receiver].rank;
    if (receiver->state != RANK_BLOCKED || !receiver->op || receiver->op->kind != OP_RECEIVE ||
        receiver->op->channel != index) {
        engine->unread_messages[index]++;
        return;
    }
    /* Until the data was ready, the receiver waited for work; since then, for the transfer. */
    int64_t ready_ns = MAX(transfer->queued_ns, receiver->since_ns);
    tally->exposed_ns += engine->weight * (engine->now_ns - ready_ns);
    tell(engine, (Event){EVENT_RECEIVED, channel->receiver, transfer->op, receiver->since_ns,
                         .ready_ns = ready_ns, .other_rank = sender});
    release(engine, channel->receiver, ready_ns);
}

static void meet(void *context, uint32_t last, uint8_t stream)
{
    Engine *engine = context;
    const EngineJob *job = engine->job;
    uint32_t cohort = last % job->cohort_count;
    uint32_t *met = &engine->ranks_met[cohort * ENGINE_STREAMS + stream];
    if (++*met < job->rank_count / job->cohort_count)
        return;
    *met = 0;
    for (uint32_t i = cohort; i < job->rank_count; i += job->cohort_count) {
        Rank *rank = &engine->runners[i].rank;
        const Op *op = rank_meet(rank, stream, engine->now_ns);
        if (rank->observer)
            tell(engine, (Event){EVENT_MET, i, op, engine->now_ns, .other_rank = last});
        if (i != last)
            event_queue_schedule(engine->queue, i, MAX(rank_next_event_ns(rank), engine->now_ns));
    }
}

static void reach_barrier(Engine *engine, Rank *rank, const Op *op)
{
    block(rank, op);
    if (++engine->ranks_at_barrier < engine->job->rank_count)
        return;
    engine->ranks_at_barrier = 0;
    for (uint32_t i = 0; i < engine->job->rank_count; i++) {
        tell(engine, (Event){EVENT_BARRIER, i, NULL, engine->runners[i].rank.since_ns,
                             .other_rank = rank->index});
        release(engine, i, engine->now_ns);
    }
}

static void enter_next_routine(Engine *engine, uint32_t index)
{
    const EngineJob *job = engine->job;
    Runner *runner = &engine->runners[index];
    if (runner->op_count > 0)
        tell(engine, (Event){EVENT_ROUTINE, index, NULL, runner->routine_start_ns});
    runner->routine_start_ns = engine->now_ns;
    uint32_t next = 0;
    if (!job->next_routine(job->script, index, &next)) {
        runner->has_ended = true;
        block(&runner->rank, NULL);
        return;
    }
    engine->routine_runs += (uint64_t)engine->weight;
    runner->ops = job->ops + job->routines[next].first;
    runner->op_count = job->routines[next].count;
    runner->at = 0;
    Routine *routine = &engine->routines[next];
    engine->early_visits += !routine->shortcuts;
    if (routine->was_visited && !routine->shortcuts && !job->without_shortcuts)
        routine->shortcuts = shortcuts_find(&engine->scratch, runner->ops, runner->op_count);
    routine->was_visited = true;
    runner->shortcuts = routine->shortcuts;
}

static bool take_shortcut(Runner *runner)
{
    if (!runner->shortcuts || !rank_is_quiet(&runner->rank))
        return false;
    Shortcut *shortcut = &runner->shortcuts[runner->at];
    if (shortcut->skipped_ops == 0)
        return false;
    shortcut->taken += runner->rank.weight;
    runner->at += shortcut->skipped_ops;
    runner->rank.state = RANK_SKIPPING;
    runner->rank.due_ns = runner->rank.now_ns + shortcut->duration_ns;
    return true;
}

static void take_op(Engine *engine, Runner *runner)
{
    const Op *op = &runner->ops[runner->at++];
    if (op->kind == OP_BARRIER)
        reach_barrier(engine, &runner->rank, op);
    else if (op->kind != OP_RECEIVE)
        rank_execute(&runner->rank, op);
    else if (engine->unread_messages[op->channel] > 0)
        engine->unread_messages[op->channel]--;
    else
        block(&runner->rank, op);
}

/* With no shared transfer pending, no other rank can tell where this one is. So it runs on by its
 * own clock, without the queue, up to the next op that concerns them. */
static void run_ahead(Runner *runner)
{
    Rank *rank = &runner->rank;
    if (rank->state == RANK_BLOCKED || rank->shared_transfers > 0)
        return;
    while (rank_finish_op(rank) && runner->at < runner->op_count &&
           op_is_local(&runner->ops[runner->at]))
        if (!take_shortcut(runner))
            rank_execute(rank, &runner->ops[runner->at++]);
}

/* Does all that a rank can do at the present time. */
static void wake(Engine *engine, uint32_t index)
{
    Runner *runner = &engine->runners[index];
    rank_advance(&runner->rank, engine->now_ns);
    while (runner->rank.state == RANK_READY) {
        if (runner->at == runner->op_count)
            enter_next_routine(engine, index);
        else if (!take_shortcut(runner))
            take_op(engine, runner);
    }
    if (!engine->job->without_shortcuts)
        run_ahead(runner);
}

bool engine_fail_as_too_long(GError **error)
{
    return fail(error, ERROR_INPUT,
                "the step is longer than the limit of %d days of simulated time; expected times "
                "in nanoseconds and sizes in bytes",
                LIMIT_TIME_DAYS);
}

static void describe_state(Engine *engine, uint32_t round)
{
    const EngineJob *job = engine->job;
    PeriodFinder *finder = &engine->finder;
    period_finder_add(finder, engine->early_visits);
    for (uint32_t i = 0; i < job->rank_count; i++) {
        const Runner *runner = &engine->runners[i];
        period_finder_add(finder,
                          job->rounds.place(job->script, i) - (int64_t)round * job->rounds.length);
        period_finder_add(finder, (intptr_t)runner->ops);
        period_finder_add(finder, (intptr_t)runner->shortcuts);
        period_finder_add(finder, runner->at);
        rank_describe(&runner->rank, engine->now_ns, finder);
    }
    event_queue_describe(engine->queue, engine->now_ns, finder);
    for (uint32_t i = 0; i < job->channel_count; i++)
        period_finder_add(finder, engine->unread_messages[i]);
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

/* Follows the event in which the first rank has begun a round. */
static void look_for_period(Engine *engine)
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

static bool run_events(Engine *engine, Progress *progress, GError **error)
{
    for (uint32_t i = 0; i < engine->job->rank_count; i++)
        event_queue_schedule(engine->queue, i, 0);
    for (uint64_t events = 0; event_queue_next_ns(engine->queue) != NEVER_NS; events++) {
        uint32_t index = event_queue_next_rank(engine->queue);
        engine->now_ns = event_queue_next_ns(engine->queue);
        if (engine->now_ns + engine->skipped_ns > LIMIT_TIME_NS)
            return engine_fail_as_too_long(error);
        if (events % EVENTS_BETWEEN_REPORTS == 0 &&
            !progress_report(progress, engine->routine_runs, error))
            return false;
        wake(engine, index);
        event_queue_schedule(engine->queue, index,
                             rank_next_event_ns(&engine->runners[index].rank));
        if (index == 0 && engine->next_look != NEVER_LOOK &&
            engine->job->rounds.place(engine->job->script, 0) >= engine->next_look)
            look_for_period(engine);
    }
    return true;
}

static void settle_accounts(Engine *engine)
{
    const EngineJob *job = engine->job;
    engine->outcome->end_ns = engine->now_ns + engine->skipped_ns;
    for (uint32_t i = 0; i < job->rank_count; i++) {
        /* A rank that is still blocked shows a program that deadlocks. */
        g_assert(engine->runners[i].has_ended);
        engine->outcome->idle_ns[i] += engine->now_ns - engine->runners[i].rank.since_ns;
    }
    for (uint32_t i = 0; i < job->routine_count; i++)
        if (engine->routines[i].shortcuts)
            shortcuts_settle(&engine->scratch, job->ops + job->routines[i].first,
                             job->routines[i].count, engine->routines[i].shortcuts);
}

static void engine_clear(Engine *engine)
{
    for (uint32_t i = 0; i < engine->job->rank_count; i++)
        rank_clear(&engine->runners[i].rank);
    for (uint32_t i = 0; i < engine->job->routine_count; i++)
        g_free(engine->routines[i].shortcuts);
    rank_clear(&engine->scratch);
    period_finder_clear(&engine->finder);
    event_queue_free(engine->queue);
    g_free(engine->runners);
    g_free(engine->routines);
    g_free(engine->unread_messages);
    g_free(engine->ranks_met);
}

bool engine_run(const EngineJob *job, Progress *progress, EngineOutcome *outcome, GError **error)
{
    bool may_fold = job->rounds.length > 0 && !job->without_shortcuts && !job->observer;
    Engine engine = {
        .job = job,
        .outcome = outcome,
        .queue = event_queue_new(job->rank_count),
        .runners = g_new0(Runner, job->rank_count),
        .routines = g_new0(Routine, job->routine_count),
        .unread_messages = g_new0(uint32_t, job->channel_count),
        .ranks_met = g_new0(uint32_t, (size_t)job->cohort_count * ENGINE_STREAMS),
        .next_look = may_fold ? 0 : NEVER_LOOK,
        .weight = 1,
        .scratch = {.tallies = outcome->tallies,
                    .weight = 1,
                    .most_loss = job->most_loss,
                    .on_sent = deliver,
                    .on_meet = meet,
                    .context = &engine},
    };
    for (uint32_t i = 0; i < job->rank_count; i++) {
        Rank *rank = &engine.runners[i].rank;
        *rank = engine.scratch;
        rank->index = i;
        rank->observer = job->without_shortcuts ? job->observer : NULL;
    }
    progress_begin(progress, "simulating", job->expected_routine_runs);
    bool has_finished = run_events(&engine, progress, error);
    if (has_finished)
        settle_accounts(&engine);
    engine_clear(&engine);
    return has_finished;
}
