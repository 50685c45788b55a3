/* CSV is a view of the JSON, so that a column and a key cannot come to differ. */
#include <string.h>

#include "report/measured/findings_report.h"
#include "report/text_table.h"

const char *const list_names[LIST_COUNT + 1] = {"step",   "collectives", "late",        "traces",
                                                "layers", "ports",       "differences", "kernels",
                                                "hangs",  NULL};

#define BENCHMARK_COLUMNS                                                                          \
    "collective ranks nodes size_bytes count measured_us predicted_us error file"

static const char *const list_columns[LIST_COUNT] = {
    [LIST_STEP] = "measured_us predicted_us error count min_us max_us deviation_us "
                  "gpu_tokens_per_s measured_memory_bytes memory_kind peak_memory_bytes file",
    [LIST_COLLECTIVES] = BENCHMARK_COLUMNS " wait_us min_us max_us group share_bytes algorithm "
                                           "protocol predicted_algorithm predicted_protocol",
    [LIST_LATE] = "call rank wait_us collective ranks size_bytes group step process",
    [LIST_TRACES] = "rank steps compute_us exposed_comm_us idle_us kernel_time_us non_compute_us "
                    "comm_us overlap file total_us memcpy_us",
    [LIST_LAYERS] =
        "layer name count measured_us predicted_us error compute_us "
        "predicted_compute_us comm_us predicted_comm_us exposed_us predicted_exposed_us",
    [LIST_PORTS] = "port tx_Gbps rx_Gbps predicted_tx_Gbps predicted_rx_Gbps error peak_tx_Gbps "
                   "peak_rx_Gbps drops samples duration_s file",
    [LIST_HANGS] =
        "verdict collective call size_bytes group communicator ranks waited_s cause hang",
    [LIST_DIFFERENCES] = "cause time_us per share text",
    [LIST_KERNELS] = "class measured_us share predicted_us slowed_us ratio counted_with",
};

ListId findings_main_list(const Findings *findings)
{
    switch (findings->measurements->subject) {
    case SUBJECT_RUNS:
    case SUBJECT_STEP:
        return findings->log ? LIST_STEP : LIST_COLLECTIVES;
    case SUBJECT_COLLECTIVES:
        if (findings->measurements->hangs->len > 0 && findings->collectives->points->len == 0)
            return LIST_HANGS;
        break;
    case SUBJECT_LAYERS:
        return LIST_LAYERS;
    case SUBJECT_PORTS:
        return LIST_PORTS;
    }
    return findings->collectives->points->len > 0 ? LIST_COLLECTIVES : LIST_TRACES;
}

static void add_cell(TextTable *table, const char *key, json_object *value)
{
    if (json_object_is_type(value, json_type_double))
        text_table_add(table, "%.*f", strchr(key, '_') ? 3 : 4, json_object_get_double(value));
    else
        text_table_add(table, "%s", value ? json_object_get_string(value) : "");
}

/* A benchmark has no waits or groups to show. */
static const char *columns_of(const Findings *findings, ListId list)
{
    const GPtrArray *all = findings->measurements->series;
    if (list != LIST_COLLECTIVES || all->len == 0 ||
        ((const Series *)all->pdata[all->len - 1])->log_format)
        return list_columns[list];
    for (guint i = 0; i < all->len; i++)
        if (((const Series *)all->pdata[i])->forced)
            return BENCHMARK_COLUMNS " forced";
    return BENCHMARK_COLUMNS;
}

void findings_write_csv(FILE *out, const Findings *findings, json_object *document, ListId list)
{
    g_auto(GStrv) keys = g_strsplit(columns_of(findings, list), " ", -1);
    json_object *member = json_object_object_get(document, list_names[list]);
    size_t count = list == LIST_STEP ? member != NULL : json_object_array_length(member);
    g_autofree char *alignments = g_strnfill(g_strv_length(keys), 'r');
    g_autoptr(TextTable) table = text_table_new(alignments);
    text_table_add_all(table, (const char *const *)keys);
    for (size_t i = 0; i < count; i++) {
        json_object *row = list == LIST_STEP ? member : json_object_array_get_idx(member, i);
        for (size_t k = 0; keys[k]; k++) {
            json_object *value = json_object_object_get(row, keys[k]);
            if (json_object_is_type(value, json_type_string))
                alignments[k] = 'l';
            add_cell(table, keys[k], value);
        }
    }
    text_table_write_csv(table, out);
}
