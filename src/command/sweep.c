#include <string.h>

#include "base/bounds.h"
#include "base/embedded.h"
#include "base/number.h"
#include "base/output_file.h"
#include "base/units.h"
#include "command/idle_flags.h"
#include "command/megatron_flags.h"
#include "command/outputs.h"
#include "command/sweep_folder.h"
#include "launch/documents.h"
#include "page/sweep_page.h"
#include "report/sweep_report.h"
#include "report/text_table.h"
#include "sweep/merge.h"
#include "sweep/search.h"

enum { DEFAULT_TOP = 10 };

typedef struct {
    JobSpec job; /* only its defaults; what is typed goes to the invocation's lists */
    MegatronFlags megatron;
    LaunchOptions launch;
    SearchOptions search;
    int rank_by;
    char *shard;
    bool merge;
    FormatOptions format;
    bool is_per_job;
    int emit;
    char *save;
    char *out;
} SweepOptions;

#define AT(member) offsetof(SweepOptions, member)

static const Field search_fields[] = {
    {"top", FIELD_COUNT, AT(search.top), 1, LIMIT_TOP, .help = "layouts to show (default: 10)"},
    {"exhaustive", FIELD_SWITCH, AT(search.is_exhaustive),
     .help = "simulate every feasible layout; the result is the same"},
    {"jobs", FIELD_COUNT, AT(search.threads), 1, 4096, .help = "threads (default: all cores)"},
    {"shard", FIELD_TEXT, AT(shard), .help = "take only share I, from 0, of N",
     .value_name = "I/N"},
    {"merge", FIELD_SWITCH, AT(merge), .help = "join the shards' JSON files, given as arguments"},
    {0},
};

static const Field output_fields[] = {
    {"per-job", FIELD_SWITCH, AT(is_per_job),
     .help = "give each job its own ranking in the table or the CSV, as the JSON does"},
    {"emit", FIELD_CHOICE, AT(emit),
     .help = "print only the best layout that this launcher takes, as its arguments",
     .choices = launcher_names},
    {"save", FIELD_TEXT, AT(save), .help = "also write this sweep as a file to run again",
     .value_name = "FILE.ini"},
    {"out", FIELD_TEXT, AT(out),
     .help = "also write report.html, layouts.csv, jobs.csv, fronts.csv and summary.json to this "
             "folder",
     .value_name = "DIR"},
    {0},
};

typedef struct {
    Invocation *invocation;
    SweepOptions *options;
    SweepSpec *spec;
    SweepOutcome *outcome;
    Launch launch;
} Sweep;

static bool parse_shard(const char *text, Shard *shard, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text ? text : "0/1", "/", 2);
    uint64_t index = 0;
    uint64_t count = 0;
    if (g_strv_length(halves) != 2 ||
        number_parse_whole(halves[0], LIMIT_SHARDS, &index) != NUMBER_OK ||
        number_parse_whole(halves[1], LIMIT_SHARDS, &count) != NUMBER_OK || index >= count)
        return fail(error, ERROR_USAGE,
                    "--shard: cannot use '%s'; expected I/N, with I from 0 to N - 1 and N up to %u",
                    text, LIMIT_SHARDS);
    *shard = (Shard){(uint32_t)index, (uint32_t)count};
    return true;
}

/* As in `run`, no value that was typed may contradict them. */
static bool check_megatron_switches(const Sweep *sweep, GError **error)
{
    const GPtrArray *axes = sweep->spec->axes;
    guint most_values = 0;
    for (guint i = 0; i < axes->len; i++)
        most_values = MAX(most_values, ((const Axis *)axes->pdata[i])->values->len);
    for (guint value = 0; value < most_values; value++) {
        g_auto(JobSpec) job = {0};
        job_spec_init(&job);
        for (guint i = 0; i < axes->len; i++) {
            const Axis *axis = axes->pdata[i];
            axis_apply(axis, MIN(value, axis->values->len - 1), &job);
        }
        if (!megatron_flags_apply(&sweep->options->megatron, sweep->invocation, &job.recipe, error))
            return false;
    }
    return true;
}

