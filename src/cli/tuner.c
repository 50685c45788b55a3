#include "base/bounds.h"
#include "base/names.h"
#include "base/output_file.h"
#include "cli/commands.h"
#include "comm/perf_test.h"
#include "comm/shape_list.h"
#include "comm/world.h"
#include "command/idle_flags.h"
#include "command/outputs.h"
#include "report/tuner_report.h"

typedef struct {
    ShapeListOptions shapes;
    CommOptions comm;
    char *collectives;
    uint64_t min_bytes;
    uint64_t max_bytes;
    char *datatype;
    int redop; /* Redop */
    bool resolve;
    FormatOptions format;
    char *export_path;
} TunerOptions;

#define AT(member) offsetof(TunerOptions, member)

static const Field call_fields[] = {
    {"collective", FIELD_TEXT, AT(collectives), .fallback = "all",
     .help = "of all_reduce, all_gather, reduce_scatter, broadcast and reduce",
     .value_name = "LIST"},
    {"minbytes", FIELD_BYTES, AT(min_bytes), 0, LIMIT_MESSAGE_BYTES, "1", "the smallest size",
     .letter = 'b'},
    {"maxbytes", FIELD_BYTES, AT(max_bytes), 0, LIMIT_MESSAGE_BYTES, "32G", "the largest size",
     .letter = 'e'},
    {"datatype", FIELD_TEXT, AT(datatype), .fallback = "bfloat16",
     .help = "the type of the elements", .value_name = "TYPE", .letter = 'd'},
    {"op", FIELD_CHOICE, AT(redop), .fallback = "sum", .help = "the reduction",
     .choices = redop_names, .letter = 'o'},
    {0},
};

static const Field output_fields[] = {
    {"resolve", FIELD_SWITCH, AT(resolve), .help = "where a plugin defers, show what NCCL picks"},
    {"export", FIELD_TEXT, AT(export_path),
     .help = "also write a config for NCCL's example tuner plugin, with every size of all five "
             "collectives",
     .value_name = "FILE"},
    {0},
};

/* What to ask the tuner, and where the answers go. */
typedef struct {
    unsigned kinds; /* a bit for each CollectiveKind */
    Element element;
    RangesView view;
    uint64_t min_bytes;
    uint64_t max_bytes;
    GArray *rows; /* of TunerRow */
} Survey;

static unsigned tuned_kinds(void)
{
    unsigned kinds = 0;
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++)
        kinds |= (unsigned)collective_is_tuned(kind) << kind;
    return kinds;
}

static bool parse_kinds(const char *list, unsigned *kinds, GError **error)
{
    *kinds = names_match(list, "all") ? tuned_kinds() : 0;
    g_auto(GStrv) words = g_strsplit(*kinds ? "" : list, ",", -1);
    for (size_t i = 0; words[i]; i++) {
        CollectiveKind kind = COLLECTIVE_NONE;
        if (!perf_test_parse_collective(g_strstrip(words[i]), &kind, error))
            return false;
        if (!collective_is_tuned(kind))
            return fail(error, ERROR_USAGE,
                        "NCCL has no choice of algorithm for %s; expected all_reduce, all_gather, "
                        "reduce_scatter, broadcast or reduce",
                        collective_names[kind]);
        *kinds |= 1U << kind;
    }
    return true;
}

static bool read_survey(const TunerOptions *options, Survey *survey, GError **error)
{
    if (options->min_bytes > options->max_bytes)
        return fail(error, ERROR_USAGE,
                    "the sizes end before they start; expected -b to be at most -e");
    survey->element.redop = (Redop)options->redop;
    survey->view = options->resolve ? RANGES_RESOLVED : RANGES_ANSWERED;
    survey->min_bytes = options->min_bytes;
    survey->max_bytes = options->max_bytes;
    return parse_kinds(options->collectives, &survey->kinds, error) &&
           data_type_parse(options->datatype, &survey->element.type, error);
}

static bool survey_shape(const Survey *survey, const Comm *comm, GroupShape shape, GError **error)
{
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        if (!(survey->kinds & 1U << kind))
            continue;
        CommCall call = {{kind}, shape, survey->element};
        NcclTable table;
        comm_nccl_table(comm, &call, &table);
        if (table.entry_count == 0)
            return comm_fail_as_unserved(comm, &call, error);
        g_autoptr(GArray) ranges =
            tuner_ranges(&comm->tuner, &table, survey->view, survey->min_bytes, survey->max_bytes);
        for (guint i = 0; i < ranges->len; i++) {
            TunerRow row = {shape, kind, g_array_index(ranges, SizeRange, i)};
            g_array_append_val(survey->rows, row);
        }
    }
    return true;
}

