/* Tables of runs, and logs of several jobs, as runs. */
#include "base/names.h"
#include "cluster/fitted_constants.h"
#include "command/measured.h"
#include "measure/compare/logged_job.h"

static bool add_tables(const Measured *measured, GPtrArray *runs, GError **error)
{
    const Invocation *invocation = measured->invocation;
    const GPtrArray *tables = measured->measurements->tables;
    const JobSpec *spec = &((const JobOptions *)invocation->options)->job;
    const AllocationOptions *allocation = &spec->allocation;
    if (allocation->gpus || allocation->nodes || allocation->gpus_per_node)
        return fail(
            error, ERROR_USAGE,
            "a table's rows give their own GPUs; expected no --gpus, --nodes or --gpus-per-node");
    if (measured_job_flag(measured))
        return fail(error, ERROR_USAGE, "a table's rows give their own jobs; expected no --%s",
                    measured_job_flag(measured));
    g_autoptr(Ini) overrides = allocation_overrides(allocation, error);
    g_autoptr(Ini) fitted = fitted_read();
    const RunContext context = {allocation->cluster,
                                g_hash_table_contains(invocation->given, "cluster"), overrides,
                                fitted, &spec->comm};
    for (guint i = 0; overrides && i < tables->len; i++)
        if (!runs_add_table(runs, tables->pdata[i], &context, invocation->notes, error))
            return false;
    return overrides != NULL;
}

/* Sets `lack` where flags are missing. */
static bool add_log(const Measured *measured, const StepLog *log, const Cluster *cluster,
                    GPtrArray *runs, GError **lack, GError **error)
{
    g_autoptr(Run) run = run_new();
    g_autoptr(GPtrArray) missing = measured_describe_run(measured, log, cluster, run, error);
    if (!missing)
        return false;
    if (missing->len > 0) {
        g_autofree char *flags = names_enumerate(missing, "--");
        error_set_at(lack, run->place, "the log does not show all of its job; expected %s", flags);
        return true;
    }
    if (!logged_job_plan(log, measured_completion(measured, log), measured->invocation->notes, run,
                         error))
        return false;
    run->id = log->run > 0 ? g_strdup_printf("%s, run %u", log->job->values->source, log->run)
                           : g_strdup(log->job->values->source);
    run->suite = "";
    run->measured_s = logged_job_steps(log, &run->plan).median / US_PER_S;
    run->measured_memory_bytes = log->memory_bytes;
    run->is_memory_allocated = log->is_memory_allocated;
    g_ptr_array_add(runs, g_steal_pointer(&run));
    return true;
}

GPtrArray *measured_runs(const Measured *measured, const Cluster *cluster, bool needs_one,
                         GError **error)
{
    const Measurements *measurements = measured->measurements;
    g_autoptr(GPtrArray) runs = run_list_new();
    if (measurements->tables->len > 0 && !add_tables(measured, runs, error))
        return NULL;
    for (guint i = 0; i < measurements->steps->len; i++) {
        const StepLog *log = measurements->steps->pdata[i];
        g_autoptr(GError) lack = NULL;
        if (step_log_is_timed(log) && !add_log(measured, log, cluster, runs, &lack, error))
            return NULL;
        if (lack && needs_one && runs->len == 0 && i + 1 == measurements->steps->len) {
            g_propagate_error(error, g_steal_pointer(&lack));
            return NULL;
        }
        if (lack)
            notes_add(measured->invocation->notes, "the steps are left out: %s", lack->message);
    }
    return g_steal_pointer(&runs);
}
