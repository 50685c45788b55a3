/* Fits the constants of GPUs and stacks, and writes results/training-runs.md. */
#include <math.h>

#include "base/output_file.h"
#include "cluster/fitted_constants.h"
#include "measure/compare/run_summary.h"
#include "measure/data/run_columns.h"
#include "measure/fit/run_fit.h"
#include "study.h"
#include "training_plot.h"

#define FITTED_PATH "configs/fitted/training.ini"

enum { LISTED_WORST = 12 };

static Table *load_table(void)
{
    GError *error = NULL;
    Table *table = table_load("results/measured/runs.csv", run_columns, &error);
    check(error);
    return table;
}

static GPtrArray *load_runs(const Table *table, const Ini *fitted)
{
    CommOptions comm;
    fields_init(comm_fields, &comm);
    GPtrArray *runs = run_list_new();
    GError *error = NULL;
    runs_add_table(runs, table, &(RunContext){"dgx-h100", .fitted = fitted, .comm = &comm}, NULL,
                   &error);
    check(error);
    return runs;
}

/* With the constants that smaller measurements decide, and the starting values of all others. */
static GPtrArray *load_unfitted_runs(const Table *table)
{
    g_autoptr(Ini) others = fitted_read_without(FITTED_PATH);
    return load_runs(table, others);
}

static Ini *solve(RunFit *fit, const char *left_out)
{
    GError *error = NULL;
    g_autoptr(GArray) values = run_fit_solve(fit, left_out, NULL, &error);
    check(error);
    return fitted_as_ini(values);
}

void fit_training(void)
{
    g_autoptr(Table) table = load_table();
    g_autoptr(GPtrArray) runs = load_unfitted_runs(table);
    g_autoptr(RunFit) fit = run_fit_new(runs, true);
    g_autoptr(Ini) fitted = solve(fit, NULL);
    save_fitted(FITTED_PATH,
                "# Written by ./dev fit from results/measured/runs.csv. A constant that is not\n"
                "# here has its starting value, since those runs cannot decide it.\n",
                fitted);
}

/* Runs whose predictions each come from a fit without their suite. */
static GPtrArray *predict_left_out(const Table *table)
{
    GPtrArray *runs = load_unfitted_runs(table);
    g_autoptr(RunFit) fit = run_fit_new(runs, true);
    g_autoptr(GPtrArray) suites = runs_suites(runs);
    /* This one only finds the values round which the slopes are taken. */
    ini_free(solve(fit, NULL));
    for (guint s = 0; s < suites->len; s++) {
        ini_free(solve(fit, suites->pdata[s]));
        GError *error = NULL;
        for (guint i = 0; i < runs->len && !error; i++)
            if (run_is_in_suite(runs->pdata[i], suites->pdata[s]))
                run_simulate(runs->pdata[i], &error);
        check(error);
    }
    return runs;
}

static bool has_experts(const Run *run, G_GNUC_UNUSED const void *unused)
{
    return run->plan.training.shape.experts > 0;
}

static void add_targets(GString *page, const GPtrArray *runs, const GPtrArray *left_out)
{
    RunSummary trusted = run_summary_of(runs, run_is_high_trust, NULL);
    RunSummary experts = run_summary_of(runs, has_experts, NULL);
    const struct {
        const char *label;
        double figure;
        const char *target;
        const char *peer;
    } rows[] = {
        {"step time of the high-trust runs, mean", trusted.mean_error, "≤ 4.8%",
         "Calculon: 21% on the 126 that it can express"},
        {"the same, median", trusted.median_error, "≤ 2.5%", ""},
        {"the same, mean, each suite left out of the fit in turn",
         run_summary_of(left_out, run_is_high_trust, NULL).mean_error, "≤ 9%", ""},
        {"`korthikanti22`", run_summary_of(runs, run_is_in_suite, "korthikanti22").mean_error,
         "≤ 3.65%", "Calculon: 3.65%"},
        {"`simumax-b200`", run_summary_of(runs, run_is_in_suite, "simumax-b200").mean_error, "≤ 3%",
         "SimuMax: 5.6%"},
        {"runs with experts, of either trust", experts.mean_error, "≤ 15%", ""},
        {"`vtrain-single`, which is launch-bound",
         run_summary_of(runs, run_is_in_suite, "vtrain-single").mean_error, "≤ 12%", ""},
        {"allocated memory", run_summary_of(runs, NULL, NULL).memory_error, "≤ 1%",
         "SimuMax: 0.46%"},
        {"high-trust runs, which all ran, that are said to fit", trusted.fitting_share, "≥ 97%",
         ""},
        {"how much slower the layout predicted best is than the best measured",
         trusted.ranking_loss, "≤ 2%", ""},
    };
    g_string_append(page, "\n| | stepsim | Target | Best peer |\n|---|--:|--:|---|\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_string_append_printf(page, "| %s | %.2f%% | %s | %s |\n", rows[i].label,
                               100 * rows[i].figure, rows[i].target, rows[i].peer);
    g_string_append_printf(page,
                           "\nOf the %u runs, %u are of high trust and %u have experts. The "
                           "ranking is over the %u jobs\n"
                           "that have four high-trust layouts or more.\n\n![Predicted against "
                           "measured](training-runs.svg)\n",
                           runs->len, trusted.runs, experts.runs, trusted.ranked_jobs);
}