/* Megatron's switches each fix an axis that has no values of its own. */
static bool add_megatron_switches(const Sweep *sweep, GError **error)
{
    Recipe meant = {.precision = CHOICE_UNSET,
                    .gradients = CHOICE_UNSET,
                    .recompute = CHOICE_UNSET,
                    .attention = CHOICE_UNSET,
                    .cp_comm = CHOICE_UNSET};
    if (!megatron_flags_apply(&sweep->options->megatron, NULL, &meant, error))
        return false;
    const char *const names[] = {"precision", "gradients", "recompute",
                                 "attention", "cp-comm",   meant.zero ? "zero" : NULL,
                                 NULL};
    for (size_t i = 0; names[i]; i++) {
        const Field *field = fields_find(recipe_fields, names[i]);
        g_autofree char *value = field_format(field, &meant);
        if (value && !sweep_spec_find(sweep->spec, names[i]) &&
            !sweep_spec_add(sweep->spec, field, value, PLACE_CALL, error))
            return false;
    }
    return true;
}

static bool ends_in_ini(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && g_ascii_strcasecmp(ending, ".ini") == 0;
}

static bool is_sweep_file(const char *argument)
{
    return ends_in_ini(argument) ||
           (embedded_find_preset("sweeps", argument) && !g_file_test(argument, G_FILE_TEST_EXISTS));
}

/* A pipe stays a workload. */
static bool is_launch_file(const char *path)
{
    g_autoptr(TextReader) reader =
        byte_source_can_be_reread(path) ? text_reader_open(path, NULL, NULL) : NULL;
    const char *start = reader ? text_reader_peek(reader, NULL) : NULL;
    return start && launch_starts_text(start);
}

static bool load_launch(Sweep *sweep, GError **error)
{
    const LaunchOptions *files = &sweep->spec->launch;
    return !launch_is_given(files) ||
           launch_load(NULL, files->paths, sweep->invocation->notes, &sweep->launch, error);
}

static bool build_spec(Sweep *sweep, GError **error)
{
    const GArray *typed = sweep->invocation->typed;
    for (guint i = 0; i < typed->len; i++) {
        const TypedFlag *flag = &g_array_index(typed, TypedFlag, i);
        if (flag->is_listed &&
            !sweep_spec_add(sweep->spec, flag->field, flag->text, PLACE_CALL, error))
            return false;
    }
    const char *file = NULL;
    for (char **argument = sweep->invocation->arguments; *argument; argument++) {
        if (is_sweep_file(*argument) && file)
            return fail(error, ERROR_USAGE, "%s is a second sweep file; expected one", *argument);
        if (is_sweep_file(*argument))
            file = *argument;
        else
            g_ptr_array_add(is_launch_file(*argument) ? sweep->spec->launch.paths
                                                      : sweep->spec->workloads,
                            g_strdup(*argument));
    }
    const LaunchOptions *launch = &sweep->options->launch;
    for (guint i = 0; launch->paths && i < launch->paths->len; i++)
        g_ptr_array_add(sweep->spec->launch.paths, g_strdup(launch->paths->pdata[i]));
    sweep->spec->launch.vocab = launch->vocab;
    sweep->spec->rank_by = sweep->options->rank_by;
    sweep->spec->launcher = sweep->options->emit;
    uint32_t *top = &sweep->options->search.top;
    if (!check_megatron_switches(sweep, error) || !add_megatron_switches(sweep, error) ||
        (file && !sweep_spec_load(sweep->spec, file, top, error)))
        return false;
    *top = *top ? *top : DEFAULT_TOP;
    return load_launch(sweep, error) && sweep_spec_add_assumed(sweep->spec, &sweep->launch, error);
}

