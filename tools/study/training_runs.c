#include "training_runs.h"

#include "cluster/fitted_constants.h"
#include "measure/compare/run_summary.h"
#include "measure/data/run_columns.h"
#include "study.h"

const char *const run_table_paths[TABLE_COUNT] = {
    [TABLE_EARLIER] = "results/measured/runs.csv",
    [TABLE_RECENT] = "results/measured/recent-runs.csv",
};

static PublishedRuns *load(const Ini *fitted)
{
    CommOptions comm;
    fields_init(comm_fields, &comm);
    const RunContext context = {"dgx-h100", .fitted = fitted, .comm = &comm};
    PublishedRuns *published = g_new(PublishedRuns, 1);
    published->runs = run_list_new();
    for (RunTable t = 0; t < TABLE_COUNT; t++) {
        GError *error = NULL;
        published->tables[t] = table_load(run_table_paths[t], run_columns, &error);
        if (published->tables[t])
            runs_add_table(published->runs, published->tables[t], &context, NULL, &error);
        check(error);
    }
    return published;
}

void published_runs_free(PublishedRuns *published)
{
    g_ptr_array_unref(published->runs);
    for (RunTable t = 0; t < TABLE_COUNT; t++)
        table_free(published->tables[t]);
    g_free(published);
}

PublishedRuns *published_runs_unfitted(void)
{
    g_autoptr(Ini) others = fitted_read_without(TRAINING_FITTED_PATH);
    return load(others);
}

PublishedRuns *published_runs_predicted(void)
{
    g_autoptr(Ini) shipped = fitted_read();
    PublishedRuns *published = load(shipped);
    GError *error = NULL;
    runs_predict(published->runs, NULL, &error);
    check(error);
    return published;
}

static void solve_without(RunFit *fit, const char *suite)
{
    GError *error = NULL;
    GArray *values = run_fit_solve(fit, suite, NULL, &error);
    check(error);
    g_array_unref(values);
}

PublishedRuns *published_runs_left_out(void)
{
    PublishedRuns *published = published_runs_unfitted();
    GPtrArray *runs = published->runs;
    g_autoptr(RunFit) fit = run_fit_new(runs, &run_fit_of_presets);
    g_autoptr(GPtrArray) suites = runs_suites(runs);
    /* This one only finds the values round which the slopes are taken. */
    solve_without(fit, NULL);
    for (guint s = 0; s < suites->len; s++) {
        solve_without(fit, suites->pdata[s]);
        GError *error = NULL;
        for (guint i = 0; i < runs->len && !error; i++)
            if (run_is_in_suite(runs->pdata[i], suites->pdata[s]))
                run_simulate(runs->pdata[i], &error);
        check(error);
    }
    return published;
}

RunTable published_run_table(const Run *run)
{
    return g_str_equal(run->place.source, run_table_paths[TABLE_RECENT]) ? TABLE_RECENT
                                                                         : TABLE_EARLIER;
}
