#include "command/command.h"
#include "command/idle_flags.h"
#include "command/outputs.h"
#include "command/planned_job.h"
#include "command/run_folder.h"
#include "job/explain.h"
#include "page/run_page.h"
#include "report/run_report.h"

typedef struct {
    JobOptions own;
    FormatOptions format;
    RunFolder folder;
    Questions questions;
} RunOptions;

typedef struct {
    const Invocation *invocation;
    PlannedJob job;
    JobOutcome *outcome;
} Run;

static void clear(void *state)
{
    Run *run = state;
    g_clear_pointer(&run->outcome, job_outcome_free);
    planned_job_clear(&run->job);
}

static json_object *new_summary(const Run *run)
{
    const JobPlan *plan = run->outcome->plan;
    json_object *summary = json_new_document();
    run_report_add_json(summary, run->outcome);
    json_add_notes(summary, run->invocation->notes);
    json_object *settings = invocation_add_job_settings(run->invocation, &plan->settings, summary);
    json_object_object_del(settings, "trace_size");
    if (run->job.launch.job)
        json_add_model_keys(settings, &plan->training.shape);
    json_add_cluster(settings, job_plan_cluster(plan));
    return summary;
}

static bool write_folder(const Run *run, Progress *progress, GError **error)
{
    g_autoptr(json_object) summary = new_summary(run);
    const RunOptions *options = run->invocation->options;
    return run_folder_write(&options->folder, run->outcome, summary, progress,
                            run->invocation->notes, error);
}

/* A file does not tell its tokens, so with --tokens it takes these two of a model's flags. */
static const char *first_model_flag(const Invocation *invocation, bool takes_batch)
{
    for (const Field *field = recipe_fields; field->name; field++) {
        bool is_batch = g_str_equal(field->name, "global-batch") || g_str_equal(field->name, "seq");
        if (invocation_asks_for(invocation, field) && !(is_batch && takes_batch))
            return field->name;
    }
    const JobOptions *options = invocation->options;
    return options->job.parallel.cp > 1 ? "cp"
                                        : invocation_first_given(invocation, megatron_fields);
}

static bool check_flags_of_file(const Invocation *invocation, GError **error)
{
    const JobSpec *job = &((const JobOptions *)invocation->options)->job;
    bool has_tokens = campaign_is_asked(&job->campaign);
    const char *flag = first_model_flag(invocation, has_tokens);
    if (flag)
        return fail(error, ERROR_USAGE,
                    "--%s describes a model, and a workload file has its own rows; expected "
                    "either the file, or --model",
                    flag);
    return !has_tokens || (job->recipe.global_batch > 0 && job->recipe.seq > 0) ||
           fail(error, ERROR_USAGE,
                "--tokens: a workload file does not tell the tokens of a step; expected "
                "--global-batch and --seq too");
}

/* A flag that would change nothing must not pass as though it had. */
static bool check_source_flags(const Run *run, GError **error)
{
    if (run->job.workload)
        return check_flags_of_file(run->invocation, error);
    const char *flag = invocation_first_given(run->invocation, file_fields);
    return !flag || fail(error, ERROR_USAGE, "--%s is for workload files, not for --model", flag);
}

static bool check_flags(const Invocation *invocation, GError **error)
{
    const RunOptions *options = invocation->options;
    if (!invocation->arguments[0] && !options->own.job.recipe.model &&
        !launch_is_given(&options->own.launch))
        return fail(
            error, ERROR_USAGE,
            "there is nothing to simulate; expected a workload file, a launch file, or --model");
    return options->folder.path || !invocation_first_given(invocation, run_folder_fields) ||
           fail(error, ERROR_USAGE, "--trace-size bounds a file of --out; expected --out DIR");
}

static bool simulate(Invocation *invocation, Progress *progress, GError **error)
{
    Run *run = invocation->state;
    const RunOptions *options = invocation->options;
    Notes *notes = invocation->notes;
    run->invocation = invocation;
    if (!check_flags(invocation, error) ||
        !planned_job_open(invocation, progress, &run->job, error) ||
        !check_source_flags(run, error) || !planned_job_settle(run->invocation, &run->job, error))
        return false;
    Lacks lacks = lacks_of_plan(&run->job.plan);
    lacks_set(&lacks, LACK_SUMMARY, options->format.format == FORMAT_CSV && !options->folder.path);
    idle_flags_note(run->invocation, lacks);
    run->outcome = job_explain(&run->job.plan, options->questions, progress, notes, error);
    return run->outcome && (!options->folder.path || write_folder(run, progress, error));
}

static void write_result(FILE *out, const Invocation *invocation, Format format, Style style)
{
    const Run *run = invocation->state;
    if (format == FORMAT_TABLE) {
        run_report_write_table(out, run->outcome, style);
    } else if (format == FORMAT_CSV) {
        run_report_write_csv(out, run->outcome->result);
    } else {
        g_autoptr(json_object) summary = new_summary(run);
        json_write(out, summary);
    }
}

static bool write_page(FILE *out, const Invocation *invocation, GError **error)
{
    const Run *run = invocation->state;
    g_autoptr(json_object) summary = new_summary(run);
    return run_page_write(out, run->outcome, summary, NULL, error);
}

static const FlagGroup groups[] = {
    {"Cluster", allocation_fields, offsetof(JobOptions, job.allocation)},
    {NULL, comm_fields, offsetof(JobOptions, job.comm)},
    {"Network", network_fields, offsetof(JobOptions, job.network)},
    {"Launch files", launch_fields, offsetof(JobOptions, launch)},
    {"Model", recipe_fields, offsetof(JobOptions, job.recipe)},
    {NULL, megatron_fields, offsetof(JobOptions, megatron)},
    {"Layout (by default 1, or the file's header)", parallel_fields,
     offsetof(JobOptions, job.parallel)},
    {NULL, step_fields, offsetof(JobOptions, job.step)},
    {"Workload files", file_fields, offsetof(JobOptions, job.file)},
    {"Causes", question_fields, offsetof(RunOptions, questions)},
    {NULL, condition_fields, offsetof(JobOptions, job.conditions)},
    {"The whole run", campaign_fields, offsetof(JobOptions, job.campaign)},
    {"Output", format_fields, offsetof(RunOptions, format)},
    {NULL, run_folder_fields, offsetof(RunOptions, folder)},
    {0},
};

const Command run_command = {
    .name = "run",
    .summary =
        "simulate one step of a model, a launch file or a workload file (- is standard input)",
    .arguments = "[FILE]",
    .most_arguments = 1,
    .groups = groups,
    .options_size = sizeof(RunOptions),
    .outputs = (const Output[]){{"out", .files = run_files}, {0}},
    .examples =
        "stepsim run workloads/example.txt\n"
        "stepsim run --launch train.sh --gpus 512\n"
        "stepsim run workloads/example.txt --cluster p5 --gpus 512 --format csv\n"
        "stepsim run --model llama3-70b --gpus 512 --tp 4 --pp 4 --global-batch 1024 --seq 8192\n"
        "stepsim run workloads/dense.txt --busbw 200GiB/s --overlap none\n"
        "stepsim run workloads/dense.txt --what-if --slow-gpu 3=1.2\n"
        "stepsim run workloads/moe.txt --set nic_gbps=800 --out faster-nics",
    .state_size = sizeof(Run),
    .clear = clear,
    .work = simulate,
    .write = write_result,
    .write_page = write_page,
};
