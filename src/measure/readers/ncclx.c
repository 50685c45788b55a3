/* What NCCLX's ncclCommDump returns, saved as JSON: one map, or several in any container. */
#include <json_visit.h>

#include "measure/readers/document.h"
#include "measure/readers/json_member.h"

#define PAST_CALLS "CT_pastColls"

enum { DEFAULT_ELEMENT_BYTES = 2 };

typedef struct {
    const Reading *reading;
    GArray *calls;
    guint left_out;
    bool lacks_types;
} Dump;

static bool knows(const char *start)
{
    return document_mentions(start,
                             (const char *const[]){"\"CT_pastColls\"", "\"CT_currentColls\"",
                                                   "\"CT_pendingColls\"", "\"commDesc\"", NULL});
}

/* These may stand in a record, or in the map round it. */
static void take_communicator(json_object *object, CallRecord *call)
{
    uint64_t number = 0;
    if (json_member_whole(object, "nRanks", LIMIT_GPUS, &number))
        call->ranks = (uint32_t)number;
    if (json_member_whole(object, "nNodes", call->ranks, &number))
        call->nodes = (uint32_t)number;
    if (json_member_whole(object, "rank", LIMIT_GPUS, &number))
        call->rank = (uint32_t)number;
    /* The map's values are JSON inside strings, so a text there has quotes of its own. */
    g_autofree char *name = g_strdelimit(g_strdup(json_member_text(object, "commDesc")), "\"", ' ');
    if (*g_strstrip(name))
        call_name_group(call, name);
    json_object *hash = json_object_object_get(object, "commHash");
    if (hash || call->communicator == 0)
        call->communicator = call_log_hash(hash ? json_object_get_string(hash) : call->group);
}

static void take_record(Dump *dump, json_object *record, CallRecord call)
{
    take_communicator(record, &call);
    call.kind = call_kind_named(json_member_text(record, "opName"));
    const char *type = json_member_text(record, "dataType");
    uint32_t hinted_bytes = dump->reading->hints->element_bytes;
    uint64_t count = 0;
    if (call.kind == COLLECTIVE_NONE || call.nodes > call.ranks ||
        !json_member_whole(record, "count", LIMIT_MESSAGE_BYTES / sizeof(double), &count) ||
        !json_member_whole(record, "collId", UINT64_MAX, &call.sequence) ||
        !(json_member_real(record, "latencyUs", &call.time_us) ||
          json_member_real(record, "ExecutionTimeUs", &call.time_us)) ||
        !log_is_time_us(call.time_us) || (*type && call_element_bytes(type) == 0)) {
        dump->left_out++;
        return;
    }
    dump->lacks_types |= !*type && hinted_bytes == 0;
    call.bytes = count * (*type          ? call_element_bytes(type)
                          : hinted_bytes ? hinted_bytes
                                         : DEFAULT_ELEMENT_BYTES);
    /* An all-to-all counts what goes to one peer. */
    if (call.kind == COLLECTIVE_ALLTOALL && call.ranks > 0)
        call.bytes = MIN(call.bytes, LIMIT_MESSAGE_BYTES / call.ranks) * call.ranks;
    if (call.kind == COLLECTIVE_SENDRECV)
        call_narrow_to_pair(&call);
    g_array_append_val(dump->calls, call);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): json-c fixes the signature. */
static int visit(json_object *map, int flags, G_GNUC_UNUSED json_object *parent,
                 G_GNUC_UNUSED const char *key, G_GNUC_UNUSED size_t *index, void *data)
{
    json_object *past = json_object_object_get(map, PAST_CALLS);
    if (!past || flags == JSON_C_VISIT_SECOND)
        return JSON_C_VISIT_RETURN_CONTINUE;
    g_autoptr(json_object) records = json_parse_start(json_object_get_string(past));
    CallRecord call = {.rank = NO_RANK};
    take_communicator(map, &call);
    bool is_list = json_object_is_type(records, json_type_array);
    for (size_t i = 0; is_list && i < json_object_array_length(records); i++)
        take_record(data, json_object_array_get_idx(records, i), call);
    return JSON_C_VISIT_RETURN_SKIP;
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(text);
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(CallRecord));
    Dump dump = {reading, calls};
    do {
        g_autoptr(json_object) document = json_stream_take(stream);
        json_c_visit(document, 0, visit, &dump);
    } while (json_stream_next_document(stream));
    if (!document_finish(stream, reading, calls->len, error))
        return false;
    if (calls->len == 0)
        return fail_at(
            error, reading->place,
            "NCCLX's dump has no finished collective with a size; expected some under " PAST_CALLS
            ", from a run with NCCL_COLLTRACE=trace");
    if (dump.left_out > 0)
        notes_add(reading->notes, "%s: %u record%s of an unknown kind, size or time left out",
                  reading->place.source, dump.left_out, plural(dump.left_out));
    if (dump.lacks_types)
        notes_add(reading->notes,
                  "where the dump lacks a data type it is taken as bf16; set it with --datatype");
    for (guint i = 0; i < calls->len; i++)
        reading_add_call(reading, &g_array_index(calls, CallRecord, i));
    return true;
}

const Reader ncclx_reader = {"ncclx-dump", SUBJECT_COLLECTIVES, knows, read_file};
