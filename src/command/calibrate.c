#include <math.h>
#include <string.h>

#include "base/output_file.h"
#include "base/preset.h"
#include "command/measured.h"
#include "command/outputs.h"
#include "measure/fit/collective_fit.h"
#include "measure/fit/kernel_fit.h"
#include "measure/fit/run_fit.h"
#include "measure/fit/verdict.h"
#include "report/measured/comparison_report.h"
#include "report/measured/runs_report.h"
#include "report/text_table.h"
#include "trust/facts.h"
#include "trust/trust.h"

typedef struct {
    MeasuredOptions measured;
    FormatOptions format;
    char *output;
} CalibrateOptions;

static const Field output_fields[] = {
    {"output", FIELD_TEXT, offsetof(CalibrateOptions, output), .help = "the cluster file to write",
     .value_name = "FILE", .letter = 'o'},
    {0},
};

typedef struct {
    Invocation *invocation;
    Measured measured; /* its platform has the cluster as it was */
    Cluster fitted;    /* so far */
    GArray *values;
    GString *summary;    /* the errors before and after, for people */
    json_object *errors; /* and for JSON */
} Calibration;

static void clear(void *state)
{
    Calibration *calibration = state;
    if (!calibration->invocation)
        return;
    measured_clear(&calibration->measured);
    g_array_unref(calibration->values);
    g_string_free(calibration->summary, TRUE);
    json_object_put(calibration->errors);
}

static void add_errors(Calibration *calibration, const char *when, const Comparison *comparison)
{
    g_autofree char *text = comparison_describe_errors(comparison);
    g_string_append_printf(calibration->summary, "Mean error %-6s %s\n", when, text);
    comparison_add_errors_json(json_add_object(calibration->errors, when), comparison);
}

/* Where collectives were fitted too, they have the keys, and the runs' stand under "steps". */
static json_object *add_errors_object(Calibration *calibration, const char *when)
{
    json_object *earlier = json_object_object_get(calibration->errors, when);
    return earlier ? json_add_object(earlier, "steps") : json_add_object(calibration->errors, when);
}

static void add_outcome(Calibration *calibration, const FitOutcome *outcome, bool is_kept,
                        const GArray *values)
{
    const FitCheck *check = &outcome->check;
    g_array_append_vals(calibration->values, values->data, values->len);
    json_object *object = add_errors_object(calibration, "left_out");
    json_add_count(object, "count", check->count);
    json_add_real(object, "mean_error", check->left_out_error);
    json_add_bool(object, "fit_is_kept", is_kept);
    if (!is_kept)
        g_string_append(calibration->summary, "The fit does not help, and is not used.\n");
    else if (isfinite(check->left_out_error))
        g_string_append_printf(calibration->summary,
                               "Mean error %.1f%% on %ss left out of the fit\n",
                               100 * check->left_out_error, outcome->unit);
    else
        g_string_append_printf(calibration->summary, "Not checked: too few %ss to leave any out.\n",
                               outcome->unit);
}

static bool fit_collectives(Calibration *calibration, GPtrArray *series, Progress *progress,
                            GError **error)
{
    Notes *notes = calibration->invocation->notes;
    Comm comm = calibration->measured.platform.comm;
    Site site = {calibration->fitted, comm.filter, series, 1, comm.wiring};
    FitOutcome outcome = {"point"};
    g_autoptr(Comparison) before = comparison_new(series, &comm, notes, error);
    g_autoptr(GArray) values =
        before ? collective_fit(&site, 1, &outcome.check, progress, error) : NULL;
    comm.cluster = &site.cluster;
    g_autoptr(Comparison) after = values ? comparison_new(series, &comm, NULL, error) : NULL;
    if (!after)
        return false;
    outcome.error_before = comparison_mean_error(before);
    outcome.error_after = comparison_mean_error(after);
    bool is_kept = verdict_keeps_fit(&outcome, values, notes);
    if (is_kept)
        calibration->fitted = site.cluster;
    add_errors(calibration, "before", before);
    add_errors(calibration, "after", is_kept ? after : before);
    add_outcome(calibration, &outcome, is_kept, values);
    return true;
}

static bool summarise_runs(const GPtrArray *runs, Progress *progress, RunSummary *summary,
                           GError **error)
{
    if (!runs_predict(runs, progress, error))
        return false;
    *summary = run_summary_of(runs, NULL, NULL);
    return summary->timed_runs > 0 ||
           fail_at(error, ((const Run *)runs->pdata[0])->place,
                   "no run has a time to fit to; expected a step_time_s column");
}

