#include "engine/engine.h"

#include "base/bounds.h"
#include "engine/machine.h"

enum { EVENTS_BETWEEN_REPORTS = 1 << 12 };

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

/* Lets a blocked rank go on at `end_ns`. Of its wait, the part before `idle_until_ns` was idle. */
static inline void release(Engine *engine, Runner *runner, int64_t idle_until_ns, int64_t end_ns)
{
    Rank *rank = &runner->rank;
    engine->outcome->idle_ns[rank->index] += engine->weight * (idle_until_ns - rank->since_ns);
    if (runner->at == 1)
        runner->routine_start_ns = end_ns;
    rank->state = RANK_SKIPPING;
    rank->due_ns = end_ns;
}

/* Until the data was ready, the receiver waited for work; since then, for the transfer. Returns
 * that moment. */
static inline int64_t receive(Engine *engine, Runner *runner, Message message)
{
    const Rank *rank = &runner->rank;
    int64_t ready_ns = MAX(message.ready_ns, rank->since_ns);
    int64_t end_ns = MAX(message.arrival_ns, rank->since_ns);
    uint32_t account = engine->job->channels[rank->op->channel].account;
    engine->outcome->tallies[account].exposed_ns += engine->weight * (end_ns - ready_ns);
    release(engine, runner, ready_ns, end_ns);
    return ready_ns;
}

static void deliver(void *context, uint32_t sender, const Sent *sent)
{
    Engine *engine = context;
    uint32_t index = sent->op->channel;
    const Channel *channel = &engine->job->channels[index];
    Tally *tally = &engine->outcome->tallies[channel->account];
    tally->comm_ns += engine->weight * (sent->ended_ns - sent->began_ns);
    tally->calls += engine->weight;
    tell(engine,
         (Event){EVENT_MESSAGE, channel->receiver, sent->op, sent->began_ns, .other_rank = sender});
    Runner *runner = &engine->runners[channel->receiver];
    const Rank *receiver = &runner->rank;
    Message message = {sent->queued_ns, sent->ended_ns};
    if (receiver->state != RANK_BLOCKED || !receiver->op || receiver->op->kind != OP_RECEIVE ||
        receiver->op->channel != index) {
        mailbox_post(&engine->mailboxes[index], message, engine->now_ns);
        return;
    }
    int64_t ready_ns = receive(engine, runner, message);
    tell(engine, (Event){EVENT_RECEIVED, channel->receiver, sent->op, receiver->since_ns,
                         .ready_ns = ready_ns, .other_rank = sender});
    event_queue_schedule(engine->queue, channel->receiver, rank_next_event_ns(receiver));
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
        release(engine, &engine->runners[i], engine->now_ns, engine->now_ns);
        event_queue_schedule(engine->queue, i, engine->now_ns);
    }
    rank->state = RANK_READY;
}

static inline bool is_at_end(const Runner *runner)
{
    return runner->at == runner->routine->op_count;
}

static inline const Op *next_op(const Runner *runner)
{
    return &runner->routine->ops[runner->at];
}

static inline void enter_next_routine(Engine *engine, Runner *runner)
{
    const EngineJob *job = engine->job;
    uint32_t index = runner->rank.index;
    if (runner->routine->op_count > 0)
        tell(engine, (Event){EVENT_ROUTINE, index, NULL, runner->routine_start_ns});
    runner->routine_start_ns = engine->now_ns;
    uint32_t next = 0;
    if (!job->next_routine(job->script, index, &next)) {
        runner->has_ended = true;
        block(&runner->rank, NULL);
        return;
    }
    engine->routine_runs += (uint64_t)engine->weight;
    Routine *routine = runner->routine = &engine->routines[next];
    runner->at = 0;
    if (engine->runs_freely || job->without_shortcuts)
        return;
    if (routine->was_visited && !routine->shortcuts)
        routine->shortcuts =
            shortcuts_find(&engine->recorder.rank, routine->ops, routine->op_count);
    routine->was_visited = true;
}

static inline void take_message(Engine *engine, Runner *runner, const Op *op)
{
    Mailbox *mailbox = &engine->mailboxes[op->channel];
    mailbox_catch_up(mailbox, runner->rank.now_ns);
    if (mailbox->arrived > 0) {
        mailbox->arrived--;
        return;
    }
    block(&runner->rank, op);
    if (mailbox_has_early(mailbox))
        receive(engine, runner, mailbox_take_early(mailbox));
}

static inline void take_op(Engine *engine, Runner *runner)
{
    const Op *op = &runner->routine->ops[runner->at++];
    if (op->kind == OP_BARRIER)
        reach_barrier(engine, &runner->rank, op);
    else if (op->kind == OP_RECEIVE)
        take_message(engine, runner, op);
    else
        rank_execute(&runner->rank, op);
}

/* With no shared transfer pending, no other rank can tell where this one is. So it runs on by its
 * own clock, without the queue, up to the next op that concerns them. */
static void run_ahead(Runner *runner)
{
    Rank *rank = &runner->rank;
    if (rank->state == RANK_BLOCKED || rank->shared_transfers > 0)
        return;
    while (rank_finish_op(rank) && !is_at_end(runner) && op_is_local(next_op(runner)))
        if (!routine_take_shortcut(runner->routine, rank, &runner->at))
            rank_execute(rank, &runner->routine->ops[runner->at++]);
}

