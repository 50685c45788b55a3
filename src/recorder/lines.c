#include "recorder/lines.h"

#include <inttypes.h>
#include <string.h>

#include "recorder/system.h"

/* The two clocks drift apart, so old samples of their offset must expire. */
#define CLOCK_WINDOW_NS (10 * NS_PER_S)
enum { CLOCK_STEP_NS = 1000 };

typedef struct {
    char text[WORD_BYTES];
} Word;

/* By hand, since printf's conversions would be most of the worker's time. */
static Word number_if(bool is_known, uint64_t value)
{
    Word word = {RECORD_NONE};
    if (!is_known)
        return word;
    char *first = word.text + sizeof word.text - 1;
    do
        *--first = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    memmove(word.text, first, strlen(first) + 1);
    return word;
}

static int64_t least_offset_ns(const ClockOffset *clock)
{
    return clock->least_ns[0] < clock->least_ns[1] ? clock->least_ns[0] : clock->least_ns[1];
}

/* A report comes some time after its GPU time, so the least difference is the nearest. True if the
 * offset has moved from the one that was written. */
static bool learn_offset(ClockOffset *clock, uint64_t host_ns, uint64_t gpu_ns)
{
    int64_t offset_ns = (int64_t)(host_ns - gpu_ns);
    bool was_known = clock->is_known;
    if (was_known && host_ns + CLOCK_WINDOW_NS < clock->window_ns)
        return false;
    if (!was_known || host_ns >= clock->window_ns + CLOCK_WINDOW_NS) {
        clock->least_ns[1] = was_known ? clock->least_ns[0] : offset_ns;
        clock->least_ns[0] = offset_ns;
        clock->window_ns = host_ns;
        clock->is_known = true;
    } else if (offset_ns < clock->least_ns[0]) {
        clock->least_ns[0] = offset_ns;
    }
    uint64_t moved_ns = (uint64_t)least_offset_ns(clock) - (uint64_t)clock->written_ns;
    return !was_known || (moved_ns > CLOCK_STEP_NS && -moved_ns > CLOCK_STEP_NS);
}

static void add_clock(Parts *parts, Communicator *comm)
{
    comm->clock.written_ns = least_offset_ns(&comm->clock);
    parts_add_line(parts, RECORD_LINE_CLOCK " %" PRIu64 " %" PRId64, comm->index,
                   comm->clock.written_ns);
}

void lines_add_comm(Parts *parts, Communicator *comm)
{
    parts_add_line(parts, RECORD_LINE_COMM " %" PRIu64 " %016" PRIx64 " %d %d %d %s", comm->index,
                   comm->id, comm->rank, comm->ranks, comm->nodes, comm->name);
    comm->is_written = true;
    if (comm->clock.is_known)
        add_clock(parts, comm);
}

void lines_add_call(Parts *parts, const Call *call)
{
    static const char *const statuses[] = {
        [STATUS_WHOLE] = RECORD_STATUS_WHOLE,     [STATUS_PARTIAL] = RECORD_STATUS_PARTIAL,
        [STATUS_UNTIMED] = RECORD_STATUS_UNTIMED, [STATUS_UNFINISHED] = RECORD_STATUS_UNFINISHED,
        [STATUS_QUEUED] = RECORD_STATUS_QUEUED,   [STATUS_RUNNING] = RECORD_STATUS_RUNNING,
    };
    const Settings *settings = parts->settings;
    const CallTimes *times = &call->times;
    Communicator *comm = call->comm;
    if (!comm->is_written)
        lines_add_comm(parts, comm);
    if (times->seen_ns && times->seen_ticks &&
        learn_offset(&comm->clock, times->seen_ns, settings_gpu_ns(settings, times->seen_ticks)))
        add_clock(parts, comm);
    bool has_start = times->start_ticks > 0;
    bool has_end = has_start && times->end_ticks >= times->start_ticks;
    parts_add_line(
        parts, "%s %s %s %s %s %s %s %s %s %s %s %s %s %s %s",
        call->status >= STATUS_QUEUED ? RECORD_LINE_OPEN : RECORD_LINE_CALL,
        number_if(true, comm->index).text, call->func, number_if(true, call->sequence).text,
        number_if(true, call->group).text, number_if(call->peer >= 0, (uint64_t)call->peer).text,
        number_if(true, call->count).text, call->type, call->algorithm, call->protocol,
        number_if(call->channels > 0, call->channels).text, number_if(true, call->queued_ns).text,
        number_if(has_start, settings_gpu_ns(settings, times->start_ticks)).text,
        number_if(has_end, settings_gpu_ns(settings, times->end_ticks)).text,
        statuses[call->status]);
}

static void add_tally(Parts *parts, const Communicator *comm, Func func, int peer, Tally *tally,
                      bool is_full)
{
    /* In this order, none is above the next. */
    uint64_t ended = tally->ended;
    uint64_t started = tally->started;
    uint64_t queued = tally->queued;
    if (queued == 0 || (!is_full && tally->written_sum == queued + started + ended))
        return;
    tally->written_sum = queued + started + ended;
    parts_add_line(parts, RECORD_LINE_LAST " %" PRIu64 " %s %s %" PRIu64 " %" PRIu64 " %" PRIu64,
                   comm->index, func_names[func], number_if(peer >= 0, (uint64_t)peer).text, queued,
                   started, ended);
}

void lines_add_tallies(Parts *parts, Communicator *comm, bool is_full)
{
    for (Func func = 0; func < FUNC_SEND; func++)
        add_tally(parts, comm, func, NO_PEER, &comm->collectives[func], true);
    Tally *tally = comm->peers;
    for (Func func = FUNC_SEND; comm->has_peers && func <= FUNC_RECV; func++)
        for (int peer = 0; peer < comm->ranks; peer++)
            add_tally(parts, comm, func, peer, tally++, is_full);
}

void lines_add_lost(Parts *parts, const uint64_t lost[LOST_KINDS])
{
    parts_add_line(
        parts, RECORD_LINE_LOST " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
        lost[LOST_RING], lost[LOST_DISK], lost[LOST_POOL], lost[LOST_CHANNELS], lost[LOST_COMMS]);
}

void lines_add_mark(Parts *parts, const char *kind, uint64_t value)
{
    parts_add_line(parts, "%s %" PRIu64, kind, value);
}
