#include "page/exposed.h"

#include <math.h>

#include "base/order.h"
#include "report/exposure.h"

enum { MOST_NAMES = 300, ROWS_BYTES = 700000 };

static void add_name(json_object *item, const Exposure *exposure)
{
    json_add_text(item, "name", exposure->name);
    json_add_text(item, "phase", phase_names[exposure->phase]);
    json_add_text(item, "collective", collective_names[exposure->kind]);
    json_add_text(item, "group", group_name(exposure->group));
    json_add_text(item, "share", share_names[SHARE_EXPOSED + group_traffic(exposure->group)]);
    json_add_count(item, "least_bytes", exposure->least_bytes);
    json_add_count(item, "bytes", exposure->most_bytes);
    json_add_real(item, "calls", exposure->calls);
    json_add_us(item, "comm_us", llround(exposure->comm_ns));
    json_add_us(item, "exposed_us", llround(exposure->exposed_ns));
}

static void add_names(json_object *document, const Result *result)
{
    g_autoptr(GPtrArray) exposures = exposures_rank(result);
    json_object *list = json_add_array(document, "exposed_names");
    guint count = MIN(exposures->len, MOST_NAMES);
    for (guint i = 0; i < count; i++)
        add_name(json_append_object(list), exposures->pdata[i]);
    json_add_count(document, "exposed_names_left_out", exposures->len - count);
}

typedef struct {
    const Cell *cell;
    uint32_t stage;
    uint32_t line;
    Phase phase;
    uint32_t place; /* among the cells of its stage and group, the most exposed first */
} RankedCell;

static int compare_cells(const void *a_data, const void *b_data)
{
    const RankedCell *a = a_data;
    const RankedCell *b = b_data;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return ORDER(b->cell->tally.exposed_ns, a->cell->tally.exposed_ns);
}

/* Of RankedCell, in the order in which they deserve room. */
static GArray *rank_cells(const Result *result)
{
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(RankedCell));
    for (uint32_t stage = 0; stage < result->layout.pp; stage++) {
        for (uint32_t i = 0; i < result->stages[stage].line_count; i++) {
            for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
                const Cell *cell = &result->stages[stage].lines[i].cells[phase];
                if (cell->tally.comm_ns > 0 || cell->tally.exposed_ns > 0)
                    g_array_append_vals(cells, &(RankedCell){cell, stage, i, phase}, 1);
            }
        }
    }
    g_array_sort(cells, compare_cells);
    g_autofree uint32_t *counts = g_new0(uint32_t, (size_t)result->layout.pp * GROUP_COUNT);
    for (guint i = 0; i < cells->len; i++) {
        RankedCell *at = &g_array_index(cells, RankedCell, i);
        at->place = counts[at->stage * GROUP_COUNT + at->cell->comm.group]++;
    }
    g_array_sort(cells, compare_cells);
    return cells;
}

static void add_rows(json_object *document, const Result *result, Labels *labels)
{
    g_autoptr(GArray) cells = rank_cells(result);
    g_autoptr(GString) rows = g_string_new(NULL);
    size_t room_bytes = ROWS_BYTES;
    guint count = 0;
    for (; count < cells->len && rows->len < room_bytes; count++) {
        const RankedCell *at = &g_array_index(cells, RankedCell, count);
        const Tally *tally = &at->cell->tally;
        int64_t label = labels_index(labels, &result->stages[at->stage].lines[at->line], at->phase,
                                     &room_bytes);
        if (label == NO_ROOM)
            break;
        const int64_t row[] = {at->stage,    at->line,       label,
                               tally->calls, tally->comm_ns, tally->exposed_ns};
        packed_append(rows, row, G_N_ELEMENTS(row));
    }
    packed_add(document, "rows", rows);
    json_add_count(document, "rows_left_out", cells->len - count);
}

void exposed_add_json(json_object *document, const Result *result, Labels *labels)
{
    add_names(document, result);
    add_rows(document, result, labels);
}
