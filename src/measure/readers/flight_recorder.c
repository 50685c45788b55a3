/* The JSON dump of PyTorch's Flight Recorder: one rank's latest collectives. */
#include <inttypes.h>
#include <string.h>

#include "measure/readers/document.h"
#include "measure/readers/json_member.h"

enum { MOST_ENTRIES = 1000000 };

/* The groups' ranks may come after the entries, so these wait. */
typedef struct {
    CollectiveKind kind;
    uint64_t bytes;
    uint64_t sequence;
    double time_us;
    const char *group;
    const char *description;
} Entry;

typedef struct {
    const Reading *reading;
    GArray *entries;
    GHashTable *members; /* each group's list of ranks */
    guint count;
    guint unfinished;
    guint untimed;
    guint unknown;
} Dump;

static bool knows(const char *start)
{
    return document_mentions(start, (const char *const[]){"\"collective_seq_id\"", "\"pg_status\"",
                                                          "\"profiling_name\"", "\"pg_config\"",
                                                          "\"comm_lib_version\"", NULL});
}

static size_t length_of(json_object *value)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

static const char *text_at(json_object *list, size_t index)
{
    json_object *item = index < length_of(list) ? json_object_array_get_idx(list, index) : NULL;
    return item ? json_object_get_string(item) : "";
}

/* Of all tensors together; 0 where a type is unknown. */
static uint64_t tensor_bytes(json_object *entry, const char *shapes_key, const char *types_key)
{
    json_object *shapes = json_member(entry, shapes_key, json_type_array);
    json_object *types = json_member(entry, types_key, json_type_array);
    double sum = 0;
    for (size_t i = 0; i < length_of(shapes); i++) {
        json_object *shape = json_object_array_get_idx(shapes, i);
        double bytes = call_element_bytes(text_at(types, i));
        for (size_t d = 0; d < length_of(shape) && bytes <= (double)LIMIT_MESSAGE_BYTES; d++)
            bytes *= (double)json_object_get_uint64(json_object_array_get_idx(shape, d));
        sum += bytes;
    }
    return sum <= (double)LIMIT_MESSAGE_BYTES ? (uint64_t)sum : 0;
}

static void take_entry(Dump *dump, json_object *object)
{
    Measurements *measurements = dump->reading->measurements;
    Entry entry = {call_kind_named(json_member_text(object, "profiling_name"))};
    double time_ms = 0;
    dump->count++;
    if (!json_member_real(object, "duration_ms", &time_ms) ||
        !log_is_time_us(time_ms * US_PER_MS)) {
        bool is_done = g_str_equal(json_member_text(object, "state"), "completed");
        dump->untimed += is_done;
        dump->unfinished += !is_done;
        return;
    }
    entry.time_us = time_ms * US_PER_MS;
    entry.bytes = tensor_bytes(object, "input_sizes", "input_dtypes");
    if (entry.kind != COLLECTIVE_ALLTOALL)
        entry.bytes = MAX(entry.bytes, tensor_bytes(object, "output_sizes", "output_dtypes"));
    if (entry.kind == COLLECTIVE_NONE || entry.bytes == 0 || dump->entries->len == MOST_ENTRIES ||
        !json_member_whole(object, "collective_seq_id", UINT64_MAX, &entry.sequence)) {
        dump->unknown++;
        return;
    }
    json_object *group = json_member(object, "process_group", json_type_array);
    entry.group = measurements_keep(measurements, text_at(group, 0));
    entry.description = measurements_keep(measurements, text_at(group, 1));
    g_array_append_val(dump->entries, entry);
}

static void read_members(Dump *dump, JsonStream *stream)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        char *name = g_strdup(key);
        g_autoptr(json_object) group = json_stream_take(stream);
        json_object *ranks = json_object_object_get(group, "ranks");
        g_hash_table_insert(dump->members, name,
                            g_strdup(ranks ? json_object_get_string(ranks) : ""));
    }
}

static void read_dump(Dump *dump, JsonStream *stream)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        if (g_str_equal(key, "pg_config") && json_stream_enter(stream, json_type_object)) {
            read_members(dump, stream);
        } else if (g_str_equal(key, "entries") && json_stream_enter(stream, json_type_array)) {
            while (json_stream_next_item(stream)) {
                g_autoptr(json_object) entry = json_stream_take(stream);
                if (!json_stream_has_failed(stream))
                    take_entry(dump, entry);
            }
        }
    }
}

static void add_calls(const Dump *dump)
{
    const Reading *reading = dump->reading;
    CallRecord group = {.rank = call_rank_in_name(reading->place.source), .has_whole_size = true};
    const char *group_name = NULL;
    for (guint i = 0; i < dump->entries->len; i++) {
        const Entry *entry = &g_array_index(dump->entries, Entry, i);
        if (entry->group != group_name) {
            group_name = entry->group;
            const char *members = g_hash_table_lookup(dump->members, group_name);
            group.ranks = group.nodes = group.stride = 0;
            call_take_members(&group, members ? members : "", reading->hints->ranks_per_node);
            group.communicator =
                call_log_hash(group_name) + 31 * call_log_hash(members ? members : "");
        }
        CallRecord call = group;
        call.kind = entry->kind;
        call.bytes = entry->bytes;
        call.sequence = entry->sequence;
        call.time_us = entry->time_us;
        call_name_group(&call, entry->description);
        if (call.kind == COLLECTIVE_SENDRECV)
            call_narrow_to_pair(&call);
        reading_add_call(reading, &call);
    }
}

static bool check_dump(const Dump *dump, GError **error)
{
    Place place = dump->reading->place;
    if (dump->count == 0)
        return fail_at(error, place,
                       "Flight Recorder's dump has no entries; expected a run with "
                       "TORCH_FR_BUFFER_SIZE=2000 and TORCH_NCCL_ENABLE_TIMING=1");
    if (dump->untimed + dump->unfinished == dump->count)
        return fail_at(error, place,
                       "no entry of Flight Recorder's dump has a duration; expected a run with "
                       "TORCH_NCCL_ENABLE_TIMING=1");
    guint left_out = dump->unfinished + dump->untimed + dump->unknown;
    if (left_out > 0)
        notes_add(dump->reading->notes,
                  "%s: %u of %u entries left out: %u unfinished, %u untimed, %u of an unknown kind "
                  "or size",
                  place.source, left_out, dump->count, dump->unfinished, dump->untimed,
                  dump->unknown);
    return true;
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(text);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GHashTable) members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Dump dump = {reading, entries, members};
    if (json_stream_enter(stream, json_type_object))
        read_dump(&dump, stream);
    if (!document_finish(stream, reading, entries->len, error) || !check_dump(&dump, error))
        return false;
    add_calls(&dump);
    return true;
}

const Reader flight_recorder_reader = {"flight-recorder", SUBJECT_COLLECTIVES, knows, read_file};
