#include "command/file_kind.h"

#include "cluster/cluster_file.h"
#include "sweep/spec.h"
#include "workload/file.h"

static bool reads_as_workload(const char *path)
{
    g_autoptr(WorkloadFile) file = workload_file_load(path, NULL, NULL, NULL);
    return file != NULL;
}

static bool reads_as_cluster(const char *path)
{
    Cluster cluster;
    return cluster_load(path, NULL, NULL, &cluster, NULL);
}

static bool reads_as_sweep(const char *path)
{
    g_autoptr(SweepSpec) spec = sweep_spec_new();
    uint32_t top = 0;
    return sweep_spec_load(spec, path, &top, NULL) && spec->axes->len + spec->workloads->len > 0;
}

static const struct {
    const char *name;
    const char *start;                      /* a pattern for the start of what any release wrote */
    bool (*reads_as_one)(const char *path); /* for the kinds that people write too */
} kinds[FILE_KIND_COUNT] = {
    [FILE_WORKLOAD] = {"a workload file", "^\\w+ .* stepsim_format: ", reads_as_workload},
    [FILE_CLUSTER] = {"a cluster file", "^# A stepsim cluster", reads_as_cluster},
    [FILE_SWEEP] = {"a sweep file", "^# A stepsim sweep", reads_as_sweep},
    [FILE_TUNER_CONFIG] = {"a tuner's config",
                           "^# Written by stepsim for NCCL|^(#.*\n|\n)*[a-z]+,\\d+,\\d+,[a-z_]+,"},
    [FILE_RECORDING] = {"a recording of `stepsim watch`",
                        "^{\"displayTimeUnit\":\"ns\",\"traceEvents\":\\[\n"
                        "(\\]|{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\")"},
    [FILE_SUMMARY] = {"a result of stepsim", "^{\\s*\"format_version\":\\s*\\d+,"},
    [FILE_PAGE] = {"a report of stepsim", "^<!DOCTYPE html>(.*\n){4}.*default-src 'none'; script"},
    [FILE_TRACE] = {"a trace of stepsim", "^{\"traceEvents\":\\[\n.*\"name\":\"stage \\d"},
    [FILE_LAYERS] = {"stepsim's table of layers", "^stage,layer,name,"},
    [FILE_LAYOUTS] = {"stepsim's table of layouts", "^rank,step_us,"},
    [FILE_COMPARISON] = {"a comparison of stepsim",
                         "^(id,predicted_s,|measured_us,predicted_us,|collective,ranks,.*,"
                         "predicted_us,|call,rank,wait_us,|"
                         "rank,steps,compute_us,|layer,name,count,|port,tx_Gbps,|cause,time_us,)"},
    /* The drop-in command also replaces what SimAI itself wrote. */
    [FILE_SIMAI_TABLE] = {"a result of SimAI", "^(File name|layer_name),"},
    [FILE_SIMAI_CHART] = {"a web page", "(?i)^\\s*<(!DOCTYPE )?html"},
};

const char *file_kind_name(FileKind kind)
{
    return kinds[kind].name;
}

bool file_is_of_kind(const char *path, FileKind kind)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, NULL);
    const char *start = reader ? text_reader_peek(reader, NULL) : NULL;
    return start && (g_regex_match_simple(kinds[kind].start, start, G_REGEX_RAW, 0) ||
                     (kinds[kind].reads_as_one && kinds[kind].reads_as_one(path)));
}
