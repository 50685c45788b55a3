#include "measure/readers/recorded_stream.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "measure/readers/recorded_groups.h"
#include "measure/readers/recorded_line.h"

enum { MOST_HELD_CALLS = 65536, NS_IN_MS = 1000000, WIDEST_ELEMENT_BYTES = 16 };

typedef struct {
    CommRank *seat;
    OpenCall call;
    GroupedCall grouped;
} Listed;

struct RecordedStream {
    Standings *standings;
    CallLog *log;
    const char *source;
    char *problem;
    Party *party;        /* NULL until a good first line */
    bool is_latest_part; /* parts may be read in any order */
    bool is_in_state;
    bool has_ticked; /* in this part */
    int64_t gap_ns;  /* calls queued before this may have their group in a part that is gone */
    GArray *listed;  /* of Listed: the open calls of the latest state */
    guint held_limit;
    GHashTable *ranks_in; /* how many ranks the process has in each LoggedComm * */
};

RecordedStream *recorded_stream_new(Standings *standings, CallLog *log, const char *source)
{
    RecordedStream *stream = g_new(RecordedStream, 1);
    *stream = (RecordedStream){standings,
                               log,
                               source,
                               .listed = g_array_new(FALSE, FALSE, sizeof(Listed)),
                               .held_limit = MOST_HELD_CALLS,
                               .ranks_in = g_hash_table_new(NULL, NULL)};
    return stream;
}

void recorded_stream_free(RecordedStream *stream)
{
    g_array_unref(stream->listed);
    g_hash_table_unref(stream->ranks_in);
    g_free(stream->problem);
    g_free(stream);
}

const char *recorded_stream_problem(const RecordedStream *stream)
{
    return stream->problem;
}

static void age_held_calls(GArray *held)
{
    for (guint i = 0; i < held->len; i++)
        g_array_index(held, GroupedCall, i).is_fresh = false;
}

static void take_groups(RecordedStream *stream)
{
    GArray *held = stream->party->held;
    for (guint i = 0; i < stream->listed->len; i++) {
        const Listed *listed = &g_array_index(stream->listed, Listed, i);
        if (seat_tally(listed->seat, listed->call.lane).ended <= listed->call.number &&
            !listed->seat->is_closed)
            g_array_append_val(held, listed->grouped);
    }
    recorded_groups_take(held, stream->standings, stream->log, stream->source);
    if (held->len > MOST_HELD_CALLS) {
        stream->standings->skipped[SKIP_MIXED] += held->len;
        g_array_set_size(held, 0);
    }
    stream->held_limit = held->len + MOST_HELD_CALLS;
}

void recorded_stream_finish(RecordedStream *stream)
{
    if (stream->party)
        take_groups(stream);
    g_array_set_size(stream->listed, 0);
    g_hash_table_remove_all(stream->ranks_in);
}

static Party *party_of(Standings *standings, const RecordedHead *head)
{
    g_autofree char *name = g_strdup_printf("%.200s:%" PRIu64, head->host, head->pid);
    g_autofree char *key = g_strdup_printf("%s %" PRIu64, name, head->began_ns);
    const Party wanted = {standings_keep(standings, name),
                          standings_keep(standings, head->host),
                          standings_keep(standings, head->job),
                          (int64_t)head->interval_ms * NS_IN_MS,
                          (int64_t)head->began_ns,
                          .first_part = (uint32_t)head->part};
    return standings_party(standings, key, &wanted);
}

static bool take_head(RecordedStream *stream, const RecordedLine *line)
{
    RecordedHead head;
    Party *party = recorded_line_head(line, &head) ? party_of(stream->standings, &head) : NULL;
    if (party != stream->party)
        recorded_stream_finish(stream);
    stream->party = party;
    stream->is_in_state = false;
    g_clear_pointer(&stream->problem, g_free);
    if (!party) {
        stream->problem =
            head.version > RECORD_FORMAT_VERSION
                ? g_strdup_printf("these calls are recorded in format %" PRIu64 ", by a newer "
                                  "stepsim; expected format %d",
                                  head.version, RECORD_FORMAT_VERSION)
                : g_strdup("the first line is cut off or damaged; expected " RECORD_LINE_HEAD
                           " VERSION HOST PID BEGAN PART INTERVAL JOB");
        return false;
    }
    stream->has_ticked = false;
    stream->gap_ns = head.part > 0 && !party->held ? INT64_MAX : 0;
    if (!party->held)
        party->held = g_array_new(FALSE, FALSE, sizeof(GroupedCall));
    stream->is_latest_part = head.part >= party->last_part;
    party->first_part = MIN(party->first_part, (uint32_t)head.part);
    party->last_part = MAX(party->last_part, (uint32_t)head.part);
    return true;
}

