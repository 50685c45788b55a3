/* Writes results/training-runs.md. */
#include <math.h>

#include "base/order.h"
#include "base/output_file.h"
#include "measure/compare/run_summary.h"
#include "model/census.h"
#include "study.h"
#include "training_plot.h"
#include "training_runs.h"

#define LARGE_MODEL_WEIGHTS 100e9

enum { LISTED_WORST = 12 };

typedef enum { JOB_DENSE, JOB_MOE, JOB_LARGE_MOE, JOB_FINE_TUNING, JOB_KINDS } Kind;

static const char *const kind_labels[JOB_KINDS] = {
    "dense", "MoE below 100B weights", "MoE from 100B weights", "fine-tuning with LoRA"};

/* -1 in any member lets all runs pass. */
typedef struct {
    int table;
    int kind;
    int is_low_trust;
} Selection;

typedef struct {
    GString *text;
    GPtrArray *fitted;
    GPtrArray *left_out;
} Page;

static Kind kind_of(const Run *run)
{
    const Training *training = &run->plan.training;
    if (training->recipe.lora_rank > 0)
        return JOB_FINE_TUNING;
    if (training->shape.experts == 0)
        return JOB_DENSE;
    double weights = census_of(&training->shape, NULL).parameters;
    return weights < LARGE_MODEL_WEIGHTS ? JOB_MOE : JOB_LARGE_MOE;
}

static bool is_selected(const Run *run, const void *data)
{
    const Selection *selection = data;
    return (selection->table < 0 || selection->table == (int)published_run_table(run)) &&
           (selection->is_low_trust < 0 || selection->is_low_trust == run->is_low_trust) &&
           (selection->kind < 0 || selection->kind == (int)kind_of(run));
}

static void add_heading(const Page *page, const char *title, const char *first_column)
{
    g_string_append_printf(page->text,
                           "\n## %s\n\n| %s | Runs | Left out: mean | median | worst | bias | "
                           "In the fit: mean | median |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
                           title, first_column);
}

static void add_errors(const Page *page, const char *label, RunFilter *filter, const void *data)
{
    RunSummary out = run_summary_of(page->left_out, filter, data);
    RunSummary in = run_summary_of(page->fitted, filter, data);
    if (in.runs > 0)
        g_string_append_printf(
            page->text, "| %s | %u | %.1f%% | %.1f%% | %.0f%% | %+.1f%% | %.1f%% | %.1f%% |\n",
            label, in.runs, 100 * out.mean_error, 100 * out.median_error, 100 * out.worst_error,
            100 * out.bias, 100 * in.mean_error, 100 * in.median_error);
}

static void add_tables(const Page *page)
{
    static const struct {
        const char *label;
        Selection selection;
    } rows[] = {
        {"all", {-1, -1, -1}},
        {"all of high trust", {-1, -1, false}},
        {"`recent-runs.csv`, high trust", {TABLE_RECENT, -1, false}},
        {"`recent-runs.csv`, low trust", {TABLE_RECENT, -1, true}},
        {"`runs.csv`, high trust", {TABLE_EARLIER, -1, false}},
        {"`runs.csv`, low trust", {TABLE_EARLIER, -1, true}},
    };
    add_heading(page, "Step time", "Table");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        add_errors(page, rows[i].label, is_selected, &rows[i].selection);
    g_string_append(page->text, "\n![Predicted, with the run's suite left out, against "
                                "measured](training-runs.svg)\n");
}

static void add_kinds(const Page *page)
{
    add_heading(page, "By kind of job", "Kind, and trust");
    for (int is_low_trust = 0; is_low_trust < 2; is_low_trust++) {
        for (int kind = 0; kind < JOB_KINDS; kind++) {
            g_autofree char *label =
                g_strdup_printf("%s, %s", kind_labels[kind], is_low_trust ? "low" : "high");
            add_errors(page, label, is_selected, &(Selection){-1, kind, is_low_trust});
        }
    }
}

static void add_suites(const Page *page)
{
    add_heading(page, "By suite", "Suite, of either trust");
    g_autoptr(GPtrArray) suites = runs_suites(page->fitted);
    for (guint i = 0; i < suites->len; i++)
        add_errors(page, suites->pdata[i], run_is_in_suite, suites->pdata[i]);
}

