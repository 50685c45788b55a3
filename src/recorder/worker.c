#include "recorder/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "recorder/lines.h"
#include "recorder/summary.h"
#include "recorder/sweep.h"
#include "recorder/system.h"

/* The worker looks at the ring this often, since to wake it would take a system call. */
#define POLL_NS (10 * NS_PER_MS)
#define FLUSH_PATIENCE_NS (2 * NS_PER_S)
#define WARNING_GAP_NS (60 * NS_PER_S)
enum { RING_MARK = RING_CALLS / 8, LISTED_QUEUED = 16, LISTED_RUNNING = 1024 };

typedef struct {
    Recorder *recorder;
    Communicator *comms;
    bool has_news; /* since the last state */
    bool has_greeted;
    int said_error;
    uint64_t written_losses;
    uint64_t said_losses;
    uint64_t next_warning_ns;
    uint64_t next_summary_ns;
    Summary summary;
    Sweep sweep;
    Parts parts;
} Worker;

/* Returns their sum. */
static uint64_t count_lost(const Worker *worker, uint64_t lost[LOST_KINDS])
{
    const Pool *pool = &worker->recorder->pool;
    lost[LOST_RING] = pool->ended.dropped;
    lost[LOST_DISK] = worker->parts.lost_calls;
    lost[LOST_POOL] = pool->evicted;
    lost[LOST_CHANNELS] = pool->stray_reports;
    lost[LOST_COMMS] = worker->recorder->lost_comms;
    uint64_t sum = 0;
    for (LostKind kind = 0; kind < LOST_KINDS; kind++)
        sum += lost[kind];
    return sum;
}

/* The list stays in the order of their making. */
static void adopt_comms(Worker *worker)
{
    Communicator **end = &worker->comms;
    while (*end)
        end = &(*end)->next;
    for (Communicator *comm = atomic_exchange(&worker->recorder->new_comms, NULL); comm;) {
        Communicator *older = comm->next;
        comm->next = *end;
        *end = comm;
        comm = older;
        worker->has_news = true;
    }
}

/* The slot that is to be used next holds the oldest call. */
static void add_open_calls(Worker *worker)
{
    Pool *pool = &worker->recorder->pool;
    uint64_t oldest = pool->next;
    unsigned running = 0;
    for (size_t i = 0; i < POOL_CALLS; i++) {
        OpenCall open;
        if (pool_look(pool, (oldest + i) % POOL_CALLS, &open) &&
            (open.call.status == STATUS_RUNNING ? running++ < LISTED_RUNNING
                                                : open.call.comm->listed_calls++ < LISTED_QUEUED))
            lines_add_call(&worker->parts, &open.call);
    }
}

static void add_state(Worker *worker, bool is_full)
{
    Parts *parts = &worker->parts;
    adopt_comms(worker);
    lines_add_mark(parts, RECORD_LINE_STATE, system_now_ns());
    for (Communicator *comm = worker->comms; comm; comm = comm->next) {
        comm->listed_calls = 0;
        lines_add_comm(parts, comm);
        lines_add_tallies(parts, comm, is_full);
    }
    add_open_calls(worker);
    uint64_t lost[LOST_KINDS];
    worker->written_losses = count_lost(worker, lost);
    lines_add_lost(parts, lost);
    lines_add_mark(parts, RECORD_LINE_TICK, system_now_ns());
    worker->has_news = false;
}

static void resume(Worker *worker)
{
    if (parts_resume(&worker->parts))
        add_state(worker, true);
}

/* Only what is there now, so that a busy job cannot keep the worker from its timer. */
static void drain(Worker *worker)
{
    Ring *ring = &worker->recorder->pool.ended;
    Parts *parts = &worker->parts;
    bool may_turn = true;
    Call call;
    for (uint64_t left = ring_length(ring); left > 0 && ring_take(ring, &call); left--) {
        if (may_turn && parts->is_writing && parts_is_full(parts)) {
            resume(worker);
            /* A state alone may fill a part. */
            may_turn = !parts_is_full(parts);
        }
        lines_add_call(parts, &call);
        summary_add(&worker->summary, &worker->recorder->settings, &call);
        worker->has_news = true;
    }
}

static bool has_left(const Communicator *comm)
{
    return comm->is_leaving && comm->open_calls == 0;
}

static void drop_closed_comms(Worker *worker)
{
    for (Communicator **link = &worker->comms; *link;) {
        Communicator *comm = *link;
        if (!has_left(comm)) {
            link = &comm->next;
            continue;
        }
        lines_add_mark(&worker->parts, RECORD_LINE_CLOSE, comm->index);
        free(comm->peers);
        comm->peers = NULL;
        comm->is_written = false;
        *link = comm->next;
    }
}