static bool take_comm(RecordedStream *stream, const RecordedLine *line)
{
    Standings *standings = stream->standings;
    Party *party = stream->party;
    RecordedComm comm;
    if (!recorded_line_comm(line, &comm))
        return false;
    if (g_hash_table_contains(party->seats, GUINT_TO_POINTER(comm.index)))
        return true;
    const LoggedComm wanted = {comm.id,
                               standings_keep(standings, comm.name),
                               standings_keep(standings, line->words[COMM_LINE_ID]),
                               (uint32_t)comm.ranks,
                               (uint32_t)comm.nodes,
                               .finder = party,
                               .found_ns = party->seen_ns};
    LoggedComm *communicator = standings_communicator(standings, &wanted);
    CommRank *seat = communicator->ranks == comm.ranks && !communicator->is_dumped
                         ? standings_seat(standings, communicator, (uint32_t)comm.rank, party)
                         : NULL;
    if (!seat)
        return false;
    g_hash_table_insert(party->seats, GUINT_TO_POINTER(comm.index), seat);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(stream->ranks_in, communicator));
    g_hash_table_insert(stream->ranks_in, communicator, GUINT_TO_POINTER(earlier + 1));
    if (earlier > 0) {
        g_autofree char *name = g_strdup_printf("%s+%u", party->name, earlier);
        seat->process = standings_keep(standings, name);
        party->has_several_ranks = true;
    }
    return true;
}

/* Of a line whose first word is a communicator's index. NULL where that is unknown. */
static CommRank *seat_of(const RecordedStream *stream, const RecordedLine *line, uint64_t *index)
{
    return recorded_line_whole(line, 0, UINT32_MAX, index)
               ? g_hash_table_lookup(stream->party->seats, GUINT_TO_POINTER(*index))
               : NULL;
}

static bool read_lane(RecordedStream *stream, const RecordedLine *line, const CommRank *seat,
                      int function_word, int peer_word, CallLane *lane)
{
    Standings *standings = stream->standings;
    uint64_t peer = NO_RANK;
    lane->function = standings_keep(standings, line->words[function_word]);
    bool is_good = (lane->function != standings->send && lane->function != standings->receive) ||
                   recorded_line_whole(line, peer_word, seat->communicator->ranks - 1, &peer);
    lane->peer = (uint32_t)peer;
    return is_good;
}

