#include "measure/measurements.h"

#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "measure/call_summary.h"
#include "measure/collective_fit.h"
#include "measure/sightings.h"

enum { TEXT_CHUNK_BYTES = 4096 };

Measurements *measurements_new(void)
{
    Measurements *measurements = g_new(Measurements, 1);
    *measurements = (Measurements){
        .sources = g_array_new(FALSE, FALSE, sizeof(Source)),
        .tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free),
        .steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_log_free),
        .series = series_list_new(),
        .late = g_array_new(FALSE, FALSE, sizeof(LateCall)),
        .traces = g_array_new(FALSE, FALSE, sizeof(TraceTimes)),
        .layers = g_array_new(FALSE, FALSE, sizeof(LayerTimes)),
        .ports = g_array_new(FALSE, FALSE, sizeof(PortTraffic)),
        .call_logs = g_ptr_array_new_with_free_func((GDestroyNotify)call_log_free),
        .sightings = g_array_new(FALSE, FALSE, sizeof(Sighting)),
        .texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
    };
    return measurements;
}

void measurements_free(Measurements *measurements)
{
    g_array_unref(measurements->sources);
    g_ptr_array_unref(measurements->tables);
    g_ptr_array_unref(measurements->steps);
    g_ptr_array_unref(measurements->series);
    g_array_unref(measurements->late);
    g_array_unref(measurements->traces);
    g_array_unref(measurements->layers);
    g_array_unref(measurements->ports);
    g_ptr_array_unref(measurements->call_logs);
    g_array_unref(measurements->sightings);
    g_string_chunk_free(measurements->texts);
    g_free(measurements->gpu);
    g_free(measurements);
}

const char *measurements_keep(Measurements *measurements, const char *text)
{
    return g_string_chunk_insert_const(measurements->texts, text);
}

CallLog *measurements_call_log(Measurements *measurements, const char *format)
{
    GPtrArray *logs = measurements->call_logs;
    for (guint i = 0; i < logs->len; i++)
        if (g_str_equal(((const CallLog *)logs->pdata[i])->format, format))
            return logs->pdata[i];
    g_ptr_array_add(logs, call_log_new(format));
    return logs->pdata[logs->len - 1];
}

static void note_skipped_lines(const GArray *sources, Notes *notes)
{
    Source sum = {0};
    guint files = 0;
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        if (source->other_lines + source->damaged_lines == 0)
            continue;
        sum.file = files++ == 0 ? source->file : sum.file;
        sum.other_lines += source->other_lines;
        sum.damaged_lines += source->damaged_lines;
    }
    if (files == 0)
        return;
    uint64_t lines = sum.other_lines + sum.damaged_lines;
    g_autofree char *others =
        files > 1 ? g_strdup_printf(" and %u more file%s", files - 1, plural(files - 1))
                  : g_strdup("");
    g_autofree char *damage =
        sum.damaged_lines
            ? g_strdup_printf("; %" PRIu64 " cut off or mixed with other output", sum.damaged_lines)
            : g_strdup(", with nothing to measure");
    notes_add(notes, "%s%s: %" PRIu64 " line%s skipped%s", sum.file, others, lines, plural(lines),
              damage);
}

static bool check_not_empty(const Measurements *measurements, GError **error)
{
    const StepLog *log = measurements->steps->len > 0 ? measurements->steps->pdata[0] : NULL;
    if ((log && step_log_is_timed(log)) || measurements->series->len > 0 ||
        measurements->tables->len + measurements->traces->len + measurements->layers->len +
                measurements->ports->len >
            0)
        return true;
    if (log)
        return fail_at(error, ((Place){log->job->source, 1}),
                       "the log reports no step after warm-up; expected three reports of the step "
                       "time or more, which Megatron-LM's last rank prints");
    return fail_at(error, ((Place){g_array_index(measurements->sources, Source, 0).file, 1}),
                   "none of the collectives is one that stepsim models; expected all_reduce, "
                   "all_gather, reduce_scatter, alltoall, broadcast, reduce or sendrecv, on two "
                   "ranks or more");
}

bool measurements_finish(Measurements *measurements, const MeasureHints *hints, Notes *notes,
                         GError **error)
{
    note_skipped_lines(measurements->sources, notes);
    for (guint i = 0; i < measurements->series->len; i++)
        series_finish(measurements->series->pdata[i]);
    call_logs_summarise(measurements, hints, notes);
    sightings_merge(measurements, hints, notes);
    step_logs_pool(measurements->steps, notes);
    return check_not_empty(measurements, error);
}

void measurements_note_doubts(const Measurements *measurements, const Cluster *cluster,
                              Notes *notes)
{
    /* "a100-80g" is in "NVIDIA A100-SXM4-80GB" as far as its first dash. */
    g_autofree char *model = g_strndup(cluster->gpu.name, strcspn(cluster->gpu.name, "-"));
    g_autofree char *logged = measurements->gpu ? g_ascii_strdown(measurements->gpu, -1) : NULL;
    if (logged && strpbrk(logged, "0123456789") && !strstr(logged, model))
        notes_add(notes, "the logs name the GPU %s, but %s has %s; choose with --cluster",
                  measurements->gpu, cluster->name, cluster->gpu.name);
    for (guint i = 0; i < measurements->series->len; i++) {
        const Series *series = measurements->series->pdata[i];
        if (!series->log_format)
            collective_note_health(series, cluster, notes);
    }
}