static void add_run_errors(Calibration *calibration, const char *when, const RunSummary *summary)
{
    g_string_append_printf(calibration->summary,
                           "Mean error %-6s %.1f%%, median %.1f%% (%u run%s)\n", when,
                           100 * summary->mean_error, 100 * summary->median_error,
                           summary->timed_runs, plural(summary->timed_runs));
    runs_report_add_summary(add_errors_object(calibration, when), summary);
}

/* A cluster file holds one GPU: that of --cluster if a run has it, and else the first run's. */
static const Cluster *cluster_to_write(const Calibration *calibration, const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const Cluster *cluster = &((const Run *)runs->pdata[i])->platform.allocation.cluster;
        if (g_str_equal(cluster->gpu.name, calibration->fitted.gpu.name))
            return cluster;
    }
    return &((const Run *)runs->pdata[0])->platform.allocation.cluster;
}

/* Runs on other GPUs are left out, as the file could not hold what was fitted to them. */
static void keep_runs_of(const Cluster *cluster, GPtrArray *runs, Notes *notes)
{
    guint count = runs->len;
    for (guint i = count; i-- > 0;)
        if (!g_str_equal(((const Run *)runs->pdata[i])->platform.allocation.cluster.gpu.name,
                         cluster->gpu.name))
            g_ptr_array_remove_index(runs, i);
    if (runs->len < count)
        notes_add(notes,
                  "a cluster file holds one GPU, so the %u runs that are not on %s are left out; "
                  "choose with --cluster",
                  count - runs->len, cluster->gpu.name);
}

/* For each stack that was measured, and the kinds of job that were. */
static void narrow_ranges(Calibration *calibration, const GPtrArray *runs, Calibrated found)
{
    for (int id = 0; id < STACK_COUNT; id++) {
        int kinds = 0;
        found.runs = 0;
        for (guint i = 0; i < runs->len; i++) {
            const Run *run = runs->pdata[i];
            if (run->measured_s > 0 && run->plan.training.recipe.stack == id) {
                kinds |= 1 << job_kind_of(&run->plan.training);
                found.runs++;
            }
        }
        if (found.runs == 0)
            continue;
        Stack *stack = &calibration->fitted.stacks[id];
        stack->calibrated_jobs = kinds;
        stack->calibrated_error = round(1000 * MIN(trust_calibrated_error(found), 10)) / 1000;
        g_autofree char *names = field_format_choices(job_kind_names, kinds);
        g_string_append_printf(calibration->summary,
                               "The range is now %.1f%% either way, for %s jobs under %s.\n",
                               100 * stack->calibrated_error, names, stack_names[id]);
    }
}

/* Sets `plan` to what is then left for the step time to fit. */
static bool fit_kernels(Calibration *calibration, const GPtrArray *runs, const RunFitPlan **plan,
                        Progress *progress, GError **error)
{
    const Measurements *measurements = calibration->measured.measurements;
    Notes *notes = calibration->invocation->notes;
    *plan = &run_fit_of_site;
    if (measurements->traces->len == 0)
        return true;
    if (measurements->steps->len != 1 || measurements->tables->len > 0) {
        notes_add(notes,
                  "the files are of several jobs, so no class of kernels is fitted; give one "
                  "job's traces for that");
        return true;
    }
    Run *run = runs->pdata[0];
    const Cluster start = run->platform.allocation.cluster;
    FitOutcome outcome = {0};
    g_autoptr(GArray) values =
        kernel_fit(run, measurements->traces, &outcome, progress, notes, error);
    if (!values || values->len == 0)
        return values != NULL;
    if (!verdict_keeps_fit(&outcome, values, notes)) {
        run->platform.allocation.cluster = start;
        outcome.error_after = outcome.error_before;
    }
    *plan = &run_fit_of_waits;
    g_array_append_vals(calibration->values, values->data, values->len);
    g_string_append_printf(calibration->summary,
                           "The classes of kernels were off by %.1f%%, and are now by %.1f%%.\n",
                           100 * outcome.error_before, 100 * outcome.error_after);
    json_object *errors = json_add_object(calibration->errors, "kernels");
    json_add_real(errors, "before", outcome.error_before);
    json_add_real(errors, "after", outcome.error_after);
    return true;
}