static bool check_flags(const Invocation *invocation, GError **error)
{
    const SweepOptions *options = invocation->options;
    if (options->emit != CHOICE_UNSET && g_hash_table_contains(invocation->given, "format"))
        return fail(error, ERROR_USAGE,
                    "--emit and --format exclude each other; the JSON has megatron_arguments too");
    if (options->emit != CHOICE_UNSET && options->is_per_job)
        return fail(error, ERROR_USAGE,
                    "--emit and --per-job exclude each other; the JSON's scenarios have the "
                    "arguments of each job's best");
    if (options->save && !ends_in_ini(options->save))
        return fail(error, ERROR_USAGE,
                    "--save: a sweep file is known by its ending; expected %s.ini", options->save);
    bool has_job = invocation_first_given(invocation, megatron_fields) ||
                   invocation_first_given(invocation, launch_fields);
    for (guint i = 0; i < invocation->typed->len; i++)
        has_job |= g_array_index(invocation->typed, TypedFlag, i).is_listed;
    if (options->merge &&
        (has_job || options->rank_by != CHOICE_UNSET || options->shard || options->save))
        return fail(
            error, ERROR_USAGE,
            "--merge takes the job from its files; expected only them, and --top, --format, "
            "--per-job, --out or --emit");
    return true;
}

static bool merge(Sweep *sweep, Progress *progress, GError **error)
{
    uint32_t top = sweep->options->search.top;
    sweep->outcome =
        sweep_merge(sweep->invocation->arguments, progress, sweep->invocation->notes, error);
    if (sweep->outcome && sweep->outcome->jobs->len == 0 && sweep->options->is_per_job)
        return fail(error, ERROR_INPUT,
                    "--per-job: the shards are from an older stepsim, which kept only the best "
                    "of each job; expected them to be run again");
    if (!sweep->outcome || top == 0)
        return sweep->outcome != NULL;
    if (top > sweep->outcome->top)
        return fail(error, ERROR_USAGE,
                    "the shards kept only their top %u; expected --top %u or less",
                    sweep->outcome->top, sweep->outcome->top);
    sweep->outcome->top = sweep->outcome->ranking->top_count = top;
    ranking_settle(sweep->outcome->ranking);
    return true;
}

/* What a stopped sweep has found is worth keeping, but not in the place of something whole. */
static bool keeps_earlier(const Sweep *sweep, const char *path, bool has_earlier)
{
    if (sweep->outcome->is_partial && has_earlier)
        notes_add(sweep->invocation->notes, "the sweep was stopped, so %s is left as it was", path);
    return sweep->outcome->is_partial && has_earlier;
}

static bool search(Sweep *sweep, Progress *progress, GError **error)
{
    SweepOptions *options = sweep->options;
    if (options->merge)
        return merge(sweep, progress, error);
    if (!parse_shard(options->shard, &options->search.shard, error) || !build_spec(sweep, error))
        return false;
    if (options->save && !sweep_spec_check_saving(sweep->spec, error))
        return false;
    g_autoptr(OutputFile) file = options->save ? output_file_open(options->save, error) : NULL;
    if (options->save && !file)
        return false;
    sweep->outcome = sweep_search(sweep->spec, &sweep->launch, &options->search, progress,
                                  sweep->invocation->notes, error);
    if (!sweep->outcome || !file)
        return sweep->outcome != NULL;
    if (keeps_earlier(sweep, options->save, g_file_test(options->save, G_FILE_TEST_EXISTS)))
        return true;
    fputs(sweep->outcome->definition, output_file_stream(file));
    return output_files_commit(&file, 1, error);
}

static bool check_winner(const Sweep *sweep, GError **error)
{
    const GPtrArray *top = sweep->outcome->ranking->top;
    g_autofree char *reason = top->len == 0 ? sweep_report_explain_none(sweep->outcome) : NULL;
    if (reason)
        return fail(error, ERROR_INPUT, "--emit: %s", reason);
    const Entry *best = top->pdata[0];
    const Launcher *launcher = launchers[sweep->options->emit];
    const WrittenJob *written = &best->written[sweep->options->emit];
    const char *lack = entry_is_model(best) ? "the shards are from an older stepsim"
                                            : "a workload file has no model; expected --model";
    if (!written->arguments)
        return fail(error, ERROR_INPUT, "--emit: the best layout has no %s arguments: %s",
                    launcher->title, written->objection ? written->objection : lack);
    notes_add(sweep->invocation->notes, "launch on %u GPUs%s%s; %s", best->gpus,
              written->environment ? " with " : "",
              written->environment ? written->environment : "", launcher->advice);
    return true;
}

