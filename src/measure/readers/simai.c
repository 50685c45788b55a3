/* SimAI's EndToEnd.csv: another simulator's step, and its layers. Its times are microseconds. */
#include <string.h>

#include "measure/readers/cells.h"
#include "measure/readers/reader.h"

/* Column names repeat, so cells go by their place. */
enum { LAYER_COMPUTE = 2, LAYER_EXPOSED = 5, LAYER_COMM = 8, COMM_STRIDE = 3, LAYER_CELLS = 17 };
enum { SUMMARY_TOTAL = 9 };

typedef enum { PART_NONE, PART_SUMMARY, PART_LAYERS } Part;

typedef struct {
    Part part;
    char separator;
    double shares_us[SHARE_COUNT];
    double total_us;
    bool is_packet_level;
    GArray *layers;
} Results;

static void start(void *state)
{
    ((Results *)state)->layers = g_array_new(FALSE, FALSE, sizeof(LayerTimes));
}

static void clear(void *state)
{
    g_array_unref(((Results *)state)->layers);
}

static bool add_time(const Cells *cells, int index, double *sum_us)
{
    double time_us = 0;
    if (!cells_figure(cells, index, &time_us) || time_us > (double)LIMIT_TIME_NS)
        return false;
    *sum_us += time_us;
    return true;
}

static LineKind take_summary(Results *results, const Cells *cells)
{
    static const int share_of_cell[] = {SHARE_EXPOSED + TRAFFIC_DP,
                                        SHARE_EXPOSED + TRAFFIC_DP,
                                        SHARE_EXPOSED + TRAFFIC_TP,
                                        SHARE_EXPOSED + TRAFFIC_EP,
                                        SHARE_EXPOSED + TRAFFIC_PP,
                                        SHARE_BUBBLE,
                                        SHARE_COMPUTE};
    double shares_us[SHARE_COUNT] = {0};
    double total_us = 0;
    for (int i = 0; i < (int)G_N_ELEMENTS(share_of_cell); i++)
        if (!add_time(cells, i + 1, &shares_us[share_of_cell[i]]))
            return LINE_DAMAGED;
    if (!add_time(cells, SUMMARY_TOTAL, &total_us))
        return LINE_DAMAGED;
    memcpy(results->shares_us, shares_us, sizeof shares_us);
    results->total_us = total_us;
    return LINE_KNOWN;
}

static LineKind take_layer(const Reading *reading, Results *results, const Cells *cells)
{
    const char *name = cells_text(cells, 0);
    if (g_str_equal(name, "total exposed comm") || g_ascii_strcasecmp(name, "SUM") == 0 ||
        g_ascii_strcasecmp(name, "total") == 0)
        return LINE_KNOWN;
    LayerTimes layer = {0};
    bool is_whole = cells->count >= LAYER_CELLS;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        is_whole = is_whole && add_time(cells, LAYER_COMPUTE + phase, &layer.compute_us) &&
                   add_time(cells, LAYER_EXPOSED + phase, &layer.exposed_us) &&
                   add_time(cells, LAYER_COMM + COMM_STRIDE * phase, &layer.comm_us);
    if (!is_whole || results->layers->len == LIMIT_HELD_ROWS)
        return !is_whole && cells->count > LAYER_COMPUTE && *name ? LINE_DAMAGED : LINE_OTHER;
    layer.name = measurements_keep(reading->measurements, name);
    g_array_append_val(results->layers, layer);
    return LINE_TAKEN;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Results *results = state;
    g_autofree char *lower = strpbrk(line, ",;\t") ? g_ascii_strdown(line, -1) : g_strdup("");
    bool opens_summary = strstr(lower, "expose dp comm") != NULL;
    if (opens_summary || (strstr(lower, "layer_name") && strstr(lower, "fwd exposed comm"))) {
        results->part = opens_summary ? PART_SUMMARY : PART_LAYERS;
        results->separator = cells_separator(line);
        results->is_packet_level = strstr(lower, "workload finished at") != NULL;
        /* A file may hold a table for each pass; the last one counts. */
        g_array_set_size(results->layers, 0);
        return LINE_KNOWN;
    }
    if (results->part == PART_NONE || line[strspn(line, " \t,;")] == '\0')
        return LINE_OTHER;
    g_auto(Cells) cells = cells_split(line, results->separator);
    return results->part == PART_SUMMARY ? take_summary(results, &cells)
                                         : take_layer(reading, results, &cells);
}

static bool finish(const Reading *reading, void *state, GError **error)
{
    Results *results = state;
    Measurements *measurements = reading->measurements;
    if (measurements->layers->len > 0)
        return fail_at(error, ((Place){reading->place.source, 1}),
                       "a second result of SimAI's; expected one at a time, with its --workload");
    notes_add(reading->notes, "%s is a simulator's result; here it stands as the measurement",
              reading->place.source);
    g_array_append_vals(measurements->layers, results->layers->data, results->layers->len);
    if (results->total_us <= 0)
        return true;
    double *bubble_us = &results->shares_us[SHARE_BUBBLE];
    double *sends_us = &results->shares_us[SHARE_EXPOSED + TRAFFIC_PP];
    if (results->is_packet_level && *bubble_us + *sends_us > 0) {
        notes_add(reading->notes, "SimAI's packet-level total leaves out the bubble and PP");
        *bubble_us = *sends_us = 0;
    }
    memcpy(measurements->shares_us, results->shares_us, sizeof results->shares_us);
    measurements->has_shares = true;
    StepLog *log = step_log_new(reading->place.source);
    log->is_indirect = true;
    g_array_append_val(log->steps_us, results->total_us);
    g_ptr_array_add(measurements->steps, log);
    return true;
}

const Reader simai_reader = {
    .format = "simai",
    .subject = SUBJECT_LAYERS,
    .state_size = sizeof(Results),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .no_records = "SimAI's result has no whole row; expected one for each layer, under layer_name",
};