/* Leaves the last shape's cluster in `allocation`. */
static bool survey_all(Invocation *invocation, const Survey *survey, Allocation *allocation,
                       GError **error)
{
    TunerOptions *options = invocation->options;
    g_autoptr(GArray) shapes = shape_list_expand(&options->shapes, error);
    Lacks lacks = lacks_of_no_work();
    for (guint i = 0; shapes && i < shapes->len; i++) {
        GroupShape shape;
        Comm comm;
        if (!allocation_resolve(&g_array_index(shapes, AllocationOptions, i), invocation->notes,
                                allocation, error) ||
            !world_shape(allocation, NULL, &shape, error) ||
            !comm_init(&comm, &options->comm, &allocation->cluster, error))
            return false;
        tuner_add_notes(&comm.tuner, invocation->notes);
        lacks = lacks_of_both(lacks, lacks_of_collectives(&comm, COLLECTIVE_ALL_REDUCE, &shape));
        if (shape.ranks < 2 && shapes->len == 1)
            return fail(error, ERROR_INPUT, "one rank runs no algorithm; expected at least 2 GPUs");
        if (shape.ranks < 2)
            notes_add(invocation->notes, "one rank runs no algorithm, so that shape is left out");
        else if (!survey_shape(survey, &comm, shape, error))
            return false;
    }
    idle_flags_note(invocation, lacks);
    return shapes != NULL;
}

/* The plugin gives one channel to a call with no rule, so no size or collective is left out. */
static bool export_config(Invocation *invocation, Element element, GError **error)
{
    const TunerOptions *options = invocation->options;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(TunerRow));
    const Survey survey = {tuned_kinds(), element, RANGES_RESOLVED, 0, LIMIT_MESSAGE_BYTES, rows};
    Allocation allocation;
    if (!survey_all(invocation, &survey, &allocation, error))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        SizeRange *range = &g_array_index(rows, TunerRow, i).range;
        if (range->max_bytes == survey.max_bytes)
            range->max_bytes = UINT64_MAX;
    }
    g_autoptr(OutputFile) file = output_file_open(options->export_path, error);
    if (!file)
        return false;
    tuner_report_write_config(output_file_stream(file), rows);
    notes_add(invocation->notes,
              "with %s loaded, a communicator of a shape that it does not list runs on one "
              "channel; list every shape of the job, or see the file's last lines",
              options->export_path);
    return output_files_commit(&file, 1, error);
}

static void note_deferrals(Notes *notes, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        if (g_array_index(rows, TunerRow, i).range.pair.algorithm == ALGORITHM_NONE) {
            notes_add(notes, "'defer' leaves the choice to NCCL; --resolve shows what it picks");
            return;
        }
    }
}

static void write_json(const Invocation *invocation, const GArray *rows, const Cluster *cluster)
{
    g_autoptr(json_object) document = json_new_document();
    tuner_report_add_json(document, rows);
    json_add_notes(document, invocation->notes);
    json_object *settings = invocation_add_settings(invocation, document);
    json_object_object_del(settings, "export");
    json_add_cluster(settings, cluster);
    json_write(stdout, document);
}

static bool execute(Invocation *invocation, GError **error)
{
    TunerOptions *options = invocation->options;
    options->comm.model = COMM_NCCL;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(TunerRow));
    Survey survey = {.rows = rows};
    Allocation allocation;
    if (!read_survey(options, &survey, error) ||
        !survey_all(invocation, &survey, &allocation, error) ||
        (options->export_path && !export_config(invocation, survey.element, error)))
        return false;
    note_deferrals(invocation->notes, rows);
    switch ((Format)options->format.format) {
    case FORMAT_TABLE:
        tuner_report_write_table(stdout, rows);
        break;
    case FORMAT_CSV:
        tuner_report_write_csv(stdout, rows);
        break;
    case FORMAT_JSON:
        write_json(invocation, rows, &allocation.cluster);
        break;
    }
    return true;
}

static const FlagGroup groups[] = {
    {"Cluster", shape_list_fields, AT(shapes)},
    {"Tuner", &comm_fields[COMM_FIRST_CHOICE_FIELD], AT(comm)},
    {"Calls", call_fields, 0},
    {"Output", format_fields, AT(format)},
    {NULL, output_fields, 0},
    {0},
};

const Command tuner_command = {
    .name = "tuner",
    .summary = "show NCCL's algorithm and protocol for each range of sizes",
    .arguments = "",
    .groups = groups,
    .options_size = sizeof(TunerOptions),
    .outputs = (const Output[]){{"export", FILE_TUNER_CONFIG}, {0}},
    .examples = "stepsim tuner --nodes 2,8,64 --gpus-per-node 1,8 --collective all_reduce\n"
                "stepsim tuner --cluster p5en --nodes 2048 --gpus 2048 --tuner aws-2024-12\n"
                "stepsim tuner --cluster p5 --nodes 16 --export nccl_tuner.conf",
    .print = execute,
};
