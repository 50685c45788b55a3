#include "measure/readers/recorded_groups.h"

#include "base/bounds.h"
#include "base/order.h"
#include "base/units.h"
#include "measure/data/log_text.h"
#include "measure/data/spread.h"

/* A stage of a pipeline talks to this many at once. */
enum { MOST_NEIGHBOURS = 2 };

typedef struct {
    Standings *standings;
    CallLog *log;
    const char *source;
} Sink;

static int compare_groups(const GroupedCall *a, const GroupedCall *b)
{
    int order = ORDER(a->group, b->group);
    order = order ? order : ORDER(a->index, b->index);
    return order ? order : ORDER(a->lane.peer != NO_RANK, b->lane.peer != NO_RANK);
}

static int compare_calls(const void *a_data, const void *b_data)
{
    const GroupedCall *a = a_data;
    const GroupedCall *b = b_data;
    int order = compare_groups(a, b);
    order = order ? order : ORDER(a->lane.peer, b->lane.peer);
    order = order ? order : ORDER(a->start_ns, b->start_ns);
    return order ? order : ORDER(a->number, b->number);
}

/* Several calls as one, from the first start to the last end. */
static GroupedCall merge(const GroupedCall *calls, guint count)
{
    GroupedCall whole = calls[0];
    for (guint i = 1; i < count; i++) {
        whole.kind = calls[i].kind == whole.kind ? whole.kind : COLLECTIVE_NONE;
        whole.number = MIN(whole.number, calls[i].number);
        whole.bytes = MIN(whole.bytes + calls[i].bytes, LIMIT_MESSAGE_BYTES);
        whole.start_ns = MIN(whole.start_ns, calls[i].start_ns);
        whole.end_ns = MAX(whole.end_ns, calls[i].end_ns);
    }
    return whole;
}

static void add(const Sink *sink, const GroupedCall *call)
{
    const CommRank *seat = call->seat;
    const LoggedComm *communicator = seat->communicator;
    CallRecord record = {
        call->kind,          call->bytes,
        communicator->ranks, communicator->nodes,
        seat->rank,          communicator->id,
        call->number,        .time_us = (double)(call->end_ns - call->start_ns) / NS_PER_US};
    if (!log_is_time_us(record.time_us)) {
        sink->standings->skipped[SKIP_PARTIAL]++;
        return;
    }
    call_name_group(&record, communicator->name);
    g_strlcpy(record.process, seat->process, sizeof record.process);
    if (call->kind == COLLECTIVE_SENDRECV) {
        bool is_send = call->lane.function == sink->standings->send;
        uint64_t pair = is_send ? (uint64_t)seat->rank << 32 | call->lane.peer
                                : (uint64_t)call->lane.peer << 32 | seat->rank;
        call_narrow_to_peer(&record, call->lane.peer);
        /* Each direction of each pair counts from 0, and the two ends join. */
        record.sequence += pair * UINT64_C(0x9e3779b97f4a7c15);
        record.is_local = false;
    }
    call_log_add(sink->log, &record, sink->source);
}

/* Collectives of one batch share their times, so they count as one of their joint size. */
static void take_collectives(const Sink *sink, const GroupedCall *calls, guint count)
{
    for (guint first = 0, end = 0; first < count; first = end) {
        uint64_t end_ns = calls[first].end_ns;
        for (end = first + 1; end < count && calls[end].start_ns < end_ns; end++)
            end_ns = MAX(end_ns, calls[end].end_ns);
        GroupedCall batch = merge(calls + first, end - first);
        if (batch.kind == COLLECTIVE_NONE)
            sink->standings->skipped[SKIP_MIXED] += end - first;
        else
            add(sink, &batch);
    }
}

/* Ranks agree on the lowest of its numbers, if that is the number with most of their peers. */
static bool take_alltoall(const Sink *sink, const GroupedCall *calls, guint count)
{
    const CommRank *seat = calls[0].seat;
    uint32_t ranks = seat->communicator->ranks;
    GroupedCall whole = merge(calls, count);
    whole.number = UINT64_MAX;
    guint others[2] = {0};
    guint agreeing = 0;
    double sent_bytes = 0;
    for (guint i = 0; i < count; i++) {
        if (calls[i].lane.peer == seat->rank)
            continue;
        bool is_send = calls[i].lane.function == sink->standings->send;
        others[is_send]++;
        sent_bytes += is_send ? (double)calls[i].bytes : 0;
        agreeing = calls[i].number < whole.number ? 0 : agreeing;
        whole.number = MIN(whole.number, calls[i].number);
        agreeing += calls[i].number == whole.number;
    }
    if (others[0] != ranks - 1 || others[1] != ranks - 1 || 3 * agreeing < 2 * (ranks - 1))
        return false;
    whole.kind = COLLECTIVE_ALLTOALL;
    whole.bytes = (uint64_t)MIN(sent_bytes * ranks / (ranks - 1), (double)LIMIT_MESSAGE_BYTES);
    add(sink, &whole);
    return true;
}

/* False where they have to wait. */
static bool take_pairs(const Sink *sink, const GroupedCall *calls, guint count)
{
    const CommRank *seat = calls[0].seat;
    guint peers = 0;
    bool has_self = false;
    bool is_fresh = false;
    for (guint i = 0; i < count; i++) {
        is_fresh |= calls[i].is_fresh;
        has_self |= calls[i].lane.peer == seat->rank;
        peers += calls[i].lane.peer != seat->rank &&
                 (i == 0 || calls[i].lane.peer != calls[i - 1].lane.peer);
    }
    bool is_exchange = peers <= MOST_NEIGHBOURS && !has_self;
    if (!is_exchange && peers > 0 && peers == seat->communicator->ranks - 1 &&
        take_alltoall(sink, calls, count))
        return true;
    if (is_fresh)
        return false;
    is_exchange &= !calls[0].is_after_gap;
    for (guint i = 0; is_exchange && i < count; i++)
        add(sink, &calls[i]);
    if (!is_exchange && peers > 0)
        sink->standings->skipped[SKIP_MIXED] += count;
    return true;
}

void recorded_groups_take(GArray *list, Standings *standings, CallLog *log, const char *source)
{
    const Sink sink = {standings, log, source};
    g_array_sort(list, compare_calls);
    GroupedCall *calls = (GroupedCall *)(void *)list->data;
    guint kept = 0;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        bool is_open = false;
        guint timed = 0;
        for (; end < list->len && compare_groups(&calls[first], &calls[end]) == 0; end++) {
            is_open |= calls[end].is_open;
            timed += calls[end].is_timed;
        }
        bool is_over = !is_open;
        if (is_over && timed < end - first)
            standings->skipped[SKIP_PARTIAL] += timed;
        else if (is_over && calls[first].lane.peer == NO_RANK)
            take_collectives(&sink, calls + first, end - first);
        else if (is_over)
            is_over = take_pairs(&sink, calls + first, end - first);
        for (guint i = first; !is_over && i < end; i++)
            if (!calls[i].is_open)
                calls[kept++] = calls[i];
    }
    g_array_set_size(list, kept);
}
