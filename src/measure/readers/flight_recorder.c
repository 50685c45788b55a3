#include "measure/readers/flight_recorder.h"

#include <string.h>

#include "base/pickle.h"
#include "measure/readers/document.h"
#include "measure/readers/flight_entries.h"
#include "measure/readers/json_member.h"

enum { MOST_ENTRIES = 1000000 };

typedef struct {
    const Reading *reading;
    GArray *entries;     /* the groups' ranks may come after the entries, so these wait */
    GHashTable *members; /* each group's list of ranks */
    guint count;
    guint unfinished;
    guint untimed;
    guint unknown;
} Dump;

static Dump dump_new(const Reading *reading)
{
    return (Dump){reading, g_array_new(FALSE, FALSE, sizeof(FlightEntry)),
                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void dump_clear(Dump *dump)
{
    g_array_unref(dump->entries);
    g_hash_table_unref(dump->members);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dump, dump_clear)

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
    return json_object_is_type(item, json_type_string) || json_object_is_type(item, json_type_int)
               ? json_object_get_string(item)
               : "";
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
    const char *name = json_member_text(object, "profiling_name");
    const char *state = json_member_text(object, "state");
    json_object *group = json_member(object, "process_group", json_type_array);
    double time_ms = 0;
    bool is_timed =
        json_member_real(object, "duration_ms", &time_ms) && log_is_time_us(time_ms * US_PER_MS);
    FlightEntry entry = {
        call_kind_named(name),
        tensor_bytes(object, "input_sizes", "input_dtypes"),
        .name = measurements_keep(measurements, strchr(name, ':') ? strchr(name, ':') + 1 : name),
        .group = measurements_keep(measurements, text_at(group, 0)),
        .description = measurements_keep(measurements, text_at(group, 1)),
        .is_pair = json_object_get_boolean(json_member(object, "is_p2p", json_type_boolean)),
        .is_started = g_str_equal(state, "started"),
        .is_done = is_timed || g_str_equal(state, "completed"),
        .is_retired = json_object_get_boolean(json_member(object, "retired", json_type_boolean)),
    };
    entry.is_pair |= entry.kind == COLLECTIVE_SENDRECV;
    if (entry.kind != COLLECTIVE_ALLTOALL)
        entry.bytes = MAX(entry.bytes, tensor_bytes(object, "output_sizes", "output_dtypes"));
    bool is_kept = dump->entries->len < MOST_ENTRIES &&
                   json_member_whole(object, "collective_seq_id", UINT64_MAX - 1, &entry.sequence);
    dump->count++;
    if (!is_timed)
        ++*(entry.is_done ? &dump->untimed : &dump->unfinished);
    else if (!is_kept || entry.kind == COLLECTIVE_NONE || entry.bytes == 0)
        dump->unknown++;
    else
        entry.time_us = time_ms * US_PER_MS;
    /* Gloo's entries never say that they are over. */
    if (is_kept && (is_timed || !g_str_has_prefix(name, "gloo:")))
        g_array_append_val(dump->entries, entry);
}

/* PyTorch gives the ranks as a text, which scripts turn into a list. */
static void take_group(Dump *dump, const char *name, json_object *group)
{
    json_object *list = json_member(group, "ranks", json_type_array);
    g_autoptr(GString) ranks = g_string_new(list ? "[" : json_member_text(group, "ranks"));
    for (size_t i = 0; i < length_of(list) && ranks->len < LIMIT_JSON_VALUE_BYTES; i++)
        g_string_append_printf(ranks, "%s%s", text_at(list, i),
                               i + 1 < length_of(list) ? ", " : "]");
    g_hash_table_insert(
        dump->members, g_strdup(name),
        g_string_chunk_insert_const(dump->reading->measurements->texts, ranks->str));
}

static void read_members(Dump *dump, JsonStream *stream)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        g_autofree char *name = g_strdup(key);
        g_autoptr(json_object) group = json_stream_take(stream);
        take_group(dump, name, group);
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

static bool add_dump(const Dump *dump, GError **error)
{
    Place place = dump->reading->place;
    if (dump->count == 0)
        return fail_at(error, place,
                       "Flight Recorder's dump has no entries; expected a run with "
                       "TORCH_FR_BUFFER_SIZE=2000 and TORCH_NCCL_ENABLE_TIMING=1");
    guint left_out = dump->unfinished + dump->untimed + dump->unknown;
    if (dump->untimed + dump->unfinished == dump->count)
        notes_add(dump->reading->notes,
                  "some dumps have no durations; for those, run with TORCH_NCCL_ENABLE_TIMING=1");
    else if (left_out > 0)
        notes_add(dump->reading->notes,
                  "%s: %u of %u entries left out: %u unfinished, %u untimed, %u of an unknown kind "
                  "or size",
                  place.source, left_out, dump->count, dump->unfinished, dump->untimed,
                  dump->unknown);
    flight_entries_add(dump->reading, dump->entries, dump->members);
    return true;
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(text);
    g_auto(Dump) dump = dump_new(reading);
    if (json_stream_enter(stream, json_type_object))
        read_dump(&dump, stream);
    return document_finish(stream, reading, dump.entries->len, error) && add_dump(&dump, error);
}

bool flight_recorder_read_pickle(const Reading *reading, ByteSource *source, GError **error)
{
    g_autoptr(Pickle) pickle = pickle_read(source, error);
    if (!pickle)
        return false;
    json_object *entries = json_member(pickle_value(pickle), "entries", json_type_array);
    json_object *groups = json_member(pickle_value(pickle), "pg_config", json_type_object);
    if (!entries && !groups)
        return fail_at(error, reading->place,
                       "this pickle has no `entries`; expected a dump of Flight Recorder");
    g_auto(Dump) dump = dump_new(reading);
    if (groups) {
        json_object_object_foreach(groups, name, group) take_group(&dump, name, group);
    }
    for (size_t i = 0; i < length_of(entries); i++)
        take_entry(&dump, json_object_array_get_idx(entries, i));
    return add_dump(&dump, error);
}

const Reader flight_recorder_reader = {FLIGHT_RECORDER_FORMAT, SUBJECT_COLLECTIVES, knows,
                                       read_file};