static CollectiveKind kind_of(const char *function)
{
    static const struct {
        const char *function;
        CollectiveKind kind;
    } kinds[] = {
        {"Send", COLLECTIVE_SENDRECV},        {"Recv", COLLECTIVE_SENDRECV},
        {"AllReduce", COLLECTIVE_ALL_REDUCE}, {"ReduceScatter", COLLECTIVE_REDUCE_SCATTER},
        {"AllGather", COLLECTIVE_ALL_GATHER}, {"Broadcast", COLLECTIVE_BROADCAST},
        {"Reduce", COLLECTIVE_REDUCE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(function, kinds[i].function))
            return kinds[i].kind;
    return COLLECTIVE_NONE;
}

static bool read_call(RecordedStream *stream, const RecordedLine *line, Listed *read)
{
    uint64_t index = 0;
    uint64_t count = 0;
    uint64_t queued_ns = 0;
    CommRank *seat = seat_of(stream, line, &index);
    *read = (Listed){seat, .grouped = {seat, (uint32_t)index}};
    GroupedCall *call = &read->grouped;
    if (!seat || !read_lane(stream, line, seat, CALL_LINE_FUNC, CALL_LINE_PEER, &call->lane) ||
        !recorded_line_whole(line, CALL_LINE_SEQUENCE, UINT64_MAX - 1, &call->number) ||
        !recorded_line_whole(line, CALL_LINE_GROUP, UINT64_MAX, &call->group) ||
        !recorded_line_whole(line, CALL_LINE_COUNT, LIMIT_MESSAGE_BYTES / WIDEST_ELEMENT_BYTES,
                             &count) ||
        !recorded_line_whole(line, CALL_LINE_QUEUED_NS, INT64_MAX, &queued_ns))
        return false;
    call->is_after_gap = (int64_t)queued_ns < stream->gap_ns;
    const char *type = line->words[CALL_LINE_TYPE];
    uint32_t element_bytes = g_str_equal(type, "Unknown") ? 1 : call_element_bytes(type);
    CollectiveKind kind = kind_of(call->lane.function);
    call->kind = element_bytes > 0 ? kind : COLLECTIVE_NONE;
    call->bytes = count * element_bytes;
    bool has_start = recorded_line_whole(line, CALL_LINE_START_NS, INT64_MAX, &call->start_ns);
    call->is_timed = has_start &&
                     recorded_line_whole(line, CALL_LINE_END_NS, INT64_MAX, &call->end_ns) &&
                     call->end_ns > call->start_ns;
    int64_t start_ns = 0;
    if (!has_start || seat->clock_offset_ns == 0 ||
        __builtin_add_overflow((int64_t)call->start_ns, seat->clock_offset_ns, &start_ns))
        start_ns = 0;
    const char *name = kind == COLLECTIVE_NONE ? call->lane.function : collective_names[kind];
    if (kind == COLLECTIVE_SENDRECV)
        name = call->lane.function == stream->standings->send ? "send" : "recv";
    read->call =
        (OpenCall){call->lane,
                   call->number,
                   name,
                   call_size_bytes(&(CallRecord){kind, call->bytes}, seat->communicator->ranks),
                   MAX((int64_t)queued_ns, start_ns),
                   has_start};
    return true;
}

static void close_seat(const RecordedStream *stream, CommRank *seat)
{
    if (seat->is_closed)
        return;
    seat->is_closed = true;
    seat->closed_ns = stream->party->seen_ns;
    g_array_set_size(seat->open, 0);
}

static bool take_call(RecordedStream *stream, const RecordedLine *line)
{
    static const char *const statuses[] = {[SKIP_PARTIAL] = RECORD_STATUS_PARTIAL,
                                           [SKIP_UNTIMED] = RECORD_STATUS_UNTIMED,
                                           [SKIP_UNFINISHED] = RECORD_STATUS_UNFINISHED,
                                           [SKIP_UNKNOWN] = RECORD_STATUS_WHOLE};
    Skip skip = 0;
    while (skip <= SKIP_UNKNOWN && !g_str_equal(line->words[CALL_LINE_STATUS], statuses[skip]))
        skip++;
    Listed read;
    if (skip > SKIP_UNKNOWN || !read_call(stream, line, &read) ||
        (skip == SKIP_UNKNOWN && !read.grouped.is_timed))
        return false;
    GroupedCall *call = &read.grouped;
    uint64_t count = call->number + 1;
    bool is_over = skip == SKIP_UNKNOWN || skip == SKIP_PARTIAL;
    standings_count(
        stream->standings, read.seat,
        &(LaneCounts){call->lane, count, read.call.is_running ? count : 0, is_over ? count : 0});
    read.seat->has_times |= read.call.is_running;
    if (skip == SKIP_UNFINISHED) {
        close_seat(stream, read.seat);
        seat_add_open(read.seat, &read.call);
    }
    call->is_timed = skip == SKIP_UNKNOWN && call->kind != COLLECTIVE_NONE;
    stream->standings->skipped[skip] += !call->is_timed;
    call->is_fresh = true;
    g_array_append_vals(stream->party->held, call, 1);
    if (stream->party->held->len >= stream->held_limit)
        take_groups(stream);
    return true;
}

static bool take_open(RecordedStream *stream, const RecordedLine *line)
{
    const char *status = line->words[CALL_LINE_STATUS];
    bool is_running = g_str_equal(status, RECORD_STATUS_RUNNING);
    Listed read;
    if (!(is_running || g_str_equal(status, RECORD_STATUS_QUEUED)) ||
        !read_call(stream, line, &read))
        return false;
    read.call.is_running = is_running;
    read.grouped.is_open = true;
    uint64_t count = read.call.number + 1;
    standings_count(stream->standings, read.seat,
                    &(LaneCounts){read.call.lane, count, is_running ? count : 0});
    if (stream->listed->len < LIMIT_OPEN_CALLS)
        g_array_append_val(stream->listed, read);
    return true;
}

static bool take_last(RecordedStream *stream, const RecordedLine *line)
{
    uint64_t index = 0;
    CommRank *seat = seat_of(stream, line, &index);
    LaneCounts tally;
    if (!seat || !read_lane(stream, line, seat, LAST_FUNC, LAST_PEER, &tally.lane) ||
        !recorded_line_whole(line, LAST_QUEUED, UINT64_MAX, &tally.queued) ||
        !recorded_line_whole(line, LAST_STARTED, UINT64_MAX, &tally.started) ||
        !recorded_line_whole(line, LAST_ENDED, UINT64_MAX, &tally.ended))
        return false;
    standings_count(stream->standings, seat, &tally);
    return true;
}

static bool take_clock(RecordedStream *stream, const RecordedLine *line)
{
    uint64_t index = 0;
    CommRank *seat = seat_of(stream, line, &index);
    return seat && g_ascii_string_to_signed(line->words[CLOCK_LINE_OFFSET_NS], 10, INT64_MIN,
                                            INT64_MAX, &seat->clock_offset_ns, NULL);
}

static bool take_lost(RecordedStream *stream, const RecordedLine *line)
{
    for (int kind = 0; kind < LOST_KINDS; kind++) {
        uint64_t count = 0;
        if (!recorded_line_whole(line, kind, UINT64_MAX / LIMIT_GPUS, &count))
            return false;
        stream->party->lost[kind] = MAX(stream->party->lost[kind], count);
    }
    return true;
}

static bool take_time(RecordedStream *stream, const RecordedLine *line)
{
    uint64_t time_ns = 0;
    if (!recorded_line_whole(line, 0, INT64_MAX, &time_ns))
        return false;
    stream->party->seen_ns = MAX(stream->party->seen_ns, (int64_t)time_ns);
    return true;
}

static bool take_state(RecordedStream *stream, const RecordedLine *line)
{
    if (!take_time(stream, line))
        return false;
    stream->is_in_state = true;
    stream->gap_ns = MIN(stream->gap_ns, stream->party->seen_ns);
    if (stream->is_latest_part)
        stream->party->changed_ns = stream->party->seen_ns;
    g_array_set_size(stream->listed, 0);
    return true;
}

static void forget_open(G_GNUC_UNUSED void *index, void *seat, G_GNUC_UNUSED void *data)
{
    if (!((CommRank *)seat)->is_closed)
        g_array_set_size(((CommRank *)seat)->open, 0);
}

/* A state counts once its tick shows that it is whole. */
static bool take_tick(RecordedStream *stream, const RecordedLine *line)
{
    if (stream->is_in_state && stream->is_latest_part) {
        g_hash_table_foreach(stream->party->seats, forget_open, NULL);
        for (guint i = 0; i < stream->listed->len; i++) {
            const Listed *listed = &g_array_index(stream->listed, Listed, i);
            if (!listed->seat->is_closed)
                seat_add_open(listed->seat, &listed->call);
        }
    }
    /* A part may begin in the middle of a group. */
    if (stream->has_ticked) {
        take_groups(stream);
        age_held_calls(stream->party->held);
    }
    stream->has_ticked = true;
    stream->is_in_state = false;
    return take_time(stream, line);
}

static bool take_close(RecordedStream *stream, const RecordedLine *line)
{
    uint64_t index = 0;
    CommRank *seat = seat_of(stream, line, &index);
    if (seat)
        close_seat(stream, seat);
    return seat != NULL;
}

static bool take_end(RecordedStream *stream, const RecordedLine *line)
{
    stream->party->has_exited = true;
    age_held_calls(stream->party->held);
    take_groups(stream);
    return take_time(stream, line);
}

LineKind recorded_stream_take(RecordedStream *stream, char *text)
{
    static const struct {
        const char *kind;
        bool (*take)(RecordedStream *stream, const RecordedLine *line);
    } kinds[] = {
        {RECORD_LINE_CALL, take_call},   {RECORD_LINE_LAST, take_last},
        {RECORD_LINE_OPEN, take_open},   {RECORD_LINE_TICK, take_tick},
        {RECORD_LINE_COMM, take_comm},   {RECORD_LINE_CLOCK, take_clock},
        {RECORD_LINE_STATE, take_state}, {RECORD_LINE_LOST, take_lost},
        {RECORD_LINE_CLOSE, take_close}, {RECORD_LINE_END, take_end},
    };
    RecordedLine line = recorded_line_split(text);
    if (g_str_equal(line.kind, RECORD_LINE_HEAD))
        return take_head(stream, &line) ? LINE_KNOWN : LINE_DAMAGED;
    for (size_t i = 0; stream->party && i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(line.kind, kinds[i].kind))
            return kinds[i].take(stream, &line) ? LINE_KNOWN : LINE_DAMAGED;
    return *line.kind ? LINE_OTHER : LINE_KNOWN;
}
