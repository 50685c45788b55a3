/* Tables of runs, and logs of several jobs, as runs. */
#include "base/names.h"
#include "cli/measured.h"
#include "cluster/fitted_constants.h"
#include "measure/compare/logged_job.h"

static bool add_tables(const Measured *measured, GPtrArray *runs, GError **error)
{
    const Invocation *invocation = measured->invocation;
    const GPtrArray *tables = measured->measurements->tables;
    const AllocationOptions *allocation = &measured->job.options->allocation;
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
                                fitted, &measured->comm_as_typed};
    for (guint i = 0; overrides && i < tables->len; i++)
        if (!runs_add_table(runs, tables->pdata[i], &context, invocation->notes, error))
            return false;
    return overrides != NULL;
}

static void copy_field(const Field *field, const void *from, void *to)
{
    const GPtrArray *texts =
        field->type == FIELD_TEXTS ? *(GPtrArray *const *)field_value(field, from) : NULL;
    for (guint i = 0; texts && i < texts->len; i++)
        field_parse(field, to, texts->pdata[i], field->name, PLACE_CALL, NULL);
    g_autofree char *text = field->type == FIELD_TEXTS ? NULL : field_format(field, from);
    if (text)
        field_parse(field, to, text, field->name, PLACE_CALL, NULL);
}

/* A run with the flags that were typed, and a prepared job. */
static Run *add_run(const Measured *measured, const Cluster *cluster, GPtrArray *runs)
{
    Run *run = run_list_add(runs);
    for (const JobTable *table = job_tables; table->fields; table++)
        for (const Field *field = table->fields; field->name; field++)
            if (g_hash_table_contains(measured->invocation->given, field->name))
                copy_field(field, (const char *)measured->job.options + table->offset,
                           (char *)&run->options + table->offset);
    run->job.allocation.cluster = *cluster;
    run->job.comm = measured->job.comm;
    run->job.comm.cluster = &run->job.allocation.cluster;
    return run;
}

/* Sets `lack` where flags are missing. */
static bool add_log(const Measured *measured, const StepLog *log, const Cluster *cluster,
                    GPtrArray *runs, GError **lack, GError **error)
{
    Run *run = add_run(measured, cluster, runs);
    run->place = (Place){log->job->source, 1};
    g_autoptr(GPtrArray) missing = measured_describe_job(measured, log, &run->job, error);
    if (!missing)
        return false;
    if (missing->len > 0) {
        g_autofree char *flags = names_enumerate(missing, "--");
        error_set_at(lack, run->place, "the log does not show all of its job; expected %s", flags);
        g_ptr_array_remove_index(runs, runs->len - 1);
        return true;
    }
    /* Runs are simulated side by side, so they may add notes only while they are planned. */
    run->job.notes = measured->invocation->notes;
    const MeasuredOptions *options = measured->invocation->options;
    bool is_planned = logged_job_plan(log, options->log.vocab, &run->job, error);
    run->job.notes = NULL;
    run->id = g_strdup(log->job->source);
    run->suite = "";
    run->measured_s = is_planned ? logged_job_steps(log, &run->job).median / US_PER_S : 0;
    run->measured_memory_bytes = log->memory_bytes;
    run->is_memory_allocated = log->is_memory_allocated;
    return is_planned;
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
