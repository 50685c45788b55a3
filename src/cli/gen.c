#include "base/output_file.h"
#include "cli/commands.h"
#include "command/idle_flags.h"
#include "command/outputs.h"
#include "command/planned_job.h"
#include "model/export.h"

typedef struct {
    JobOptions own;
    char *output;
} GenOptions;

static const Field output_fields[] = {
    {"output", FIELD_TEXT, offsetof(GenOptions, output),
     .help = "the file to write (default: standard output)", .value_name = "FILE", .alias = "out",
     .letter = 'o'},
    {0},
};

static bool write_job(FILE *out, const JobPlan *plan, Notes *notes, GError **error)
{
    g_autofree Blocks *blocks = blocks_new(&plan->training, job_plan_comm(plan));
    return export_write(out, &plan->training, blocks, job_plan_comm(plan), &plan->settings.step,
                        notes, error);
}

static bool generate(Invocation *invocation, Progress *progress, GError **error)
{
    const GenOptions *options = invocation->options;
    if (!options->own.job.recipe.model && !launch_is_given(&options->own.launch))
        return fail(error, ERROR_USAGE,
                    "there is no model to write; expected --model NAME|FILE, or --launch FILE");
    g_auto(PlannedJob) job = {0};
    if (!planned_job_open(invocation, progress, &job, error) ||
        !planned_job_settle(invocation, &job, error))
        return false;
    idle_flags_note(invocation, lacks_of_plan(&job.plan));
    if (!options->output || g_str_equal(options->output, "-"))
        return write_job(stdout, &job.plan, invocation->notes, error);
    g_autoptr(OutputFile) file = output_file_open(options->output, error);
    return file && write_job(output_file_stream(file), &job.plan, invocation->notes, error) &&
           progress_check(progress, error) && output_files_commit(&file, 1, error);
}

static const FlagGroup groups[] = {
    {"Launch files", launch_fields, offsetof(JobOptions, launch)},
    {"Model", recipe_fields, offsetof(JobOptions, job.recipe)},
    {NULL, megatron_fields, offsetof(JobOptions, megatron)},
    {"Layout (by default 1)", parallel_fields, offsetof(JobOptions, job.parallel)},
    {NULL, step_fields, offsetof(JobOptions, job.step)},
    {"Cluster", allocation_fields, offsetof(JobOptions, job.allocation)},
    {NULL, comm_fields, offsetof(JobOptions, job.comm)},
    {"Network", network_fields, offsetof(JobOptions, job.network)},
    {"Output", output_fields, 0},
    {0},
};

const Command gen_command = {
    .name = "gen",
    .summary = "write a model's job as a SimAI workload file",
    .arguments = "",
    .groups = groups,
    .options_size = sizeof(GenOptions),
    .outputs = (const Output[]){{"output", FILE_WORKLOAD}, {0}},
    .examples =
        "stepsim gen --model llama3-8b --gpus 64 --tp 2 --global-batch 128 --seq 8192 -o llama.txt",
    .work = generate,
};
