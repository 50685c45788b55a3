#include "job/job.h"

#include "job/fault_notes.h"
#include "job/file_plan.h"

void job_clear(Job *job)
{
    g_clear_pointer(&job->result, result_free);
    g_clear_pointer(&job->workload, workload_free);
    g_clear_pointer(&job->folding, folding_free);
    g_clear_pointer(&job->file, workload_file_free);
}

bool job_prepare(Job *job, GError **error)
{
    return allocation_resolve(&job->options->allocation, job->notes, &job->allocation, error) &&
           comm_init(&job->comm, &job->options->comm, &job->allocation.cluster, error);
}

static bool simulate(Job *job, GError **error)
{
    job->result = step_simulate(job->workload, &job->comm, &job->options->step, job->progress,
                                job->notes, error);
    if (!job->result)
        return false;
    const Layout *layout = &job->workload->layout;
    AllocationOptions *allocation = &job->options->allocation;
    allocation->gpus = layout->gpus;
    allocation->gpus_per_node = layout->ranks_per_node;
    allocation->nodes = (layout->gpus + layout->ranks_per_node - 1) / layout->ranks_per_node;
    return true;
}

static bool run_folded(Job *job, GError **error)
{
    FilePlan plan;
    if (!file_plan_settle(job->file, job->folding, &job->allocation, job->options, job->notes,
                          &plan, error))
        return false;
    job->workload = workload_from_file(job->file, job->folding, &plan, error);
    if (!job->workload || !simulate(job, error))
        return false;
    fault_notes_add(job, &plan);
    return true;
}

bool job_run_file(Job *job, TextReader *reader, GError **error)
{
    job->file = workload_file_read(reader, job->notes, error);
    if (!job->file)
        return false;
    job->folding = folding_new(job->file, file_is_forward_only(job->file), job->notes, error);
    if (!job->folding)
        return false;
    if (run_folded(job, error))
        return true;
    error_locate(error, workload_file_header_place(job->file));
    return false;
}
