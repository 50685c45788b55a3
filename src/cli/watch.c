#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/supervise.h"
#include "cli/watch_forecast.h"
#include "cli/watch_loop.h"
#include "command/idle_flags.h"
#include "command/outputs.h"

static int64_t monotonic_ns(G_GNUC_UNUSED void *data)
{
    return g_get_monotonic_time() * (int64_t)NS_PER_US;
}

static bool check_ports(const Invocation *invocation, const Monitor *monitor, GError **error)
{
    const WatchOptions *options = invocation->options;
    Place place = {options->sysfs};
    if (monitor->ports->len > 0)
        return true;
    if (options->devices)
        return fail_at(error, place,
                       "no RDMA device matches --device %s; expected names in that folder, such "
                       "as mlx5_0, mlx5_0:1 or 'mlx5_*'",
                       options->devices);
    if (g_hash_table_contains(invocation->given, "sysfs") && access(options->sysfs, R_OK) != 0)
        return fail_at(error, place, "no RDMA device: %s; expected a folder like " SYSFS_DEFAULT,
                       g_strerror(errno));
    if (!options->logs)
        return fail_at(error, place,
                       "no RDMA device; expected DEVICE/ports/1 there, from a driver such as "
                       "mlx5_ib or efa. --sysfs DIR looks elsewhere, and --follow LOG needs no "
                       "device");
    return true;
}

static void note_idle_flags(const Invocation *invocation, const PlannedJob *job,
                            const Monitor *monitor)
{
    const WatchOptions *options = invocation->options;
    Lacks lacks = job->source ? lacks_of_plan(&job->plan) : lacks_of_no_work();
    if (options->collective || options->logs)
        lacks =
            lacks_of_both(lacks, lacks_of_collectives(&job->platform.comm, COLLECTIVE_NONE, NULL));
    /* The NICs are set beside the host's ports, whatever prices the traffic. */
    lacks_set(&lacks, LACK_LINKS, false);
    lacks_set(&lacks, LACK_PORTS, monitor->ports->len == 0);
    idle_flags_note(invocation, lacks);
}

static bool run_loop(Invocation *invocation, Watch *watch, const PlannedJob *job, GError **error)
{
    WatchOptions *options = invocation->options;
    if (!g_hash_table_contains(invocation->given, "format") && !isatty(STDOUT_FILENO))
        options->format.format = FORMAT_CSV;
    g_autoptr(json_object) preamble = json_object_new_object();
    const JobSpec settled =
        job->source ? job->plan.settings : platform_settings(&job->platform, &options->own.job);
    json_object *settings = invocation_add_job_settings(invocation, &settled, preamble);
    if (watch->expectation || watch->follower)
        json_add_cluster(settings, &job->platform.allocation.cluster);
    LoopOptions loop = {(Format)options->format.format, options->count, preamble};
    int stop_signal = 0;
    if (!watch_loop_run(watch, &loop, &stop_signal, error))
        return false;
    if (watch->follower)
        follower_add_last_notes(watch->follower, watch_has_steps(watch));
    if (watch_has_steps(watch) && watch->steps->count == 0)
        notes_add_all(watch->notes, watch->steps->job_notes);
    const char *waiting = job->source ? NULL : measured_job_flag(&(Measured){invocation});
    if (waiting && !watch_has_steps(watch))
        notes_add(watch->notes,
                  "--%s had no effect, since no training log came to complete the job", waiting);
    invocation->status = stop_signal ? STATUS_SIGNAL_BASE + stop_signal : 0;
    return true;
}

static bool prepare(Invocation *invocation, Progress *progress, GError **error)
{
    Forecast *forecast = invocation->state;
    forecast->invocation = invocation;
    return watch_options_check(invocation, error) && forecast_make(forecast, progress, error);
}

static bool execute(Invocation *invocation, GError **error)
{
    WatchOptions *options = invocation->options;
    Forecast *forecast = invocation->state;
    const PlannedJob *job = &forecast->job;
    Expectation *expectation = forecast->expectation;
    g_autoptr(Latencies) latencies = latencies_new(&job->platform.allocation, &job->platform.comm,
                                                   options->ranks, invocation->notes);
    g_autoptr(Follower) follower = options->logs ? follower_new(options->logs, latencies) : NULL;
    if (follower)
        follower->recorded->hang_after_s = options->hang_after_s;
    g_auto(GStrv) patterns = options->devices ? g_strsplit(options->devices, ",", -1) : NULL;
    g_autoptr(Monitor) monitor = monitor_new((MonitorOptions){
        options->sysfs, (const char *const *)patterns, options->lag_share, {monotonic_ns}});
    if (!check_ports(invocation, monitor, error))
        return false;
    /* Flags that wait for a log to complete the job are not idle. */
    if (job->source || !measured_job_flag(&(Measured){invocation}))
        note_idle_flags(invocation, job, monitor);
    if (expectation)
        expectation_check_host(expectation, monitor, invocation->notes);
    g_autoptr(Recording) recording = NULL;
    if (options->record && !(recording = recording_open(options->record, error)))
        return false;
    Watch watch = {
        monitor,           expectation,         follower,        recording, invocation->notes,
        g_get_host_name(), options->interval_s, options->average};
    g_auto(Steps) steps = {.predict = forecast_predict_step, .data = forecast};
    watch.steps = follower ? &steps : NULL;
    forecast->watch = &watch;
    return run_loop(invocation, &watch, job, error);
}

const Command watch_command = {
    .name = "watch",
    .summary =
        "show live RDMA traffic, step time and the latency of collectives, beside the prediction",
    .arguments = "[WORKLOAD]",
    .most_arguments = 1,
    .groups = watch_flag_groups,
    .options_size = sizeof(WatchOptions),
    .outputs = (const Output[]){{"record", FILE_RECORDING}, {0}},
    .examples = "stepsim watch\n"
                "stepsim watch --model llama3-70b --gpus 512 --tp 4 --pp 4 --global-batch 1024 "
                "--seq 8192 --stage 1\n"
                "stepsim watch --collective all_reduce --size 8G --cluster p5 --nodes 16\n"
                "stepsim watch --follow train.log --cluster dgx-h100\n"
                "stepsim watch --follow rccl.log --ranks 8 --cluster mi300x\n"
                "stepsim watch --interval 1 --count 10 --format csv --record traffic.json",
    .state_size = sizeof(Forecast),
    .clear = forecast_clear,
    .work = prepare,
    .print = execute,
};
