#include "measure/compare/layer_match.h"

#include "base/units.h"

/* The lines of one name, on the first stage that has most of them. */
typedef struct {
    GPtrArray *lines;
    guint rows; /* that have been matched with them */
} Namesakes;

static void free_namesakes(void *data)
{
    g_ptr_array_unref(((Namesakes *)data)->lines);
    g_free(data);
}

static GHashTable *lines_of_stage(const StageResult *stage)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_namesakes);
    for (uint32_t i = 0; i < stage->line_count; i++) {
        Line *line = &stage->lines[i];
        Namesakes *namesakes = g_hash_table_lookup(by_name, line->name);
        if (!namesakes) {
            namesakes = g_memdup2(&(Namesakes){g_ptr_array_new()}, sizeof *namesakes);
            g_hash_table_insert(by_name, g_strdup(line->name), namesakes);
        }
        g_ptr_array_add(namesakes->lines, line);
    }
    return by_name;
}

/* SimAI runs one stage that has the rows of both ends, which here lie on different stages. */
static GHashTable *lines_by_name(const Result *result)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_namesakes);
    for (uint32_t stage = 0; result && stage < result->layout.pp; stage++) {
        g_autoptr(GHashTable) own = lines_of_stage(&result->stages[stage]);
        GHashTableIter each;
        void *name = NULL;
        void *found = NULL;
        g_hash_table_iter_init(&each, own);
        while (g_hash_table_iter_next(&each, &name, &found)) {
            const Namesakes *best = g_hash_table_lookup(by_name, name);
            if (best && best->lines->len >= ((const Namesakes *)found)->lines->len)
                continue;
            g_hash_table_iter_steal(&each);
            g_hash_table_insert(by_name, name, found);
        }
    }
    return by_name;
}

static LayerTimes times_of(const Line *line)
{
    LayerTimes times = {line->name};
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        const Tally *tally = &line->cells[phase].tally;
        times.compute_us += (double)tally->compute_ns / NS_PER_US;
        times.comm_us += (double)tally->comm_ns / NS_PER_US;
        times.exposed_us += (double)tally->exposed_ns / NS_PER_US;
    }
    return times;
}

GArray *layers_match(const GArray *rows, const Result *result, Notes *notes)
{
    GArray *layers = g_array_new(FALSE, FALSE, sizeof(ComparedLayer));
    g_autoptr(GHashTable) by_name = lines_by_name(result);
    g_autoptr(GHashTable) places =
        g_hash_table_new(NULL, NULL); /* 1 + a line's index in `layers` */
    guint unmatched = 0;
    for (guint i = 0; i < rows->len; i++) {
        const LayerTimes *row = &g_array_index(rows, LayerTimes, i);
        Namesakes *namesakes = g_hash_table_lookup(by_name, row->name);
        Line *line =
            namesakes ? namesakes->lines->pdata[namesakes->rows++ % namesakes->lines->len] : NULL;
        guint place = line ? GPOINTER_TO_UINT(g_hash_table_lookup(places, line)) : 0;
        unmatched += !line;
        if (place == 0) {
            const ComparedLayer layer = {
                0, {row->name}, line != NULL, line ? times_of(line) : (LayerTimes){0}};
            place = g_array_append_val(layers, layer)->len;
            g_hash_table_insert(places, line, GUINT_TO_POINTER(place));
        }
        ComparedLayer *layer = &g_array_index(layers, ComparedLayer, place - 1);
        layer->count++;
        layer->measured.compute_us += row->compute_us;
        layer->measured.comm_us += row->comm_us;
        layer->measured.exposed_us += row->exposed_us;
    }
    if (result && unmatched > 0)
        notes_add(notes,
                  "%u of SimAI's %u rows have no row of their name in the simulation; check that "
                  "--workload is the file that it ran",
                  unmatched, rows->len);
    return layers;
}
