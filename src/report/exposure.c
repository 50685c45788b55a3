#include "report/exposure.h"

#include "base/order.h"

static guint hash_exposure(const void *data)
{
    const Exposure *exposure = data;
    return g_str_hash(exposure->name) * 31 + exposure->phase;
}

static gboolean is_same_exposure(const void *a_data, const void *b_data)
{
    const Exposure *a = a_data;
    const Exposure *b = b_data;
    return a->phase == b->phase && a->kind == b->kind && a->group == b->group &&
           g_str_equal(a->name, b->name);
}

static int compare_exposed(const void *a, const void *b)
{
    double first = (*(const Exposure *const *)a)->exposed_ns;
    double second = (*(const Exposure *const *)b)->exposed_ns;
    return ORDER(second, first);
}

static void add_cell(GPtrArray *list, GHashTable *index, const Line *line, Phase phase,
                     double stages)
{
    const Cell *cell = &line->cells[phase];
    Exposure key = {line->name, phase, cell->comm.kind, cell->comm.group,
                    .least_bytes = UINT64_MAX};
    Exposure *sum = g_hash_table_lookup(index, &key);
    if (!sum) {
        sum = g_memdup2(&key, sizeof key);
        g_hash_table_add(index, sum);
        g_ptr_array_add(list, sum);
    }
    sum->least_bytes = MIN(sum->least_bytes, cell->comm.bytes);
    sum->most_bytes = MAX(sum->most_bytes, cell->comm.bytes);
    sum->calls += (double)cell->tally.calls / stages;
    sum->comm_ns += (double)cell->tally.comm_ns / stages;
    sum->exposed_ns += (double)cell->tally.exposed_ns / stages;
}

GPtrArray *exposures_rank(const Result *result)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index = g_hash_table_new(hash_exposure, is_same_exposure);
    for (uint32_t stage = 0; stage < result->layout.pp; stage++) {
        for (uint32_t i = 0; i < result->stages[stage].line_count; i++) {
            const Line *line = &result->stages[stage].lines[i];
            for (Phase phase = 0; phase < PHASE_COUNT; phase++)
                if (line->cells[phase].tally.comm_ns > 0)
                    add_cell(list, index, line, phase, result->layout.pp);
        }
    }
    g_ptr_array_sort(list, compare_exposed);
    while (list->len > 0 && ((const Exposure *)list->pdata[list->len - 1])->exposed_ns <= 0)
        g_ptr_array_remove_index(list, list->len - 1);
    return list;
}