static void write_winner(FILE *out, const Sweep *sweep)
{
    const Entry *best = sweep->outcome->ranking->top->pdata[0];
    g_auto(GStrv) lines = g_strsplit(best->written[sweep->options->emit].arguments, "\n", -1);
    for (char **line = lines; *line; line++)
        text_write_line(out, "%s", *line);
}

static void note_idle_flags(const Sweep *sweep)
{
    const SweepOptions *options = sweep->options;
    Lacks lacks = sweep->outcome->lacks;
    lacks_set(&lacks, LACK_SEARCH, options->merge);
    lacks_set(&lacks, LACK_RANKING,
              options->emit != CHOICE_UNSET && !options->out && !options->save);
    idle_flags_note(sweep->invocation, lacks);
    g_autoptr(Ini) axes = ini_new(NULL);
    for (guint i = 0; i < sweep->spec->axes->len; i++) {
        const Axis *axis = sweep->spec->axes->pdata[i];
        g_autoptr(GString) values = g_string_new(NULL);
        for (guint j = 0; j < axis->values->len; j++)
            g_string_append_printf(values, "%s%s", j > 0 ? "," : "",
                                   (const char *)axis->values->pdata[j]);
        ini_set(axes, axis->name, values->str, 0);
    }
    idle_flags_note_settings(axes, lacks, sweep->invocation->notes);
}

/* These follow from the outcome, so they stay out of a shard's own notes. */
static void add_closing_notes(const Sweep *sweep)
{
    enum { TIGHT_PARTS = 10 };
    const SweepOutcome *outcome = sweep->outcome;
    Notes *notes = sweep->invocation->notes;
    const Entry *best = outcome->ranking->top->len > 0 ? outcome->ranking->top->pdata[0] : NULL;
    g_autofree char *reason = best ? NULL : sweep_report_explain_none(outcome);
    if (outcome->is_partial)
        notes_add(notes, "the sweep was stopped, so the result is partial");
    if (outcome->shard.count > 1)
        return;
    if (outcome->jobs->len == 0 && sweep->options->out)
        notes_add(notes,
                  "the shards are from an older stepsim, so jobs.csv and fronts.csv are empty");
    if (reason && sweep->options->format.format != FORMAT_TABLE)
        notes_add(notes, "%s", reason);
    if (best && entry_is_model(best) &&
        best->spare_memory_bytes < best->peak_memory_bytes / TIGHT_PARTS)
        notes_add(notes,
                  "the best layout has only %.1f GiB to spare; a larger --set reserve_gib=GIB asks "
                  "for more",
                  (double)best->spare_memory_bytes / BYTES_PER_GIB);
}

static json_object *new_summary(const Sweep *sweep)
{
    json_object *summary = json_new_document();
    sweep_report_add_json(summary, sweep->outcome);
    json_add_notes(summary, sweep->invocation->notes);
    sweep_report_add_settings(summary, sweep->outcome);
    return summary;
}

static bool write_folder(const Sweep *sweep, Progress *progress, GError **error)
{
    const char *folder = sweep->options->out;
    if (keeps_earlier(sweep, folder, out_folder_has_any(folder, sweep_files)))
        return true;
    g_autoptr(json_object) summary = new_summary(sweep);
    return sweep_folder_write(folder, sweep->outcome, summary,
                              sweep->outcome->is_partial ? NULL : progress, error);
}

static bool work(Invocation *invocation, Progress *progress, GError **error)
{
    Sweep *sweep = invocation->state;
    *sweep = (Sweep){invocation, invocation->options, sweep_spec_new()};
    if (!check_flags(invocation, error) || !search(sweep, progress, error))
        return false;
    invocation->is_partial = sweep->outcome->is_partial;
    note_idle_flags(sweep);
    add_closing_notes(sweep);
    return (!sweep->options->out || write_folder(sweep, progress, error)) &&
           (sweep->options->emit == CHOICE_UNSET || check_winner(sweep, error));
}

