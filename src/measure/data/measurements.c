#include "measure/data/measurements.h"

#include "base/table.h"
#include "measure/data/standings.h"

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
        .hangs = g_ptr_array_new(),
        .standings = standings_new(),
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
    g_ptr_array_unref(measurements->hangs);
    standings_free(measurements->standings);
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
