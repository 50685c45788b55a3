#include "cli/measured.h"

#include "base/bounds.h"
#include "base/names.h"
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
