#include "report/measured/runs_report.h"

#include <math.h>

#include "base/units.h"
#include "report/text_table.h"
#include "trust/trust.h"

/* An empty cell where the figure is not there. */
static void add_figure(TextTable *table, bool is_there, int decimals, double figure,
                       const char *unit)
{
    if (is_there)
        text_table_add(table, "%.*f%s", decimals, figure, unit);
    else
        text_table_add(table, "%s", "");
}

static void write_rows(FILE *out, const GPtrArray *runs)
{
    g_autoptr(TextTable) table = text_table_new("lrrrrrl");
    text_table_add_all(table, (const char *const[]){"run", "measured", "predicted", "error",
                                                    "measured GiB", "predicted GiB", "", NULL});
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        bool is_timed = run->measured_s > 0;
        text_table_add(table, "%s", run->id);
        text_table_add(table, "%s",
                       is_timed                 ? units_format_time(run->measured_s * NS_PER_S).text
                       : run->ran_out_of_memory ? "OOM"
                                                : "");
        double step_ns = run->predicted_s * NS_PER_S;
        Range range = trust_range(&run->plan);
        text_table_add(
            table, "%s",
            units_format_time_range(step_ns, range.low * step_ns, range.high * step_ns).text);
        add_figure(table, is_timed, 1, is_timed ? 100 * run_error(run) : 0, "%");
        add_figure(table, run->measured_memory_bytes > 0, 1,
                   run->measured_memory_bytes / BYTES_PER_GIB, "");
        add_figure(table, true, 1, run->memory.peak_bytes / BYTES_PER_GIB, "");
        text_table_add(table, "%s",
                       !run_is_predicted_to_fit(run) ? "does not fit"
                       : run->ran_out_of_memory      ? "wrongly said to fit"
                                                     : "");
    }
    text_table_write(table, out, "");
}

static void add_summary_row(TextTable *table, const char *label, RunSummary summary)
{
    if (summary.timed_runs == 0)
        return;
    text_table_add(table, "%s", label);
    text_table_add(table, "%u", summary.timed_runs);
    const double figures[] = {summary.mean_error, summary.median_error, summary.worst_error,
                              summary.bias};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        add_figure(table, true, 1, 100 * figures[i], "%");
}

void runs_report_write_table(FILE *out, const GPtrArray *runs, Style style)
{
    write_rows(out, runs);
    RunSummary all = run_summary_of(runs, NULL, NULL);
    if (all.oom_runs > 0)
        fprintf(out, "\nOf %u run%s that ran out of memory, %u %s predicted not to fit.\n",
                all.oom_runs, plural(all.oom_runs), all.oom_predicted,
                all.oom_predicted == 1 ? "is" : "are");
    if (all.timed_runs == 0)
        return;
    fprintf(out, "\n%sError of the step time%s\n", style_bold(style), style_plain(style));
    g_autoptr(TextTable) table = text_table_new("lrrrrr");
    text_table_add_all(table,
                       (const char *const[]){"", "runs", "mean", "median", "worst", "bias", NULL});
    g_autoptr(GPtrArray) suites = runs_suites(runs);
    for (guint i = 0; suites->len > 1 && i < suites->len; i++)
        add_summary_row(table, suites->pdata[i],
                        run_summary_of(runs, run_is_in_suite, suites->pdata[i]));
    RunSummary trusted = run_summary_of(runs, run_is_high_trust, NULL);
    if (trusted.runs < all.runs)
        add_summary_row(table, "high trust", trusted);
    add_summary_row(table, "all", all);
    text_table_write(table, out, "  ");
    if (all.memory_runs > 0)
        fprintf(out, "Allocated memory is %.1f%% off on average, over %u run%s.\n",
                100 * all.memory_error, all.memory_runs, plural(all.memory_runs));
    if (all.ranked_jobs > 0)
        fprintf(
            out,
            "The layout predicted best is %.1f%% slower than the best measured, over %u job%s.\n",
            100 * all.ranking_loss, all.ranked_jobs, plural(all.ranked_jobs));
}

