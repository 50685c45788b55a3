#include "cli/measured.h"
#include "cli/supervise.h"
#include "cli/terminal.h"
#include "report/comparison_report.h"
#include "report/runs_report.h"

enum { STATUS_ERROR_EXCEEDED = 3 };

typedef struct {
    AllocationOptions allocation;
    CommOptions comm;
    LogOptions log;
    FormatOptions format;
    double max_error;
} CompareOptions;

static const Field check_fields[] = {
    {"max-error", FIELD_REAL, offsetof(CompareOptions, max_error), 0, 1e6,
     .help = "exit with status 3 if the mean absolute error is above this: 0.05 or 5%"},
    {0},
};

typedef struct {
    Invocation *invocation;
    Allocation allocation;
    Comm comm;
    Measurements *measurements;
    GPtrArray *runs; /* NULL for logs */
} Compare;

static void compare_clear(Compare *compare)
{
    g_clear_pointer(&compare->runs, g_ptr_array_unref);
    g_clear_pointer(&compare->measurements, measurements_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compare, compare_clear)

static bool load(void *data, Progress *progress, GError **error)
{
    Compare *compare = data;
    const Invocation *invocation = compare->invocation;
    CompareOptions *options = invocation->options;
    const CommOptions comm_as_typed = options->comm;
    if (!allocation_resolve(&options->allocation, invocation->notes, &compare->allocation, error) ||
        !comm_init(&compare->comm, &options->comm, &compare->allocation.cluster, error))
        return false;
    compare->measurements =
        measured_load(invocation, &options->log, &compare->allocation, progress, error);
    if (!compare->measurements || compare->measurements->tables->len == 0)
        return compare->measurements != NULL;
    if (compare->measurements->series->len > 0)
        return fail(error, ERROR_USAGE,
                    "tables of runs and nccl-tests logs are compared apart; expected one kind");
    compare->runs = measured_runs(invocation, compare->measurements, &options->allocation,
                                  &comm_as_typed, error);
    return compare->runs && runs_predict(compare->runs, progress, error);
}

static void check_error(Invocation *invocation, double mean_error)
{
    double max_error = ((const CompareOptions *)invocation->options)->max_error;
    if (!g_hash_table_contains(invocation->given, "max-error") || mean_error <= max_error)
        return;
    notes_add(invocation->notes, "the mean error, %.2f%%, is above --max-error %g%%",
              100 * mean_error, 100 * max_error);
    invocation->status = STATUS_ERROR_EXCEEDED;
}

static bool compare_collectives(Compare *compare, GError **error)
{
    Invocation *invocation = compare->invocation;
    const CompareOptions *options = invocation->options;
    g_autoptr(Comparison) comparison =
        comparison_new(compare->measurements->series, &compare->comm, invocation->notes, error);
    if (!comparison)
        return false;
    check_error(invocation, comparison_mean_error(comparison));
    if (options->format.format == FORMAT_TABLE) {
        comparison_write_table(stdout, comparison, terminal_style());
    } else if (options->format.format == FORMAT_CSV) {
        comparison_write_csv(stdout, comparison);
    } else {
        g_autoptr(json_object) document = json_new_document();
        json_add_text(document, "source", compare->measurements->format);
        comparison_add_json(document, comparison);
        invocation_write_json(invocation, document, &compare->allocation.cluster, stdout);
    }
    return true;
}

static bool compare_runs(Compare *compare, GError **error)
{
    Invocation *invocation = compare->invocation;
    const CompareOptions *options = invocation->options;
    RunSummary summary = run_summary_of(compare->runs, NULL, NULL);
    if (summary.timed_runs > 0)
        check_error(invocation, summary.mean_error);
    else if (g_hash_table_contains(invocation->given, "max-error"))
        return fail(error, ERROR_INPUT,
                    "--max-error has nothing to check; expected a step_time_s column with times");
    if (options->format.format == FORMAT_TABLE) {
        runs_report_write_table(stdout, compare->runs, terminal_style());
    } else if (options->format.format == FORMAT_CSV) {
        runs_report_write_csv(stdout, compare->runs);
    } else {
        g_autoptr(json_object) document = json_new_document();
        json_add_text(document, "source", compare->measurements->format);
        runs_report_add_json(document, compare->runs);
        invocation_write_json(invocation, document, NULL, stdout);
    }
    return true;
}

static bool execute(Invocation *invocation, GError **error)
{
    g_auto(Compare) compare = {invocation};
    return supervise(load, &compare, error) &&
           (compare.runs ? compare_runs : compare_collectives)(&compare, error);
}

static const FlagGroup groups[] = {
    {"Cluster", allocation_fields, offsetof(CompareOptions, allocation)},
    {NULL, comm_fields, offsetof(CompareOptions, comm)},
    {"Logs", log_fields, offsetof(CompareOptions, log)},
    {"Output", format_fields, offsetof(CompareOptions, format)},
    {NULL, check_fields, 0},
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "set predictions beside measurements",
    .arguments = "MEASURED...",
    .least_arguments = 1,
    .most_arguments = G_MAXUINT,
    .groups = groups,
    .options_size = sizeof(CompareOptions),
    .examples = "stepsim compare results/measured/runs.csv\n"
                "stepsim compare all_reduce.log --cluster p5\n"
                "stepsim compare logs/ --cluster ours.ini --max-error 10%",
    .run = execute,
};