static void write_interval(Worker *worker)
{
    resume(worker);
    adopt_comms(worker);
    for (Communicator *comm = worker->comms; comm; comm = comm->next) {
        comm->is_leaving = comm->is_closed;
        worker->has_news |= comm->is_leaving;
    }
    drain(worker);
    worker->has_news |= sweep_pool(&worker->sweep, worker->recorder);
    drain(worker);
    uint64_t lost[LOST_KINDS];
    if (worker->has_news || count_lost(worker, lost) != worker->written_losses)
        add_state(worker, false);
    else
        lines_add_mark(&worker->parts, RECORD_LINE_TICK, system_now_ns());
    drop_closed_comms(worker);
}

static void greet(const Settings *settings, NcclLogger *logger)
{
    if (*settings->folder)
        SUMMARY_SAY(logger, NCCL_LOG_INFO, "recording in %s", settings->folder);
    if (*settings->complaint)
        SUMMARY_SAY(logger, NCCL_LOG_WARN, "%s", settings->complaint);
}

static void speak(Worker *worker, bool is_last)
{
    const Settings *settings = &worker->recorder->settings;
    if (worker->recorder->live_comms == 0)
        return;
    NcclLogger *logger = worker->recorder->logger;
    uint64_t now_ns = system_steady_ns();
    if (!worker->has_greeted)
        greet(settings, logger);
    worker->has_greeted = true;
    if (worker->parts.error != worker->said_error) {
        char reason[NAME_BYTES] = "";
        worker->said_error = worker->parts.error;
        strerror_r(worker->said_error, reason, sizeof reason);
        SUMMARY_SAY(logger, NCCL_LOG_WARN, "cannot write in %s: %s; the job goes on",
                    settings->folder, reason);
    }
    uint64_t lost[LOST_KINDS];
    uint64_t losses = count_lost(worker, lost);
    if (losses != worker->said_losses && (is_last || now_ns >= worker->next_warning_ns)) {
        summary_say_lost(lost, logger);
        worker->said_losses = losses;
        worker->next_warning_ns = now_ns + WARNING_GAP_NS;
    }
    if (is_last || (settings->summary_s > 0 && now_ns >= worker->next_summary_ns)) {
        summary_say(&worker->summary, logger);
        worker->next_summary_ns = now_ns + settings->summary_s * NS_PER_S;
    }
}

static void *work(void *data)
{
    Worker *worker = data;
    Recorder *recorder = worker->recorder;
    prctl(PR_SET_NAME, "stepsim-record");
    parts_init(&worker->parts, &recorder->settings);
    worker->next_summary_ns = system_steady_ns() + recorder->settings.summary_s * NS_PER_S;
    for (uint64_t next_interval_ns = 0;;) {
        uint64_t asked = recorder->flushes_asked;
        bool is_exiting = recorder->is_exiting;
        bool is_asked = asked != recorder->flushes_done || is_exiting;
        uint64_t now_ns = system_steady_ns();
        if (is_asked || now_ns >= next_interval_ns) {
            next_interval_ns = now_ns + recorder->settings.interval_ms * NS_PER_MS;
            write_interval(worker);
            if (is_exiting)
                lines_add_mark(&worker->parts, RECORD_LINE_END, system_now_ns());
            parts_flush(&worker->parts);
            speak(worker, is_exiting || (is_asked && !worker->comms));
            recorder->flushes_done = is_exiting ? UINT64_MAX : asked;
            recorder->is_worker_stuck = false;
            if (is_exiting)
                return NULL;
        } else if (ring_length(&recorder->pool.ended) >= RING_MARK) {
            drain(worker);
            parts_flush(&worker->parts);
        } else {
            system_sleep_ns(POLL_NS);
        }
    }
}

bool worker_start(Recorder *recorder)
{
    Worker *worker = system_reserve(sizeof *worker);
    if (!worker)
        return false;
    worker->recorder = recorder;
    return system_start_thread(work, worker);
}

void worker_flush(Recorder *recorder)
{
    uint64_t ticket = ++recorder->flushes_asked;
    /* The worker's last flush answers every ticket. */
    if (recorder->is_exiting)
        ticket = UINT64_MAX;
    uint64_t deadline_ns = system_steady_ns() + FLUSH_PATIENCE_NS;
    while (recorder->flushes_done < ticket && !recorder->is_worker_stuck) {
        system_sleep_ns(NS_PER_MS);
        /* So that a dead disk delays the job once, and not for each communicator. */
        if (system_steady_ns() >= deadline_ns)
            recorder->is_worker_stuck = true;
    }
}