static bool fit_runs(Calibration *calibration, GPtrArray *runs, Progress *progress, GError **error)
{
    const Cluster *cluster = cluster_to_write(calibration, runs);
    keep_runs_of(cluster, runs, calibration->invocation->notes);
    const RunFitPlan *plan = NULL;
    RunSummary unfitted;
    if (!summarise_runs(runs, progress, &unfitted, error) ||
        !fit_kernels(calibration, runs, &plan, progress, error))
        return false;
    g_autoptr(RunFit) fit = run_fit_new(runs, plan);
    const Cluster start = *cluster;
    FitOutcome outcome = {"run"};
    RunSummary before = unfitted;
    RunSummary after;
    g_autoptr(GArray) values = NULL;
    if ((plan != &run_fit_of_site && !summarise_runs(runs, progress, &before, error)) ||
        !(values = run_fit_solve_checked(fit, &outcome.check, progress, error)) ||
        !summarise_runs(runs, progress, &after, error))
        return false;
    outcome.error_before = before.mean_error;
    outcome.error_after = after.mean_error;
    bool is_kept = verdict_keeps_fit(&outcome, values, calibration->invocation->notes);
    cluster = is_kept ? cluster : &start;
    /* A run on one node says nothing of the network, which then stays as it was. */
    Cluster *fitted = &calibration->fitted;
    if (cluster->nics_per_node > 0)
        *fitted = *cluster;
    fitted->gpu = cluster->gpu;
    memcpy(fitted->stacks, cluster->stacks, sizeof fitted->stacks);
    add_run_errors(calibration, "before", &unfitted);
    add_run_errors(calibration, "after", is_kept ? &after : &before);
    add_outcome(calibration, &outcome, is_kept, values);
    /* The constants that are kept in place of a fit have seen none of these runs either. */
    bool is_checked = isfinite(outcome.check.left_out_error);
    double mean_error = !is_kept     ? before.mean_error
                        : is_checked ? outcome.check.left_out_error
                                     : after.mean_error;
    narrow_ranges(calibration, runs,
                  (Calibrated){.mean_error = mean_error, .is_checked = is_checked});
    return true;
}

static bool save(Calibration *calibration, const char *path, GError **error)
{
    Cluster *cluster = &calibration->fitted;
    g_autoptr(Ini) file = ini_new(path);
    g_autofree char *name = preset_name_of(file);
    g_strlcpy(cluster->name, name, sizeof cluster->name);
    g_snprintf(cluster->description, sizeof cluster->description, "%.100s, calibrated",
               calibration->measured.platform.allocation.cluster.name);
    cluster->caveat[0] = '\0';
    g_autofree char *text = cluster_format(cluster);
    return output_file_save(path, text, error);
}

/* In a job, a rank may end a send or a broadcast early, or wait in it, so those times say little.
 */
static GPtrArray *series_to_fit(const GPtrArray *all)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const Series *series = all->pdata[i];
        if (!series->log_format ||
            (series_is_predictable(series) && collective_is_symmetric(series->kind) &&
             !g_str_equal(series->log_format, DEBUG_LOG_FORMAT)))
            g_ptr_array_add(list, all->pdata[i]);
    }
    return list;
}

static bool check_sources(const Measurements *measurements, const GPtrArray *series, GError **error)
{
    Place place = {g_array_index(measurements->sources, Source, 0).file, 1};
    if (measurements->layers->len > 0)
        return fail(error, ERROR_INPUT,
                    "SimAI's results are a simulator's, so nothing is fitted to them; expected "
                    "what real GPUs measured");
    if (measurements->tables->len > 0 && series->len > 0)
        return fail(error, ERROR_USAGE,
                    "logs and runs are fitted apart; expected the logs first, and then the runs "
                    "with --cluster and the file that the logs gave");
    bool has_steps =
        measurements->steps->len > 0 && step_log_is_timed(measurements->steps->pdata[0]);
    return has_steps || measurements->tables->len + series->len > 0 ||
           fail_at(error, place,
                   "there is no time to fit to; expected step times, or timed collectives with "
                   "their group's size, which --ranks may give");
}

/* The network comes first, so that compute is not made to answer for it. */
static bool fit_and_save(Calibration *calibration, Progress *progress, GError **error)
{
    Measured *measured = &calibration->measured;
    if (!measured_load(measured, progress, error))
        return false;
    if (measured->platform.comm.model != COMM_FITTED)
        return fail(error, ERROR_USAGE, "only --comm fitted has constants to calibrate");
    calibration->fitted = measured->platform.allocation.cluster;
    g_autoptr(GPtrArray) series = series_to_fit(measured->measurements->series);
    if (!check_sources(measured->measurements, series, error) ||
        (series->len > 0 && !fit_collectives(calibration, series, progress, error)))
        return false;
    g_autoptr(GPtrArray) runs =
        measured_runs(measured, &calibration->fitted, series->len == 0, error);
    idle_flags_note_but_keys(calibration->invocation, measured_lacks(measured, NULL, runs));
    const CalibrateOptions *options = calibration->invocation->options;
    return runs && (runs->len == 0 || fit_runs(calibration, runs, progress, error)) &&
           save(calibration, options->output, error);
}

