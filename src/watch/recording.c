#include "watch/recording.h"

#include "base/format_versions.h"
#include "base/output_file.h"
#include "base/units.h"
#include "report/json.h"

static const struct {
    const char *name;
    Metric metric;
} tracks[] = {
    {"tx_gbps", METRIC_TX_GBPS},           {"rx_gbps", METRIC_RX_GBPS},
    {"tx_pps", METRIC_TX_PACKETS},         {"rx_pps", METRIC_RX_PACKETS},
    {"rx_drops_per_sec", METRIC_RX_DROPS},
};

struct Recording {
    OutputFile *file;
    GPtrArray *labels; /* a port's pid is one more than its index here */
    bool has_event;
};

Recording *recording_open(const char *path, GError **error)
{
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return NULL;
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){file, g_ptr_array_new_with_free_func(g_free)};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", output_file_stream(file));
    return recording;
}

void recording_free(Recording *recording)
{
    output_file_free(recording->file);
    g_ptr_array_unref(recording->labels);
    g_free(recording);
}

static json_object *new_event(const char *name, const char *phase, guint pid)
{
    json_object *event = json_object_new_object();
    json_add_text(event, "name", name);
    json_add_text(event, "ph", phase);
    json_add_count(event, "pid", pid);
    return event;
}

static void write_event(Recording *recording, json_object *event)
{
    FILE *out = output_file_stream(recording->file);
    fputs(recording->has_event ? ",\n" : "\n", out);
    recording->has_event = true;
    json_write_compact(out, event);
}

/* Names the port in the trace, the first time. */
static guint pid_of(Recording *recording, const Port *port)
{
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(recording->labels, port->label, g_str_equal, &index))
        return index + 1;
    g_ptr_array_add(recording->labels, g_strdup(port->label));
    g_autoptr(json_object) event = new_event("process_name", "M", recording->labels->len);
    json_add_text(json_add_object(event, "args"), "name", port->label);
    write_event(recording, event);
    return recording->labels->len;
}

static void add_port(Recording *recording, const Port *port, int64_t time_ns)
{
    guint pid = pid_of(recording, port);
    for (size_t i = 0; i < G_N_ELEMENTS(tracks); i++) {
        Figure figure = port_mean(port, tracks[i].metric, 1);
        if (!figure_is_good(figure))
            continue;
        g_autoptr(json_object) event = new_event(tracks[i].name, "C", pid);
        json_add_amount(event, "ts", (double)time_ns / NS_PER_US);
        json_add_real(json_add_object(event, "args"), "value", figure.value);
        write_event(recording, event);
    }
}

bool recording_add(Recording *recording, const Monitor *monitor, GError **error)
{
    for (guint i = 0; i < monitor->ports->len; i++)
        pid_of(recording, monitor_port(monitor, i));
    for (guint i = 0; i < monitor->ports->len; i++)
        add_port(recording, monitor_port(monitor, i), monitor->elapsed_ns);
    FILE *out = output_file_stream(recording->file);
    /* A full disk should show now, not hours on. The commit fails, and words the error. */
    return (fflush(out) == 0 && !ferror(out)) || output_files_commit(&recording->file, 1, error);
}

bool recording_finish(Recording *recording, GError **error)
{
    /* The version comes last, as a viewer may stop at a key that it does not know. */
    fprintf(output_file_stream(recording->file), "\n],\"format_version\":%d}\n",
            RECORDING_FORMAT_VERSION);
    return output_files_commit(&recording->file, 1, error);
}
