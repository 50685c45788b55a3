#include "measure/compare/runs.h"

#include "base/parallel.h"
#include "base/units.h"
#include "job/simulate.h"
#include "measure/compare/run_cells.h"
#include "measure/compare/run_row.h"

enum { MOST_RUNS = 10000 };

Run *run_new(void)
{
    Run *run = g_new0(Run, 1);
    job_spec_init(&run->spec);
    return run;
}

void run_free(Run *run)
{
    job_plan_clear(&run->plan);
    g_clear_pointer(&run->source, job_source_free);
    platform_clear(&run->platform);
    job_spec_clear(&run->spec);
    g_clear_pointer(&run->site_keys, ini_free);
    g_free(run->id);
    g_free(run);
}

static void free_run(void *run)
{
    run_free(run);
}

GPtrArray *run_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_run);
}

static void note_left_out(const Table *table, const GArray *lines, const char *why, Notes *notes)
{
    enum { MOST_NAMED = 10 };
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(lines->len, MOST_NAMED); i++)
        g_string_append_printf(list, "%s%" G_GUINT64_FORMAT, i > 0 ? ", " : "",
                               g_array_index(lines, uint64_t, i));
    if (lines->len > MOST_NAMED)
        g_string_append_printf(list, " and %u more", lines->len - MOST_NAMED);
    if (lines->len > 0)
        notes_add(notes, "%s: line%s %s left out, as %s", table_header_place(table).source,
                  plural(lines->len), list->str, why);
}

bool runs_add_table(GPtrArray *runs, const Table *table, const RunContext *context, Notes *notes,
                    GError **error)
{
    if (runs->len + table_row_count(table) > MOST_RUNS)
        return fail_at(error, table_header_place(table), "too many runs; the limit is %d",
                       MOST_RUNS);
    if (!run_row_check_columns(table, notes, error))
        return false;
    guint runs_before = runs->len;
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint row = 0; row < table_row_count(table); row++) {
        if (!row_is_run(table, row)) {
            g_array_append_vals(others, &(uint64_t){table_place(table, row).line}, 1);
            continue;
        }
        Run *run = run_new();
        g_ptr_array_add(runs, run);
        run->place = table_place(table, row);
        if (!run_row_read(table, row, context, notes, run, error))
            return false;
    }
    note_left_out(table, others, "a summary or a remark", notes);
    note_left_out(table, table_commented_lines(table), "commented out with #", notes);
    return runs->len > runs_before ||
           fail_at(error, table_header_place(table),
                   "the table has no rows that are runs; expected a model, gpus, seq_len and "
                   "global_batch in each");
}

bool run_simulate(Run *run, GError **error)
{
    /* Hundreds of outcomes would take more memory than all else, so none is kept. */
    g_autoptr(JobOutcome) outcome = job_simulate(&run->plan, NULL, NULL, error);
    if (!outcome) {
        error_locate(error, run->place);
        return false;
    }
    run->predicted_s = (double)outcome->result->step_ns / NS_PER_S;
    run->memory = outcome->memory;
    run->memory.stages = NULL;
    return true;
}

static bool predict(void *runs, guint index, GError **error)
{
    return run_simulate(((Run **)runs)[index], error);
}

bool runs_predict(const GPtrArray *runs, Progress *progress, GError **error)
{
    progress_begin(progress, "simulating", runs->len);
    return parallel_for(runs->len, predict, runs->pdata, progress, error);
}