static void add_memory_and_ranking(const Page *page)
{
    g_string_append(
        page->text,
        "\n"
        "## Memory and ranking\n\n"
        "Only memory that a source reports as allocated is compared. All these runs did fit in "
        "memory, so\n"
        "\"said to fit\" shows false alarms, but not jobs that are wrongly said to fit. The last "
        "two columns test\n"
        "`sweep`'s choice, on jobs that were measured in four high-trust layouts or more, with "
        "their suite left out.\n\n"
        "| Table | Runs with allocated memory | Their mean error | High-trust runs said to fit | "
        "Ranked jobs | The layout predicted best is slower than the best by |\n"
        "|---|--:|--:|--:|--:|--:|\n");
    for (int table = TABLE_COUNT; table-- > 0;) {
        RunSummary all = run_summary_of(page->left_out, is_selected, &(Selection){table, -1, -1});
        RunSummary trusted =
            run_summary_of(page->left_out, is_selected, &(Selection){table, -1, false});
        g_autofree char *name = g_path_get_basename(run_table_paths[table]);
        g_string_append_printf(page->text, "| `%s` | %u | %.1f%% | %.1f%% | %u | ", name,
                               all.memory_runs, 100 * all.memory_error, 100 * trusted.fitting_share,
                               trusted.ranked_jobs);
        if (trusted.ranked_jobs > 0)
            g_string_append_printf(page->text, "%.1f%% ", 100 * trusted.ranking_loss);
        g_string_append(page->text, "|\n");
    }
}

static int compare_errors(const void *a, const void *b)
{
    double first = fabs(run_error(*(const Run *const *)a));
    double second = fabs(run_error(*(const Run *const *)b));
    return ORDER(second, first);
}

static void add_worst(const Page *page)
{
    g_string_append(
        page->text,
        "\n## Where stepsim is weak\n\n"
        "[docs/accuracy.md](../docs/accuracy.md#where-it-is-weak) has the causes. These "
        "are the worst\nhigh-trust runs, left out.\n\n| Run | GPUs | TP | PP | "
        "Measured, s | Error | Memory, of the GPU's |\n"
        "|---|--:|--:|--:|--:|--:|--:|\n");
    GPtrArray *runs = page->left_out;
    g_ptr_array_sort(runs, compare_errors);
    for (guint i = 0, listed = 0; i < runs->len && listed < LISTED_WORST; i++) {
        const Run *run = runs->pdata[i];
        const Layout *layout = &run->plan.training.layout;
        if (run->is_low_trust)
            continue;
        listed++;
        g_string_append_printf(page->text, "| %s | %u | %u | %u | %.4g | %+.0f%% | %.0f%% |\n",
                               run->id, layout->gpus, layout->tp, layout->pp, run->measured_s,
                               100 * run_error(run),
                               100 * run->memory.peak_bytes / run->memory.capacity_bytes);
    }
}

void report_training(void)
{
    g_autoptr(PublishedRuns) fitted = published_runs_predicted();
    g_autoptr(PublishedRuns) left_out = published_runs_left_out();
    g_autofree char *plot = training_plot(left_out->runs);
    g_autoptr(GString) text =
        g_string_new("# Training runs: predicted against measured\n\n"
                     "Made by `./dev validate` from the published runs in [measured/](measured/). "
                     "A run's error is\n"
                     "|predicted / measured − 1|. The bias is the mean error with its sign: above "
                     "0, predictions are too slow.\n\n"
                     "- **Left out**: predicted with constants that were fitted without the run's "
                     "suite, which is its publication.\n"
                     "  This is [the figure to expect](../docs/accuracy.md#what-left-out-means).\n"
                     "- **In the fit**: predicted with the shipped constants, which were fitted on "
                     "all these runs.\n"
                     "- **Trust** is low where a run's settings are in doubt.\n\n"
                     "The `simumax-b200` runs are predicted at the measured speed of their own "
                     "node's matrix products.\n");
    const Page page = {text, fitted->runs, left_out->runs};
    add_tables(&page);
    add_kinds(&page);
    add_suites(&page);
    add_memory_and_ranking(&page);
    add_worst(&page);
    GError *error = NULL;
    if (output_file_save("results/training-runs.md", text->str, &error))
        output_file_save("results/training-runs.svg", plot, &error);
    check(error);
}
