#include <math.h>

#include "base/names.h"
#include "command/compare_output.h"
#include "command/measured.h"
#include "command/outputs.h"
#include "job/simulate.h"
#include "measure/compare/logged_job.h"
#include "page/compare_page.h"
#include "report/measured/findings_report.h"
#include "report/measured/runs_report.h"

typedef struct {
    MeasuredOptions measured;
    char *workload;
    FormatOptions format;
    int list;
    char *out;
    double max_error;
} CompareOptions;

#define AT(member) offsetof(CompareOptions, member)

static const Field workload_fields[] = {
    {"workload", FIELD_TEXT, AT(workload),
     .help = "the job as a workload file, in place of a model", .value_name = "FILE"},
    {0},
};

static const Field output_fields[] = {
    {"table", FIELD_CHOICE, AT(list), .choices = list_names,
     .help = "what the CSV lists (default: what the source is mainly about)"},
    {"out", FIELD_TEXT, AT(out), .value_name = "DIR",
     .help = "also write comparison.csv, summary.json and report.html to this folder"},
    {"max-error", FIELD_REAL, AT(max_error), 0, 1e6,
     .help = "exit with status 3 if the mean absolute error is above this: 0.05 or 5%"},
    {0},
};

typedef struct {
    Invocation *invocation;
    const CompareOptions *options;
    Measured measured;
    GPtrArray *missing; /* the flags that a prediction of the step lacks */
    GPtrArray *runs;    /* either these, or the findings */
    Findings *findings;
    Run *job;            /* that the findings are about; may be NULL */
    JobOutcome *outcome; /* likewise */
} Compare;

static void clear(void *state)
{
    Compare *compare = state;
    g_clear_pointer(&compare->missing, g_ptr_array_unref);
    g_clear_pointer(&compare->runs, g_ptr_array_unref);
    g_clear_pointer(&compare->findings, findings_free);
    g_clear_pointer(&compare->outcome, job_outcome_free);
    g_clear_pointer(&compare->job, run_free);
    measured_clear(&compare->measured);
}

static bool predict_runs(Compare *compare, Progress *progress, GError **error)
{
    const Measured *measured = &compare->measured;
    const Measurements *measurements = measured->measurements;
    if (compare->options->workload || compare->options->list != CHOICE_UNSET)
        return fail(error, ERROR_USAGE,
                    "--%s is for the logs of one job, and these are several runs",
                    compare->options->workload ? "workload" : "table");
    if (measurements->tables->len > 0 && measurements->series->len > 0)
        return fail(error, ERROR_USAGE,
                    "tables of runs and logs of collectives are compared apart; expected one kind");
    if (measurements->series->len + measurements->traces->len + measurements->ports->len > 0)
        notes_add(compare->invocation->notes,
                  "the files are of several jobs, so only their steps are compared; give one "
                  "job's files for the rest");
    if (measurements->steps->len > 0)
        measured_note_unnamed_hardware(measured);
    compare->runs = measured_runs(measured, &measured->platform.allocation.cluster, true, error);
    return compare->runs && runs_predict(compare->runs, progress, error);
}

static bool simulate_workload(Compare *compare, Progress *progress, GError **error)
{
    Run *job = compare->job;
    Notes *notes = compare->invocation->notes;
    g_ptr_array_set_size(compare->missing, 0);
    job->source = job_source_load(&job->spec, compare->options->workload, progress, notes, error);
    if (job->source && job_plan_settle(run_inputs(job), notes, &job->plan, error))
        compare->outcome = job_simulate(&job->plan, progress, notes, error);
    return compare->outcome != NULL;
}

/* Leaves no outcome where flags are missing. */
static bool simulate_job(Compare *compare, Progress *progress, GError **error)
{
    const Measured *measured = &compare->measured;
    const Measurements *measurements = measured->measurements;
    Notes *notes = compare->invocation->notes;
    Run *job = compare->job = run_new();
    g_autoptr(StepLog) no_log = step_log_new(g_array_index(measurements->sources, Source, 0).file);
    if (measured->launch.job)
        stated_job_fill(no_log->job, measured->launch.job, notes);
    const StepLog *log = measurements->steps->len > 0 ? measurements->steps->pdata[0] : no_log;
    compare->missing =
        measured_describe_run(measured, log, &measured->platform.allocation.cluster, job, error);
    if (!compare->missing)
        return false;
    if (compare->options->workload)
        return simulate_workload(compare, progress, error);
    if (measurements->layers->len > 0) {
        g_ptr_array_set_size(compare->missing, 0);
        g_ptr_array_add(compare->missing, g_strdup("workload"));
    }
    if (compare->missing->len > 0) {
        g_autofree char *flags = names_enumerate(compare->missing, "--");
        notes_add(notes, "to predict the %s, add %s",
                  measurements->subject == SUBJECT_PORTS ? "traffic" : "step", flags);
        return true;
    }
    if (!logged_job_plan(log, measured_completion(measured, log), notes, job, error))
        return false;
    compare->outcome = job_simulate(&job->plan, progress, notes, error);
    if (!compare->outcome)
        error_locate(error, job->place);
    return compare->outcome != NULL;
}