static void write_result(FILE *out, const Invocation *invocation, Format format, Style style)
{
    const Sweep *sweep = invocation->state;
    bool is_per_job = sweep->options->is_per_job;
    if (format == FORMAT_TABLE && sweep->options->emit != CHOICE_UNSET) {
        write_winner(out, sweep);
    } else if (format == FORMAT_TABLE) {
        sweep_report_write_table(out, sweep->outcome, is_per_job, style);
    } else if (format == FORMAT_CSV) {
        sweep_report_write_csv(out, sweep->outcome, is_per_job ? SWEEP_JOB_RESULTS : SWEEP_RESULTS);
    } else {
        g_autoptr(json_object) summary = new_summary(sweep);
        sweep_report_write_json(out, summary, sweep->outcome);
    }
}

static bool write_page(FILE *out, const Invocation *invocation, G_GNUC_UNUSED GError **error)
{
    const Sweep *sweep = invocation->state;
    g_autoptr(json_object) summary = new_summary(sweep);
    sweep_page_write(out, sweep->outcome, summary);
    return true;
}

static void clear(void *state)
{
    Sweep *sweep = state;
    g_clear_pointer(&sweep->outcome, sweep_outcome_free);
    g_clear_pointer(&sweep->spec, sweep_spec_free);
    launch_clear(&sweep->launch);
}

static const FlagGroup groups[] = {
    {"Search", search_fields, 0},
    {NULL, rank_by_fields, AT(rank_by)},
    {"Cluster (each flag takes a list, as 256,512 or --set nic_gbps=400,800)", allocation_fields,
     AT(job.allocation), true},
    {NULL, comm_fields, AT(job.comm), true},
    {"Network (slow links add up; on a network of your own, --rank-order is searched unless given)",
     network_fields, AT(job.network), true},
    {"Launch files, whose own layout is set beside the best", launch_fields, AT(launch)},
    {"Model (lists too, but repeat --offload or --recompute-modules; --micro-batch, --zero, "
     "--shard-group, --loss-chunks, recompute and sequence parallelism are searched unless given)",
     recipe_fields, AT(job.recipe), true},
    {NULL, megatron_fields, AT(megatron)},
    {"Layout (searched unless given; one value fixes it, and a list limits it; repeat --overlap to "
     "vary it)",
     parallel_fields, AT(job.parallel), true},
    {NULL, step_fields, AT(job.step), true},
    {"Workload files", file_fields, AT(job.file), true},
    {"Conditions (a --free list is one value; slow ranks add up)", condition_fields,
     AT(job.conditions), true},
    {"The whole run", campaign_fields, AT(job.campaign), true},
    {"Output", format_fields, AT(format)},
    {NULL, output_fields, 0},
    {0},
};

const Command sweep_command = {
    .name = "sweep",
    .summary = "rank the layouts of a model or a launch file, or workload files",
    .arguments = "[SWEEP.ini] [FILE...]",
    .most_arguments = G_MAXUINT,
    .groups = groups,
    .options_size = sizeof(SweepOptions),
    .outputs = (const Output[]){{"save", FILE_SWEEP}, {"out", .files = sweep_files}, {0}},
    .examples =
        "stepsim sweep --model llama3-70b --gpus 512 --global-batch 1024 --seq 8192\n"
        "stepsim sweep --launch train.sh --gpus 512\n"
        "stepsim sweep --model config.json --gpus 64 --global-batch 128 --seq 4096 --emit "
        "megatron\n"
        "stepsim sweep workloads/example.txt --cluster dgx-h100,p5 --overlap none --overlap all\n"
        "stepsim sweep llama3-70b-scaling --shard 0/4 --format json > 0.json\n"
        "stepsim sweep --merge 0.json 1.json 2.json 3.json",
    .state_size = sizeof(Sweep),
    .clear = clear,
    .work = work,
    .write = write_result,
    .write_page = write_page,
};