static void add_suites(GString *page, const GPtrArray *runs, const GPtrArray *left_out)
{
    g_string_append(page, "\n## By suite\n\n| Suite | Runs | Mean | Median | Worst | Bias | Mean, "
                          "left out | Bias, left out |\n"
                          "|---|--:|--:|--:|--:|--:|--:|--:|\n");
    g_autoptr(GPtrArray) suites = runs_suites(runs);
    for (guint i = 0; i < suites->len; i++) {
        RunSummary in = run_summary_of(runs, run_is_in_suite, suites->pdata[i]);
        RunSummary out = run_summary_of(left_out, run_is_in_suite, suites->pdata[i]);
        g_string_append_printf(
            page, "| %s | %u | %.1f%% | %.1f%% | %.1f%% | %+.1f%% | %.1f%% | %+.1f%% |\n",
            (const char *)suites->pdata[i], in.runs, 100 * in.mean_error, 100 * in.median_error,
            100 * in.worst_error, 100 * in.bias, 100 * out.mean_error, 100 * out.bias);
    }
}

static int compare_errors(const void *a, const void *b)
{
    double first = fabs(run_error(*(const Run *const *)a));
    double second = fabs(run_error(*(const Run *const *)b));
    return (first < second) - (first > second);
}

static void add_worst(GString *page, GPtrArray *runs)
{
    g_string_append(
        page, "\n## Where stepsim is weak\n\n[docs/models.md](../docs/models.md#where-it-is-weak) "
              "has the causes. These are the worst\n"
              "high-trust runs.\n\n| Run | GPUs | TP | PP | Measured, s | Error | Memory, of the "
              "GPU's |\n|---|--:|--:|--:|--:|--:|--:|\n");
    g_ptr_array_sort(runs, compare_errors);
    for (guint i = 0, listed = 0; i < runs->len && listed < LISTED_WORST; i++) {
        const Run *run = runs->pdata[i];
        const Layout *layout = &run->plan.training.layout;
        if (run->is_low_trust)
            continue;
        listed++;
        g_string_append_printf(page, "| %s | %u | %u | %u | %.4g | %+.0f%% | %.0f%% |\n", run->id,
                               layout->gpus, layout->tp, layout->pp, run->measured_s,
                               100 * run_error(run),
                               100 * run->memory.peak_bytes / run->memory.capacity_bytes);
    }
}

void report_training(void)
{
    g_autoptr(Table) table = load_table();
    g_autoptr(Ini) shipped = fitted_read();
    g_autoptr(GPtrArray) runs = load_runs(table, shipped);
    g_autoptr(GPtrArray) left_out = predict_left_out(table);
    GError *error = NULL;
    runs_predict(runs, NULL, &error);
    check(error);
    g_autofree char *plot = training_plot(runs);
    g_autoptr(GString) page = g_string_new(
        "# Training runs: predicted against measured\n\n"
        "Made by `./dev validate` from the published runs in [measured/](measured/). An error is\n"
        "|predicted / measured − 1|. The constants were fitted on all these runs, except where a "
        "figure\n"
        "says \"left out\". The model's form was chosen with all of them in view. The peers' "
        "figures are\n"
        "quoted, not measured here.\n");
    add_targets(page, runs, left_out);
    add_suites(page, runs, left_out);
    add_worst(page, runs);
    if (output_file_save("results/training-runs.md", page->str, &error))
        output_file_save("results/training-runs.svg", plot, &error);
    check(error);
}