/* Its prediction is all that there is to show, unless there are other measurements. */
static bool explain_death(const Compare *compare, const StepLog *log, GError **error)
{
    const Measurements *measurements = compare->measured.measurements;
    const char *source = log->job->values->source;
    const JobOutcome *outcome = compare->outcome;
    g_autofree char *flags = names_enumerate(compare->missing, "--");
    if (!outcome)
        return measurements->series->len + measurements->traces->len + measurements->ports->len +
                       measurements->layers->len >
                   0 ||
               fail_at(error, ((Place){source, 1}),
                       "the log reports no step after warm-up; expected three reports of the step "
                       "time or more, or %s to predict its job",
                       flags);
    bool is_too_large =
        job_plan_is_model(outcome->plan) && memory_excess_bytes(&outcome->memory) > 0;
    notes_add(compare->invocation->notes,
              "%s reports no step after warm-up, so there is only the prediction%s", source,
              is_too_large ? ", by which the job runs out of memory"
                           : "; the times may be in the last rank's log");
    return true;
}

static bool predict(Compare *compare, Progress *progress, GError **error)
{
    Measured *measured = &compare->measured;
    if (!measured_load(measured, progress, error))
        return false;
    const Measurements *measurements = measured->measurements;
    if (measurements->tables->len > 0 || measurements->steps->len > 1)
        return predict_runs(compare, progress, error);
    const StepLog *log = measurements->steps->len > 0 ? measurements->steps->pdata[0] : NULL;
    bool has_died = log && step_log_died_early(log);
    bool has_job = has_died || (log && step_log_is_timed(log)) ||
                   measurements->ports->len + measurements->layers->len > 0;
    if ((has_job && !simulate_job(compare, progress, error)) ||
        (has_died && !explain_death(compare, log, error)))
        return false;
    if (compare->outcome)
        measured_note_unnamed_hardware(measured);
    compare->findings = findings_new(measurements, compare->outcome, &measured->platform.comm,
                                     compare->invocation->notes, error);
    return compare->findings != NULL;
}

static bool check_error(const Compare *compare, GError **error)
{
    Invocation *invocation = compare->invocation;
    double max_error = compare->options->max_error;
    if (!g_hash_table_contains(invocation->given, "max-error"))
        return true;
    double mean_error = compare->runs ? run_summary_of(compare->runs, NULL, NULL).mean_error
                                      : compare->findings->mean_error;
    if (!isfinite(mean_error)) {
        g_autofree char *flags = compare->missing && compare->missing->len > 0
                                     ? names_enumerate(compare->missing, "--")
                                     : NULL;
        return fail(error, ERROR_INPUT, "--max-error has nothing to check; expected %s",
                    compare->runs ? "a step_time_s column with times"
                    : flags       ? flags
                            : "measured times or choices, and --ranks where a log lacks them");
    }
    if (mean_error > max_error) {
        notes_add(invocation->notes, "the mean error, %.2f%%, is above --max-error %g%%",
                  100 * mean_error, 100 * max_error);
        invocation->exceeds_error = true;
    }
    return true;
}

