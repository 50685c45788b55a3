#include <string.h>

#include "base/names.h"
#include "base/output_file.h"
#include "cli/commands.h"
#include "command/idle_flags.h"
#include "command/outputs.h"
#include "report/simai_report.h"
#include "report/text_table.h"
#include "simai/chart.h"
#include "simai/csv.h"
#include "simai/prefix.h"

enum { HELP_COLUMN = 36 };

typedef struct {
    SimaiOptions simai;
    FormatOptions format;
} Options;

static const FlagGroup groups[] = {
    {"Job", simai_job_fields, offsetof(Options, simai)},
    {"Bandwidth, in GiB/s (SimAI writes GB/s)", simai_bandwidth_fields, offsetof(Options, simai)},
    {"Share hidden, from 0 to 1 (also --dp-overlap-ratio and so on)", simai_overlap_fields,
     offsetof(Options, simai)},
    {"Output", simai_output_fields, offsetof(Options, simai)},
    {NULL, format_fields, offsetof(Options, format)},
    {0},
};

static void write_help(FILE *out)
{
    fprintf(out,
            "stepsim simai: %s\n\nUsage: stepsim simai -w FILE [FLAGS]\n"
            "       SimAI_analytical -w FILE [FLAGS]    (a link to stepsim)\n",
            simai_command.summary);
    for (const FlagGroup *group = groups; group->fields; group++) {
        if (group->title)
            fprintf(out, "\n%s:\n", group->title);
        for (const Field *field = group->fields; field->name; field++) {
            int column = field->alias ? fprintf(out, "  -%s, --%s %s", field->alias, field->name,
                                                field->value_name)
                                      : fprintf(out, "  --%s table|csv|json", field->name);
            fprintf(out, "%*s %s", MAX(HELP_COLUMN - column, 0), "", field->help);
            if (field->fallback)
                fprintf(out, " (default: %s)", field->fallback);
            fputc('\n', out);
        }
    }
    fputs("\nExamples:\n", out);
    g_auto(GStrv) examples = g_strsplit(simai_command.examples, "\n", -1);
    for (size_t i = 0; examples[i]; i++)
        fprintf(out, "  %s\n", examples[i]);
}

/* Names match whatever their dashes, so this also finds --dp-overlap-ratio as dp_overlap. */
static const Field *find_flag(const char *flag, const FlagGroup **owner)
{
    size_t ending = g_str_has_suffix(flag, "overlap-ratio") ? strlen("-ratio") : 0;
    g_autofree char *name = g_strndup(flag, strlen(flag) - ending);
    for (*owner = groups; (*owner)->fields; (*owner)++) {
        const Field *field = fields_find((*owner)->fields, name);
        if (field)
            return field;
    }
    return NULL;
}

static bool fail_as_unknown_flag(const char *flag, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const FlagGroup *group = groups; group->fields; group++) {
        for (const Field *field = group->fields; field->name; field++) {
            if (field->alias)
                g_ptr_array_add(names, g_strconcat("-", field->alias, NULL));
            g_ptr_array_add(names, g_strconcat("--", field->name, NULL));
        }
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = names_nearest((const char *const *)names->pdata, flag);
    if (nearest)
        return fail(error, ERROR_USAGE, "unknown flag %s; did you mean %s?", flag, nearest);
    return fail(error, ERROR_USAGE, "unknown flag %s; `stepsim simai --help` lists the flags",
                flag);
}

/* A value may start with a dash, as -1 does, so long as it is no flag of ours. */
static bool is_value(const char *word)
{
    const FlagGroup *owner = NULL;
    return word && (word[0] != '-' || !find_flag(word, &owner));
}

/* GOption cannot read these flags: they have one dash and many letters. */
static bool parse(Invocation *invocation, char **words, GError **error)
{
    for (char **word = words; *word; word++) {
        if (**word != '-')
            return fail(error, ERROR_USAGE,
                        "unexpected argument '%s'; expected a flag, such as -w FILE", *word);
        const char *equals = strchr(*word, '=');
        g_autofree char *flag = g_strndup(*word, strcspn(*word, "="));
        const FlagGroup *group = NULL;
        const Field *field = find_flag(flag, &group);
        if (!field)
            return fail_as_unknown_flag(flag, error);
        /* -v stands alone in one generation, and takes 0 or 1 in the other. */
        const char *value = "1";
        if (equals)
            value = equals + 1;
        else if (field->type == FIELD_SWITCH ? word[1] && word[1][0] != '-' : is_value(word[1]))
            value = *++word;
        else if (field->type != FIELD_SWITCH)
            return fail(error, ERROR_USAGE, "%s has no value; expected one after it", flag);
        if (!invocation_take_flag(invocation, group, field, flag, value, error))
            return false;
    }
    return true;
}

typedef struct {
    const Invocation *invocation;
    const SimaiOptions *options;
    Notes *notes;
    WorkloadFile *file;
    SimaiEstimate *estimate;
    char *csv_path;
    char *chart_path; /* NULL without -v */
} Run;

