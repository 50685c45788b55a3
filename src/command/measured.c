#include "command/measured.h"

#include "base/bounds.h"
#include "base/names.h"
#include "cluster/named_gpu.h"
#include "measure/compare/doubts.h"
#include "measure/compare/logged_job.h"
#include "measure/load.h"
#include "measure/readers/nccl_tests_line.h"

#define AT(member) offsetof(LogOptions, member)

const Field log_fields[] = {
    {"collective", FIELD_TEXT, AT(collective),
     .help = "the collective, where a log does not name it", .value_name = "NAME"},
    {"ranks", FIELD_COUNT, AT(ranks), 2, LIMIT_GPUS,
     .help = "the group's size, where a log does not show it"},
    {"datatype", FIELD_TEXT, AT(datatype), .help = "of the elements, where a dump does not name it",
     .value_name = "TYPE"},
    {"include-last-step", FIELD_SWITCH, AT(include_last_step),
     .help = "count a trace's last step too, whose kernels may be cut off"},
    HANG_AFTER_FIELD(AT(hang_after_s)),
    {0},
};

void measured_clear(Measured *measured)
{
    g_clear_pointer(&measured->measurements, measurements_free);
    platform_clear(&measured->platform);
    launch_clear(&measured->launch);
}

static bool make_hints(const LogOptions *options, const Allocation *allocation, MeasureHints *hints,
                       GError **error)
{
    *hints = (MeasureHints){
        .ranks = options->ranks ? options->ranks : allocation->gpus,
        .nodes = allocation->nodes,
        .ranks_per_node = allocation->ranks_per_node,
        .are_ranks_gpus = options->ranks == 0,
        .hang_after_s = options->hang_after_s,
        .includes_last_step = options->include_last_step,
    };
    DataType type = TYPE_BF16;
    if (options->datatype && !data_type_parse(options->datatype, &type, error))
        return false;
    hints->element_bytes = options->datatype ? data_type_bytes[type] : 0;
    if (!options->collective)
        return true;
    g_autofree char *program = test_program_named(options->collective, true);
    hints->kind = collective_from_name(program ? program : options->collective);
    g_autofree char *hint = names_hint(collective_names + 1, options->collective);
    return hints->kind != COLLECTIVE_NONE ||
           fail(error, ERROR_USAGE, "--collective: unknown value '%s'; %s", options->collective,
                hint);
}

static bool load_platform(Measured *measured, GError **error)
{
    const JobOptions *options = measured->invocation->options;
    if (!platform_load(&options->job, measured->invocation->notes, &measured->platform, error))
        return false;
    /* --free is about a step; a measured collective keeps its price. */
    measured->platform.comm.free_traffic = 0;
    return true;
}

static bool add_launch(Measured *measured, GError **error)
{
    const JobOptions *options = measured->invocation->options;
    Notes *notes = measured->invocation->notes;
    const GPtrArray *logs = measured->measurements->steps;
    if (!launch_is_given(&options->launch))
        return true;
    if (!launch_load(NULL, options->launch.paths, notes, &measured->launch, error))
        return false;
    for (guint i = 0; i < logs->len; i++)
        stated_job_fill(((StepLog *)logs->pdata[i])->job, measured->launch.job, notes);
    return true;
}

/* For a training log alone: a benchmark's or a trace's cluster is what is being asked about. */
static bool use_named_gpu(Measured *measured, GError **error)
{
    const Invocation *invocation = measured->invocation;
    const Measurements *measurements = measured->measurements;
    AllocationOptions *allocation = &((JobOptions *)invocation->options)->job.allocation;
    if (!measurements->gpu || measurements->subject != SUBJECT_STEP ||
        g_hash_table_contains(invocation->given, "cluster"))
        return true;
    NamedGpu named = named_gpu_find(measurements->gpu);
    if (!named.gpu)
        return true;
    g_autoptr(Ini) overrides = allocation_overrides(allocation, error);
    if (!overrides || ini_find(overrides, "gpu"))
        return overrides != NULL;
    g_free(allocation->cluster);
    allocation->cluster = g_strdup(named.cluster);
    if (named.is_foreign) {
        g_autofree char *assignment = g_strconcat("gpu=", named.gpu, NULL);
        field_parse(fields_find(allocation_fields, "set"), allocation, assignment, "--set",
                    PLACE_CALL, NULL);
    }
    notes_add(invocation->notes,
              "the log names the GPU %s, so the cluster is taken as %s%s%s; choose with --cluster",
              measurements->gpu, named.cluster, named.is_foreign ? " with " : "",
              named.is_foreign ? named.gpu : "");
    platform_clear(&measured->platform);
    return load_platform(measured, error);
}