void runs_report_write_csv(FILE *out, const GPtrArray *runs)
{
    g_autoptr(TextTable) table = text_table_new("lrrrrllrr");
    text_table_add_all(table, (const char *const[]){"id", "predicted_s", "measured_s", "error",
                                                    "peak_memory_bytes", "fits", "suite", "low_s",
                                                    "high_s", NULL});
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        bool is_timed = run->measured_s > 0;
        text_table_add(table, "%s", run->id);
        add_figure(table, true, 6, run->predicted_s, "");
        add_figure(table, is_timed, 6, run->measured_s, "");
        add_figure(table, is_timed, 4, is_timed ? run_error(run) : 0, "");
        add_figure(table, true, 0, run->memory.peak_bytes, "");
        text_table_add(table, "%s", run_is_predicted_to_fit(run) ? "true" : "false");
        text_table_add(table, "%s", run->suite);
        Range range = trust_range(&run->plan);
        add_figure(table, true, 6, range.low * run->predicted_s, "");
        add_figure(table, true, 6, range.high * run->predicted_s, "");
    }
    text_table_write_csv(table, out);
}

void runs_report_add_summary(json_object *parent, const RunSummary *summary)
{
    json_add_count(parent, "runs", summary->runs);
    json_add_count(parent, "timed_runs", summary->timed_runs);
    json_add_real(parent, "mean_error", summary->mean_error);
    json_add_real(parent, "median_error", summary->median_error);
    json_add_real(parent, "worst_error", summary->worst_error);
    json_add_real(parent, "bias", summary->bias);
    json_add_real(parent, "fitting_share", summary->fitting_share);
    json_add_count(parent, "oom_runs", summary->oom_runs);
    json_add_count(parent, "oom_predicted", summary->oom_predicted);
    json_add_real(parent, "fits_agreement", summary->fits_agreement);
    json_add_real(parent, "memory_error", summary->memory_error);
    json_add_count(parent, "ranked_jobs", summary->ranked_jobs);
    json_add_real(parent, "ranking_loss", summary->ranking_loss);
}

void runs_report_add_json(json_object *document, const GPtrArray *runs)
{
    json_object *list = json_add_array(document, "runs");
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        json_object *item = json_append_object(list);
        json_add_text(item, "id", run->id);
        json_add_real(item, "predicted_s", run->predicted_s);
        Range range = trust_range(&run->plan);
        json_add_real(item, "low_s", range.low * run->predicted_s);
        json_add_real(item, "high_s", range.high * run->predicted_s);
        json_add_real(item, "measured_s", run->measured_s > 0 ? run->measured_s : (double)NAN);
        json_add_real(item, "error", run->measured_s > 0 ? run_error(run) : (double)NAN);
        json_add_amount(item, "peak_memory_bytes", run->memory.peak_bytes);
        json_add_bool(item, "fits", run_is_predicted_to_fit(run));
        json_add_bool(item, "ran_out_of_memory", run->ran_out_of_memory);
        json_add_text(item, "suite", *run->suite ? run->suite : NULL);
    }
    json_object *summary = json_add_object(document, "summary");
    RunSummary figures = run_summary_of(runs, NULL, NULL);
    runs_report_add_summary(summary, &figures);
    figures = run_summary_of(runs, run_is_high_trust, NULL);
    runs_report_add_summary(json_add_object(summary, "high_trust"), &figures);
    json_object *by_suite = json_add_array(summary, "suites");
    g_autoptr(GPtrArray) suites = runs_suites(runs);
    for (guint i = 0; i < suites->len; i++) {
        json_object *item = json_append_object(by_suite);
        json_add_text(item, "suite", suites->pdata[i]);
        figures = run_summary_of(runs, run_is_in_suite, suites->pdata[i]);
        runs_report_add_summary(item, &figures);
    }
}
