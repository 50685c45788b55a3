#include "cli/measured.h"

#include "base/bounds.h"
#include "base/names.h"
#include "cluster/fitted_constants.h"
#include "measure/nccl_tests_line.h"

const Field log_fields[] = {
    {"collective", FIELD_TEXT, offsetof(LogOptions, collective),
     .help = "the collective, where a log does not name it", .value_name = "NAME"},
    {"ranks", FIELD_COUNT, offsetof(LogOptions, ranks), 2, LIMIT_GPUS,
     .help = "the group's size, where a log does not show it"},
    {0},
};

Measurements *measured_load(const Invocation *invocation, const LogOptions *options,
                            const Allocation *allocation, Progress *progress, GError **error)
{
    MeasureHints hints = {
        .ranks = options->ranks ? options->ranks : allocation->gpus,
        .nodes = allocation->nodes,
        .ranks_per_node = allocation->ranks_per_node,
    };
    if (options->collective) {
        g_autofree char *program = test_program_named(options->collective, true);
        hints.kind = collective_from_name(program ? program : options->collective);
    }
    if (options->collective && hints.kind == COLLECTIVE_NONE) {
        g_autofree char *hint = names_hint(collective_names + 1, options->collective);
        g_set_error(error, STEPSIM_ERROR, ERROR_USAGE, "--collective: unknown value '%s'; %s",
                    options->collective, hint);
        return NULL;
    }
    Measurements *measurements = measurements_load((const char *const *)invocation->arguments,
                                                   &hints, progress, invocation->notes, error);
    if (measurements)
        measurements_note_doubts(measurements, &allocation->cluster, invocation->notes);
    return measurements;
}

GPtrArray *measured_runs(const Invocation *invocation, const Measurements *measurements,
                         const AllocationOptions *allocation, const CommOptions *comm,
                         GError **error)
{
    if (allocation->gpus || allocation->nodes || allocation->gpus_per_node) {
        g_set_error(
            error, STEPSIM_ERROR, ERROR_USAGE,
            "a table's rows give their own GPUs; expected no --gpus, --nodes or --gpus-per-node");
        return NULL;
    }
    g_autoptr(Ini) overrides = allocation_overrides(allocation, error);
    g_autoptr(Ini) fitted = fitted_read();
    const RunContext context = {allocation->cluster,
                                g_hash_table_contains(invocation->given, "cluster"), overrides,
                                fitted, comm};
    g_autoptr(GPtrArray) runs = run_list_new();
    for (guint i = 0; overrides && i < measurements->tables->len; i++)
        if (!runs_add_table(runs, measurements->tables->pdata[i], &context, invocation->notes,
                            error))
            return NULL;
    return overrides ? g_steal_pointer(&runs) : NULL;
}
