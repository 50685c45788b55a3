/* A recording of rdmatop or of `stepsim watch`: a Chrome trace with counters for each port. */
#include <string.h>

#include "base/format_versions.h"
#include "base/names.h"
#include "base/number.h"
#include "measure/readers/document.h"
#include "measure/readers/json_member.h"

enum { MOST_PORTS = 10000 };

#define MOST_VALUE 1e15

typedef enum { TRACK_TX, TRACK_RX, TRACK_DROPS, TRACK_COUNT } TrackId;

static const char *const track_names[TRACK_COUNT + 1] = {"tx_gbps", "rx_gbps", "rx_drops_per_sec",
                                                         NULL};

/* A value covers the time since the one before it. */
typedef struct {
    uint32_t samples;
    double last_s;
    double duration_s;
    double first_idle_s; /* of that: the first interval, if its value is 0 */
    double integral;
    double peak;
} Track;

typedef struct {
    const char *name;
    Track tracks[TRACK_COUNT];
} PortTracks;

typedef struct {
    const Reading *reading;
    GArray *ports; /* of PortTracks, by pid */
    guint samples;
    guint unusable_samples;
    uint64_t version;
} Recording;

static bool knows(const char *start)
{
    /* Its ports may fill all of the start, but a profiler's trace opens with other keys. */
    return document_mentions(start, (const char *const[]){"\"tx_gbps\"", "\"rx_gbps\"", NULL}) ||
           (g_str_has_prefix(start, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[") &&
            strstr(start, ":1\"}}") && !strstr(start, "\"tid\""));
}

static void add_sample(Track *track, double time_s, double value)
{
    double interval_s = MAX(time_s - track->last_s, 0);
    if (track->samples++ == 0 && value <= 0)
        track->first_idle_s = interval_s;
    track->last_s = time_s;
    track->duration_s += interval_s;
    track->integral += value * interval_s;
    track->peak = MAX(track->peak, value);
}

static void take_event(Recording *recording, json_object *event)
{
    uint64_t pid = 0;
    if (!json_member_whole(event, "pid", MOST_PORTS, &pid))
        return;
    g_array_set_size(recording->ports, MAX(recording->ports->len, (guint)pid + 1));
    PortTracks *port = &g_array_index(recording->ports, PortTracks, pid);
    json_object *arguments = json_member(event, "args", json_type_object);
    const char *name = json_member_text(event, "name");
    int track = names_find(track_names, name);
    double time_us = 0;
    double value = 0;
    if (g_str_equal(name, "process_name")) {
        port->name = measurements_keep(recording->reading->measurements,
                                       json_member_text(arguments, "name"));
    } else if (track >= 0 && json_member_real(event, "ts", &time_us) &&
               json_member_real(arguments, "value", &value) && MIN(value, time_us) >= 0 &&
               MAX(value, time_us) <= MOST_VALUE) {
        add_sample(&port->tracks[track], time_us / US_PER_S, value);
        recording->samples += track != TRACK_DROPS;
    } else if (track >= 0) {
        recording->unusable_samples++;
    }
}

static void read_members(Recording *recording, JsonStream *stream)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        if (g_str_equal(key, "format_version")) {
            const char *text = json_stream_text(stream);
            if (!text || number_parse_whole(text, UINT32_MAX, &recording->version) != NUMBER_OK)
                recording->version = UINT32_MAX;
        } else if (g_str_equal(key, "traceEvents") && json_stream_enter(stream, json_type_array)) {
            while (json_stream_next_item(stream)) {
                g_autoptr(json_object) event = json_stream_take(stream);
                take_event(recording, event);
            }
        }
    }
}

static double mean_of(const Track *track)
{
    return track->duration_s > 0 ? track->integral / track->duration_s : 0;
}

static void add_port(const Reading *reading, const PortTracks *port)
{
    const Track *tx = &port->tracks[TRACK_TX];
    const Track *rx = &port->tracks[TRACK_RX];
    const PortTraffic traffic = {reading->place.source,
                                 port->name ? port->name : "",
                                 MAX(tx->samples, rx->samples),
                                 MAX(tx->duration_s, rx->duration_s),
                                 mean_of(tx),
                                 mean_of(rx),
                                 tx->peak,
                                 rx->peak,
                                 port->tracks[TRACK_DROPS].integral};
    if (traffic.samples > 0)
        g_array_append_val(reading->measurements->ports, traffic);
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(text);
    g_autoptr(GArray) ports = g_array_new(FALSE, TRUE, sizeof(PortTracks));
    Recording recording = {reading, ports};
    if (json_stream_enter(stream, json_type_object))
        read_members(&recording, stream);
    if (!document_finish(stream, reading, recording.samples, error))
        return false;
    if (recording.version > RECORDING_FORMAT_VERSION)
        return fail_at(error, reading->place,
                       "the recording is of a newer format; expected format_version %d",
                       RECORDING_FORMAT_VERSION);
    if (recording.samples == 0)
        return fail_at(error, reading->place,
                       "the recording has no sample of tx_gbps or rx_gbps; expected one that ran "
                       "for some intervals");
    if (recording.unusable_samples > 0)
        notes_add(reading->notes,
                  "%s: %u sample%s without a usable value or time left out; the next one stands "
                  "for that interval too",
                  reading->place.source, recording.unusable_samples,
                  plural(recording.unusable_samples));
    for (guint i = 0; i < ports->len; i++) {
        PortTracks *port = &g_array_index(ports, PortTracks, i);
        /* rdmatop's first sample is 0, whatever the traffic. Only our recordings have a version. */
        for (size_t track = 0; recording.version == 0 && track < TRACK_COUNT; track++)
            port->tracks[track].duration_s -= port->tracks[track].first_idle_s;
        add_port(reading, port);
    }
    return true;
}

const Reader recording_reader = {"rdmatop", SUBJECT_PORTS, knows, read_file};