static void clear(void *state)
{
    Run *run = state;
    g_clear_pointer(&run->estimate, simai_estimate_free);
    g_clear_pointer(&run->file, workload_file_free);
    g_free(run->csv_path);
    g_free(run->chart_path);
}

static bool write_files(Run *run, Progress *progress, GError **error)
{
    const SimaiOptions *options = run->options;
    g_autofree char *prefix = options->prefix
                                  ? g_strdup(options->prefix)
                                  : simai_default_prefix(options->workload, &run->estimate->setup);
    g_autofree char *start =
        g_build_filename("./results", options->folder ? options->folder : "", prefix, NULL);
    const char *run_name = strrchr(start, '/') + 1;

    run->csv_path = g_strconcat(start, "EndToEnd.csv", NULL);
    run->chart_path = options->wants_chart ? g_strconcat(start, "chart.html", NULL) : NULL;
    if (!outputs_check_path(run->invocation, run->csv_path, FILE_SIMAI_TABLE, error) ||
        (run->chart_path &&
         !outputs_check_path(run->invocation, run->chart_path, FILE_SIMAI_CHART, error)))
        return false;
    g_autoptr(OutputFile) csv = output_file_open(run->csv_path, error);
    if (!csv || !simai_csv_write(output_file_stream(csv), run->estimate, run_name, progress, error))
        return false;
    g_autoptr(OutputFile) chart = NULL;
    if (run->chart_path) {
        if (!(chart = output_file_open(run->chart_path, error)))
            return false;
        simai_chart_write(output_file_stream(chart), run->estimate, run_name,
                          (SimaiLanguage)options->language, run->notes);
    }
    return progress_check(progress, error) &&
           output_files_commit((OutputFile *const[]){csv, chart}, chart ? 2 : 1, error);
}

static bool estimate(Run *run, Progress *progress, GError **error)
{
    SimaiSetup setup;
    if (!simai_setup_cluster(run->options, run->notes, &setup, error))
        return false;
    run->file = workload_file_load(run->options->workload, progress, run->notes, error);
    if (!run->file || !simai_setup_layout(run->file, run->notes, &setup, error))
        return false;
    run->estimate = simai_estimate_new(run->file, &setup, progress, run->notes, error);
    return run->estimate && write_files(run, progress, error);
}

static void write_table(FILE *out, const Run *run)
{
    simai_report_write_table(out, run->estimate);
    fputc('\n', out);
    text_write_line(out, "Wrote %s", run->csv_path);
    if (run->chart_path)
        text_write_line(out, "Wrote %s", run->chart_path);
}

static void write_json(FILE *out, const Invocation *invocation, const Run *run)
{
    g_autoptr(json_object) document = json_new_document();
    simai_report_add_json(document, run->estimate);
    json_add_notes(document, invocation->notes);
    simai_report_add_settings(invocation_add_settings(invocation, document), &run->estimate->setup);
    json_write(out, document);
}

static void note_idle_flags(const Invocation *invocation, const SimaiOptions *options)
{
    Lacks lacks = {0};
    lacks_set(&lacks, LACK_SIMAI_LINKS, options->busbw_path);
    lacks_set(&lacks, LACK_SIMAI_GPU, options->nvlink_GiBps > 0);
    lacks_set(&lacks, LACK_SIMAI_NIC, options->nic_GiBps > 0);
    lacks_set(&lacks, LACK_CHART, !options->wants_chart);
    idle_flags_note(invocation, lacks);
}

static bool work(Invocation *invocation, Progress *progress, GError **error)
{
    const Options *options = invocation->options;
    if (!options->simai.workload)
        return fail(error, ERROR_USAGE,
                    "no workload file is given; expected -w FILE (--help has examples)");
    note_idle_flags(invocation, &options->simai);
    Run *run = invocation->state;
    *run = (Run){invocation, &options->simai, invocation->notes};
    return estimate(run, progress, error);
}

static void write_result(FILE *out, const Invocation *invocation, Format format,
                         G_GNUC_UNUSED Style style)
{
    const Run *run = invocation->state;
    if (format == FORMAT_TABLE)
        write_table(out, run);
    else if (format == FORMAT_CSV)
        simai_report_write_csv(out, run->estimate);
    else
        write_json(out, invocation, run);
}

const Command simai_command = {
    .name = "simai",
    .summary = "stand in for SimAI_analytical: its flags, its files and its numbers",
    .arguments = "",
    .groups = groups,
    .options_size = sizeof(Options),
    .examples = "stepsim simai -w workloads/example.txt -g_p_s 8 -nv 360 -n_p_s 8 -r example-\n"
                "stepsim simai -w workloads/moe.txt -g 1024 -g_p_s 8 -busbw busbw.yaml -dp_o 0.5\n"
                "stepsim simai -w workloads/dense.txt -g_type A100 -nic_t cx6 -v",
    .state_size = sizeof(Run),
    .clear = clear,
    .work = work,
    .write = write_result,
    .parse = parse,
    .write_help = write_help,
};
