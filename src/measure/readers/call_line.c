#include "measure/readers/call_line.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "measure/readers/json_member.h"

enum { WORD_BYTES = 32 };

/* A figure counts only if the next keyword follows it at once: else other output came between. */
static const char *then(const char *text, const char *key)
{
    return text && g_str_has_prefix(text, key) ? log_after(text, key) : NULL;
}

LineKind call_line_colltrace(const char *line, CallRecord *call)
{
    const char *next = log_after(line, "coll_id ");
    if (!next || !strchr(",", next[strspn(next, "0123456789")]))
        return strstr(line, "seconds passed since last report") ||
                       strstr(line, "latency metrics all gather")
                   ? LINE_KNOWN
                   : LINE_OTHER;
    *call = (CallRecord){.rank = NO_RANK};
    char operation[WORD_BYTES];
    char type[WORD_BYTES];
    uint64_t count = 0;
    next = then(log_whole(next, UINT64_MAX, &call->sequence), ", percent");
    next = log_real(log_after(next, ", min_latency_us"), &call->time_us);
    next = log_real(then(next, ", max_latency_us"), &call->longest_us);
    next = log_word(then(next, ", op_name"), operation, sizeof operation);
    next = log_word(then(next, ", data_type"), type, sizeof type);
    next = log_whole(then(next, ", count"), LIMIT_MESSAGE_BYTES / sizeof(double), &count);
    next = log_after(then(next, ", message_size_MB"), ", comm_hash");
    if (!log_whole(next, UINT64_MAX, &call->communicator) || !log_is_time_us(call->time_us) ||
        !log_is_time_us(call->longest_us) || call->longest_us < call->time_us)
        return LINE_DAMAGED;
    call->kind = call_kind_named(operation);
    call->bytes = count * call_element_bytes(type);
    return call->kind == COLLECTIVE_NONE || call_element_bytes(type) == 0 ? LINE_OTHER : LINE_TAKEN;
}

static void take_header(json_object *record, CallRecord *call)
{
    json_object *header = json_member(record, "header", json_type_object);
    if (!header)
        return;
    uint64_t rank = NO_RANK;
    uint64_t ranks = 0;
    uint64_t nodes = 0;
    json_member_whole(header, "n_ranks", LIMIT_GPUS, &ranks);
    json_member_whole(header, "nnodes", ranks, &nodes);
    json_member_whole(header, "rank", LIMIT_GPUS, &rank);
    *call =
        (CallRecord){.ranks = (uint32_t)ranks,
                     .nodes = (uint32_t)nodes,
                     .rank = (uint32_t)rank,
                     .communicator = g_ascii_strtoull(json_member_text(header, "id"), NULL, 16)};
    call_name_group(call, json_member_text(header, "comm_name"));
    json_object *metadata = json_member(record, "metadata", json_type_object);
    uint64_t pid = 0;
    if (json_member_whole(metadata, "pid", UINT64_MAX, &pid))
        g_snprintf(call->process, sizeof call->process, "%.200s:%" PRIu64,
                   json_member_text(metadata, "hostname"), pid);
}

static void take_peer(json_object *perf, CallRecord *call)
{
    uint64_t peer = 0;
    if (json_member_whole(perf, "p2p_peer", LIMIT_GPUS, &peer))
        call_narrow_to_peer(call, (uint32_t)peer);
    else
        call_narrow_to_pair(call);
}

typedef struct {
    const char *perf;
    const char *name;
    const char *sequence;
    const char *bytes;
    const char *time;
    const char *clock;
} PerfKeys;

#define PERF_KEYS(stem)                                                                            \
    {                                                                                              \
        stem "_perf", stem, stem "_sn", stem "_msg_size_bytes", stem "_exec_time_us",              \
            stem "_timing_source"                                                                  \
    }

static LineKind take_perf(CallLineState *state, json_object *perf, const PerfKeys *keys,
                          CallRecord *call)
{
    *call = state->header;
    if (call->ranks == 0 || !json_member_whole(perf, keys->sequence, UINT64_MAX, &call->sequence) ||
        !json_member_whole(perf, keys->bytes, LIMIT_MESSAGE_BYTES, &call->bytes) ||
        !json_member_real(perf, keys->time, &call->time_us))
        return LINE_DAMAGED;
    call->kind = call_kind_named(json_member_text(perf, keys->name));
    if (call->kind == COLLECTIVE_NONE || !log_is_time_us(call->time_us))
        return LINE_OTHER;
    if (call->kind == COLLECTIVE_SENDRECV)
        take_peer(perf, call);
    state->is_cpu_timed = g_str_has_suffix(json_member_text(perf, keys->clock), "_cpu");
    return LINE_TAKEN;
}

LineKind call_line_inspector(CallLineState *state, const char *line, CallRecord *call)
{
    static const PerfKeys kinds[] = {PERF_KEYS("coll"), PERF_KEYS("p2p")};
    const char *start = strchr(line, '{');
    if (!start || !(strstr(start, "\"header\"") || strstr(start, "_perf\"")))
        return LINE_OTHER;
    g_autoptr(json_object) record = json_parse_start(start);
    if (!record)
        return LINE_DAMAGED;
    take_header(record, &state->header);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        json_object *perf = json_member(record, kinds[i].perf, json_type_object);
        if (perf)
            return take_perf(state, perf, &kinds[i], call);
    }
    return state->header.ranks > 0 ? LINE_KNOWN : LINE_OTHER;
}

LineKind call_line_parse(CallLineState *state, const char *line, CallRecord *call)
{
    LineKind kind = call_line_colltrace(line, call);
    return kind == LINE_OTHER ? call_line_inspector(state, line, call) : kind;
}