static json_object *new_summary(const Compare *compare)
{
    const JobPlan *plan = compare->outcome ? compare->outcome->plan : NULL;
    const Platform *platform = &compare->measured.platform;
    const JobSpec *spec = compare->job ? &compare->job->spec : &compare->options->measured.own.job;
    const JobSpec settled = plan ? plan->settings : platform_settings(platform, spec);
    json_object *summary = json_new_document();
    json_add_text(summary, "source", compare->measured.measurements->format);
    if (compare->runs) {
        runs_report_add_json(summary, compare->runs);
    } else {
        findings_add_json(summary, compare->findings);
        json_object *flags = json_add_array(summary, "missing_flags");
        for (guint i = 0; compare->missing && i < compare->missing->len; i++) {
            g_autofree char *flag = g_strconcat("--", compare->missing->pdata[i], NULL);
            json_object_array_add(flags, json_new_text(flag));
        }
    }
    g_autoptr(Notes) not_modelled = notes_new();
    if (plan)
        notes_add_all(not_modelled, plan->not_modelled);
    for (guint i = 0; compare->runs && i < compare->runs->len; i++)
        notes_add_all(not_modelled, ((const Run *)compare->runs->pdata[i])->source->not_modelled);
    json_add_lines(summary, "not_modelled", not_modelled);
    json_add_notes(summary, compare->invocation->notes);
    json_object *settings = invocation_add_job_settings(compare->invocation, &settled, summary);
    json_object_object_del(settings, "table");
    if (plan && job_plan_is_model(plan))
        json_add_model_keys(settings, &plan->training.shape);
    if (!compare->runs)
        json_add_cluster(settings, &platform->allocation.cluster);
    return summary;
}

/* A flag that would change nothing must not pass as though it had. */
static bool check_flags(const Invocation *invocation, GError **error)
{
    const CompareOptions *options = invocation->options;
    bool has_csv = options->out || options->format.format == FORMAT_CSV ||
                   options->format.format == FORMAT_LATER;
    if (options->list != CHOICE_UNSET && !has_csv)
        return fail(error, ERROR_USAGE, "--table chooses what a CSV lists; expected --format csv");
    const char *flag =
        invocation_first_given(invocation, options->workload ? recipe_fields : file_fields);
    if (!flag && options->workload)
        flag = launch_is_given(&options->measured.own.launch)
                   ? "launch"
                   : invocation_first_given(invocation, megatron_fields);
    return !flag || fail(error, ERROR_USAGE,
                         options->workload ? "--%s describes a model; expected that or --workload"
                                           : "--%s is for workload files; expected --workload FILE",
                         flag);
}

static CompareOutput output_of(const Compare *compare, json_object *summary)
{
    return (CompareOutput){compare->runs, compare->findings, compare->options->list, summary};
}

static bool work(Invocation *invocation, Progress *progress, GError **error)
{
    const CompareOptions *options = invocation->options;
    Compare *compare = invocation->state;
    *compare = (Compare){invocation, options, {invocation}};
    if (!check_flags(invocation, error) || !predict(compare, progress, error) ||
        !check_error(compare, error))
        return false;
    const JobPlan *plan = compare->outcome ? compare->outcome->plan : NULL;
    /* Flags that wait for others to complete the job are not idle. */
    if (!compare->missing || compare->missing->len == 0)
        idle_flags_note(invocation, measured_lacks(&compare->measured, plan, compare->runs));
    if (!options->out)
        return true;
    g_autoptr(json_object) summary = new_summary(compare);
    CompareOutput output = output_of(compare, summary);
    return out_folder_write(options->out, compare_files, &output, progress, error);
}

static void write_result(FILE *out, const Invocation *invocation, Format format, Style style)
{
    g_autoptr(json_object) summary = new_summary(invocation->state);
    CompareOutput output = output_of(invocation->state, summary);
    compare_output_write(out, &output, format, style);
}

static bool write_page(FILE *out, const Invocation *invocation, G_GNUC_UNUSED GError **error)
{
    g_autoptr(json_object) summary = new_summary(invocation->state);
    compare_page_write(out, summary);
    return true;
}

static const FlagGroup groups[] = {
    MEASURED_FLAG_GROUPS("Cluster"),
    {"Workload files", workload_fields, 0},
    {NULL, file_fields, AT(measured.own.job.file)},
    {"Output", format_fields, AT(format)},
    {NULL, output_fields, 0},
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "set predictions beside logs, traces or tables of runs, and say where they differ",
    .arguments = "MEASURED...",
    .least_arguments = 1,
    .most_arguments = G_MAXUINT,
    .groups = groups,
    .options_size = sizeof(CompareOptions),
    .outputs = (const Output[]){{"out", .files = compare_files}, {0}},
    .examples = "stepsim compare train.log --cluster dgx-h100\n"
                "stepsim compare train.log traces/ --out report\n"
                "stepsim compare titan.log --model llama3-8b --gpus 8 --global-batch 8 --seq 8192\n"
                "stepsim compare rccl.log --cluster mi300x --ranks 8\n"
                "stepsim compare results/measured/runs.csv\n"
                "stepsim compare logs/ --cluster ours.ini --max-error 10%",
    .state_size = sizeof(Compare),
    .clear = clear,
    .work = work,
    .write = write_result,
    .write_page = write_page,
};