/* Does all that a rank can do at the present time, for an observer or without shortcuts. */
static void run_in_order(Engine *engine, Runner *runner)
{
    while (runner->rank.state == RANK_READY) {
        if (is_at_end(runner))
            enter_next_routine(engine, runner);
        else if (!routine_take_shortcut(runner->routine, &runner->rank, &runner->at))
            take_op(engine, runner);
    }
    if (!engine->job->without_shortcuts)
        run_ahead(runner);
}

/* Messages carry their times, so a rank runs on by its own clock: to the end of its routine, and
 * through the wait that opens the next. Only meetings and barriers keep to the engine's clock. */
static void run_freely(Engine *engine, Runner *runner)
{
    Rank *rank = &runner->rank;
    bool has_entered = false;
    while (rank->state != RANK_BLOCKED) {
        if (rank->state != RANK_READY && (rank->meetings > 0 || !rank_finish_op(rank)))
            return;
        bool is_ahead = rank->now_ns > engine->now_ns;
        if (rank->now_ns + engine->skipped_ns > LIMIT_TIME_NS)
            return;
        if (is_at_end(runner)) {
            if (has_entered && is_ahead)
                return;
            has_entered = is_ahead;
            enter_next_routine(engine, runner);
            continue;
        }
        const Op *op = next_op(runner);
        if (op->kind != OP_RECEIVE &&
            (has_entered || (is_ahead && (op->kind == OP_BARRIER || op->meets))))
            return;
        if (rank->meetings == 0 && op_is_in_stretch(op))
            runner->at = routine_run_stretch(runner->routine, &engine->recorder, rank, runner->at);
        else
            take_op(engine, runner);
    }
}

bool engine_fail_as_too_long(GError **error)
{
    return fail(error, ERROR_INPUT,
                "the step is longer than the limit of %d days of simulated time; expected times "
                "in nanoseconds and sizes in bytes",
                LIMIT_TIME_DAYS);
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
        Runner *runner = &engine->runners[index];
        rank_advance(&runner->rank, engine->now_ns);
        if (engine->runs_freely)
            run_freely(engine, runner);
        else
            run_in_order(engine, runner);
        event_queue_schedule(engine->queue, index, rank_next_event_ns(&runner->rank));
        if (index == 0 && engine->next_look != NEVER_LOOK &&
            engine->job->rounds.place(engine->job->script, 0) >= engine->next_look)
            engine_look_for_period(engine);
    }
    return true;
}

static void settle_accounts(Engine *engine)
{
    const EngineJob *job = engine->job;
    for (uint32_t i = 0; i < job->rank_count; i++)
        engine->now_ns = MAX(engine->now_ns, engine->runners[i].rank.since_ns);
    engine->outcome->end_ns = engine->now_ns + engine->skipped_ns;
    for (uint32_t i = 0; i < job->rank_count; i++) {
        /* A rank that is still blocked shows a program that deadlocks. */
        g_assert(engine->runners[i].has_ended);
        engine->outcome->idle_ns[i] += engine->now_ns - engine->runners[i].rank.since_ns;
    }
    for (uint32_t i = 0; i < job->routine_count; i++)
        routine_settle(&engine->routines[i], &engine->recorder);
}

static void engine_clear(Engine *engine)
{
    for (uint32_t i = 0; i < engine->job->rank_count; i++)
        rank_clear(&engine->runners[i].rank);
    for (uint32_t i = 0; i < engine->job->routine_count; i++)
        routine_clear(&engine->routines[i]);
    for (uint32_t i = 0; i < engine->job->channel_count; i++)
        g_free(engine->mailboxes[i].early);
    recorder_clear(&engine->recorder);
    period_finder_clear(&engine->finder);
    event_queue_free(engine->queue);
    g_free(engine->runners);
    g_free(engine->routines);
    g_free(engine->mailboxes);
    g_free(engine->ranks_met);
}

bool engine_run(const EngineJob *job, Progress *progress, EngineOutcome *outcome, GError **error)
{
    bool runs_freely = !job->without_shortcuts && !job->observer;
    Engine engine = {
        .job = job,
        .outcome = outcome,
        .runs_freely = runs_freely,
        .queue = event_queue_new(job->rank_count),
        .runners = g_new0(Runner, job->rank_count),
        .routines = g_new0(Routine, job->routine_count),
        .mailboxes = g_new0(Mailbox, job->channel_count),
        .ranks_met = g_new0(uint32_t, (size_t)job->cohort_count * ENGINE_STREAMS),
        .next_look = runs_freely && job->rounds.length > 0 ? 0 : NEVER_LOOK,
        .weight = 1,
        .recorder.rank = {.tallies = outcome->tallies,
                          .weight = 1,
                          .most_loss = job->most_loss,
                          .on_sent = deliver,
                          .on_meet = meet,
                          .context = &engine},
    };
    for (uint32_t i = 0; i < job->routine_count; i++)
        engine.routines[i] = (Routine){job->ops + job->routines[i].first, job->routines[i].count};
    Routine before_the_first = {0};
    for (uint32_t i = 0; i < job->rank_count; i++) {
        Rank *rank = &engine.runners[i].rank;
        engine.runners[i].routine = &before_the_first;
        *rank = engine.recorder.rank;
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