bool measured_load(Measured *measured, Progress *progress, GError **error)
{
    const Invocation *invocation = measured->invocation;
    const JobOptions *options = invocation->options;
    MeasureHints hints;
    if (!load_platform(measured, error) ||
        !make_hints(&((const MeasuredOptions *)invocation->options)->log,
                    &measured->platform.allocation, &hints, error))
        return false;
    hints.has_algo = options->job.comm.algo != NULL;
    hints.has_proto = options->job.comm.proto != NULL;
    measured->measurements = measurements_load((const char *const *)invocation->arguments, &hints,
                                               progress, invocation->notes, error);
    if (!measured->measurements || !add_launch(measured, error) || !use_named_gpu(measured, error))
        return false;
    measurements_note_doubts(measured->measurements, &measured->platform.comm, invocation->notes);
    return true;
}

bool measured_adopt(Measured *measured, GError **error)
{
    return load_platform(measured, error) && add_launch(measured, error) &&
           use_named_gpu(measured, error);
}

void measured_note_unnamed_hardware(const Measured *measured)
{
    const Invocation *invocation = measured->invocation;
    if (!measured->measurements->gpu && !g_hash_table_contains(invocation->given, "cluster"))
        notes_add(
            invocation->notes,
            "the logs do not name their hardware, so it is taken as %s; choose with --cluster",
            measured->platform.allocation.cluster.name);
}

const char *measured_job_flag(const Measured *measured)
{
    const Field *const tables[] = {launch_fields,   recipe_fields, megatron_fields,
                                   parallel_fields, step_fields,   condition_fields,
                                   file_fields,     network_fields};
    const char *flag = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && !flag; i++)
        flag = invocation_first_given(measured->invocation, tables[i]);
    return flag;
}

Completion measured_completion(const Measured *measured, const StepLog *log)
{
    const JobOptions *options = measured->invocation->options;
    return (Completion){log->job, measured->invocation->given, options->launch.vocab};
}

GPtrArray *measured_describe_run(const Measured *measured, const StepLog *log,
                                 const Cluster *cluster, Run *run, GError **error)
{
    const Invocation *invocation = measured->invocation;
    const JobOptions *options = invocation->options;
    job_spec_copy(&options->job, &run->spec);
    platform_copy(&measured->platform, &run->platform);
    /* The run may outlive `measured`. */
    run->platform.own_wiring = wiring_ref(run->platform.comm.wiring);
    run->platform.allocation.cluster = *cluster;
    run->platform.comm.free_traffic = run->spec.conditions.free;
    run->place = (Place){log->job->values->source, 1};
    if (!logged_job_apply(measured_completion(measured, log), run, error) ||
        !megatron_flags_apply(&options->megatron, invocation, &run->spec.recipe, error))
        return NULL;
    return completion_missing(measured_completion(measured, log), &run->spec);
}

Lacks measured_lacks(const Measured *measured, const JobPlan *plan, const GPtrArray *runs)
{
    const Measurements *measurements = measured->measurements;
    Lacks lacks = plan ? lacks_of_plan(plan) : lacks_of_no_work();
    for (guint i = 0; runs && i < runs->len; i++)
        lacks = lacks_of_both(lacks, lacks_of_plan(&((const Run *)runs->pdata[i])->plan));
    if (measurements->series->len > 0 || lacks_has(lacks, LACK_STEP))
        lacks = lacks_of_both(
            lacks, lacks_of_collectives(&measured->platform.comm, COLLECTIVE_NONE, NULL));
    lacks_set(&lacks, LACK_MEASURED_COLLECTIVES, measurements->series->len == 0);
    lacks_set(&lacks, LACK_LOGGED_MODEL,
              lacks_has(lacks, LACK_MODEL) ||
                  (measurements->tables->len > 0 && measurements->steps->len == 0));
    lacks_set(&lacks, LACK_TRACES, measurements->traces->len == 0);
    return lacks;
}
