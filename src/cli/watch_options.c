#include "cli/watch_options.h"

#include "base/bounds.h"
#include "watch/watch.h"

#define AT(member) offsetof(WatchOptions, member)

static const Field port_fields[] = {
    {"sysfs", FIELD_TEXT, AT(sysfs), .fallback = SYSFS_DEFAULT,
     .help = "the infiniband folder, or a root that holds class/infiniband", .value_name = "DIR"},
    {"device", FIELD_TEXT, AT(devices),
     .help = "only these devices or ports, as mlx5_0,mlx5_4:1 or 'rdmap*'", .value_name = "LIST"},
    {"interval", FIELD_REAL, AT(interval_s), WATCH_SHORTEST_INTERVAL_S, WATCH_LONGEST_INTERVAL_S,
     "1", "the time between readings", .value_name = "SECONDS"},
    {"count", FIELD_COUNT, AT(count), 1, UINT32_MAX, .help = "stop after this many intervals"},
    {"average", FIELD_COUNT, AT(average), 1, WATCH_LONGEST_AVERAGE, "1",
     "show each rate as the mean of this many intervals"},
    {"lag-share", FIELD_REAL, AT(lag_share), 0, 1, "80%",
     "mark a port that carries less than this share of what its siblings do"},
    {0},
};

static const Field collective_fields[] = {
    {"size", FIELD_BYTES, AT(size_bytes), 1, LIMIT_MESSAGE_BYTES, "1G",
     "the size of that collective, as in nccl-tests"},
    {0},
};

static const Field stage_fields[] = {
    {"stage", FIELD_COUNT, AT(stage), 0, LIMIT_STAGES - 1, "0",
     "the pipeline stage that this host is in"},
    {0},
};

static const Field expectation_fields[] = {
    {"collective", FIELD_TEXT, AT(collective),
     .help = "expect the traffic of this collective, called over and over on all the GPUs",
     .value_name = "NAME"},
    {0},
};

static const Field follow_fields[] = {
    {"follow", FIELD_TEXTS, AT(logs),
     .help = "a log or recorded calls as they grow, or a folder of them; repeatable",
     .value_name = "LOG"},
    {0},
};

static const Field group_fields[] = {
    {"ranks", FIELD_COUNT, AT(ranks), 2, LIMIT_GPUS,
     .help = "the group's size, where a log does not show it"},
    HANG_AFTER_FIELD(AT(hang_after_s)),
    {0},
};

static const Field record_fields[] = {
    {"record", FIELD_TEXT, AT(record),
     .help = "also write the rates as a trace, for Perfetto and `stepsim compare`",
     .value_name = "FILE"},
    {0},
};

const FlagGroup watch_flag_groups[] = {
    {"Ports", port_fields},
    {"Expected traffic (of a workload file, --model or --collective)", expectation_fields},
    {NULL, collective_fields},
    {NULL, stage_fields},
    {"Step time, and latency of collectives", follow_fields},
    {NULL, group_fields},
    {"Output (by default a screen on a terminal, and otherwise CSV)", format_fields, AT(format)},
    {NULL, record_fields},
    {"Cluster", allocation_fields, AT(own.job.allocation)},
    {NULL, comm_fields, AT(own.job.comm)},
    {"Network", network_fields, AT(own.job.network)},
    {"Model", launch_fields, AT(own.launch)},
    {NULL, recipe_fields, AT(own.job.recipe)},
    {NULL, megatron_fields, AT(own.megatron)},
    {"Layout (by default 1, or the file's header)", parallel_fields, AT(own.job.parallel)},
    {NULL, step_fields, AT(own.job.step)},
    {NULL, condition_fields, AT(own.job.conditions)},
    {"Workload files", file_fields, AT(own.job.file)},
    {0},
};

bool watch_options_check(const Invocation *invocation, GError **error)
{
    const WatchOptions *options = invocation->options;
    bool has_file = invocation->arguments[0] != NULL;
    bool has_model = options->own.job.recipe.model || launch_is_given(&options->own.launch);
    bool may_have_model = has_model || (options->logs && !has_file);
    bool has_job = has_file || may_have_model;
    bool has_cluster = has_job || options->collective || options->logs;
    if (has_file + has_model + (options->collective != NULL) > 1)
        return fail(error, ERROR_USAGE,
                    "a workload file, --model and --collective each say what traffic to expect; "
                    "expected one of them");
    if (has_file && options->own.job.parallel.cp > 1)
        return fail(error, ERROR_USAGE, "--cp has no effect here; it is for --model");
    const struct {
        const Field *fields;
        bool has_use;
        const char *use;
    } tables[] = {
        {launch_fields, has_job, "--launch or --follow"},
        {recipe_fields, may_have_model, "--model"},
        {megatron_fields, may_have_model, "--model"},
        {file_fields, has_file, "a workload file"},
        {parallel_fields, has_job, "a workload file or --model"},
        {step_fields, has_job, "a workload file or --model"},
        {condition_fields, has_job, "a workload file or --model"},
        {stage_fields, has_job, "a workload file or --model"},
        {collective_fields, options->collective, "--collective"},
        {group_fields, options->logs, "--follow"},
        {allocation_fields, has_cluster, "a workload file, --model, --collective or --follow"},
        {comm_fields, has_cluster, "a workload file, --model, --collective or --follow"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const char *flag = invocation_first_given(invocation, tables[i].fields);
        if (flag && !tables[i].has_use)
            return fail(error, ERROR_USAGE, "--%s has no effect here; it is for %s", flag,
                        tables[i].use);
    }
    return true;
}