static void write_json(FILE *out, const Calibration *calibration)
{
    g_autoptr(json_object) document = json_new_document();
    json_object_object_add(document, "errors", json_object_get(calibration->errors));
    json_object *list = json_add_array(document, "constants");
    for (guint i = 0; i < calibration->values->len; i++) {
        const FittedValue *value = &g_array_index(calibration->values, FittedValue, i);
        json_object *item = json_append_object(list);
        json_add_text(item, "key", value->key);
        json_add_real(item, "before", value->before);
        json_add_real(item, "after", value->after);
        json_add_bool(item, "fitted", value->has_moved);
    }
    const Invocation *invocation = calibration->invocation;
    const JobSpec settled = platform_settings(&calibration->measured.platform,
                                              &((const JobOptions *)invocation->options)->job);
    json_add_notes(document, invocation->notes);
    json_add_cluster(invocation_add_job_settings(invocation, &settled, document),
                     &calibration->fitted);
    json_write(out, document);
}

static void write_table(FILE *out, const Calibration *calibration, bool is_csv)
{
    g_autoptr(TextTable) table = text_table_new("lrrl");
    text_table_add_all(table, (const char *const[]){"key", "before", "after", "meaning", NULL});
    guint kept = 0;
    for (guint i = 0; i < calibration->values->len; i++) {
        const FittedValue *value = &g_array_index(calibration->values, FittedValue, i);
        kept += !value->has_moved;
        if (!value->has_moved && !is_csv)
            continue;
        text_table_add(table, "%s", value->key);
        text_table_add(table, "%g", value->before);
        text_table_add(table, "%g", value->after);
        text_table_add(table, "%s", cluster_find_field(value->key, NULL)->help);
    }
    if (is_csv) {
        text_table_write_csv(table, out);
        return;
    }
    fprintf(out, "%s\n", calibration->summary->str);
    if (kept < calibration->values->len) {
        text_table_write(table, out, "  ");
        fputc('\n', out);
    }
    fprintf(out, "%u constant%s kept, which these measurements cannot decide.\n", kept,
            plural(kept));
    const char *path = ((const CalibrateOptions *)calibration->invocation->options)->output;
    text_write_line(out, "Wrote %s; use it with --cluster.", path);
}

static bool work(Invocation *invocation, Progress *progress, GError **error)
{
    const CalibrateOptions *options = invocation->options;
    if (!options->output)
        return fail(error, ERROR_USAGE, "there is no file to write; expected -o FILE");
    Calibration *calibration = invocation->state;
    *calibration = (Calibration){invocation,
                                 {invocation},
                                 .values = g_array_new(FALSE, FALSE, sizeof(FittedValue)),
                                 .summary = g_string_new(NULL),
                                 .errors = json_object_new_object()};
    return fit_and_save(calibration, progress, error);
}

static void write_result(FILE *out, const Invocation *invocation, Format format,
                         G_GNUC_UNUSED Style style)
{
    if (format == FORMAT_JSON)
        write_json(out, invocation->state);
    else
        write_table(out, invocation->state, format == FORMAT_CSV);
}

static const FlagGroup groups[] = {
    MEASURED_FLAG_GROUPS("The cluster to start from"),
    {"Output", output_fields, 0},
    {NULL, format_fields, offsetof(CalibrateOptions, format)},
    {0},
};

const Command calibrate_command = {
    .name = "calibrate",
    .summary = "fit a cluster file to your own measurements",
    .arguments = "MEASURED... -o FILE",
    .least_arguments = 1,
    .most_arguments = G_MAXUINT,
    .groups = groups,
    .options_size = sizeof(CalibrateOptions),
    .outputs = (const Output[]){{"output", FILE_CLUSTER, .updates = "cluster"}, {0}},
    .examples = "stepsim calibrate logs/*.log --cluster dgx-h100 -o ours.ini\n"
                "stepsim calibrate our-runs.csv --cluster ours.ini -o ours.ini\n"
                "stepsim calibrate train.log nccl-inspector-1234/ -o ours.ini\n"
                "stepsim calibrate cut.log --collective all_gather --ranks 32 -o ours.ini",
    .state_size = sizeof(Calibration),
    .clear = clear,
    .work = work,
    .write = write_result,
};
