#include "launch/launched_job.h"

#include "base/names.h"

/* A script that is written for other nodes still tells how many GPUs it takes. */
static void fit_to_nodes(Completion job, const Cluster *cluster, Notes *notes, JobSpec *spec)
{
    AllocationOptions *allocation = &spec->allocation;
    if (allocation->gpus_per_node <= cluster->gpus_per_node ||
        g_hash_table_contains(job.typed, "gpus-per-node"))
        return;
    notes_add(notes, "%s starts %u ranks a node, but %s has %u GPUs a node, so it takes more nodes",
              job.stated->values->source, allocation->gpus_per_node, cluster->name,
              cluster->gpus_per_node);
    if (allocation->gpus == 0)
        allocation->gpus =
            (uint32_t)MIN((uint64_t)allocation->nodes * allocation->gpus_per_node, LIMIT_GPUS);
    allocation->gpus_per_node = allocation->nodes = 0;
}

bool launched_job_complete(Completion job, Notes *notes, JobSpec *spec, GError **error)
{
    g_autofree Allocation *typed = g_new(Allocation, 1);
    if (!allocation_resolve(&spec->allocation, NULL, typed, error) ||
        !completion_apply(job, &typed->cluster, spec, error))
        return false;
    fit_to_nodes(job, &typed->cluster, notes, spec);
    g_autoptr(GPtrArray) missing = completion_missing(job, spec);
    g_autofree char *flags = names_enumerate(missing, "--");
    return missing->len == 0 ||
           fail_at(error, ((Place){job.stated->values->source, 1}),
                   "the launch does not tell all of its job; expected %s%s", flags,
                   g_ptr_array_find_with_equal_func(missing, "zero", g_str_equal, NULL)
                       ? ", or the file that sets its sharding as another --launch"
                       : "");
}

JobSource *launched_job_source(Completion job, JobSpec *spec, Notes *notes, GError **error)
{
    JobSource *source = completion_source(job, spec, notes, error);
    if (source)
        source->place = (Place){g_intern_string(job.stated->values->source), 1};
    return source;
}
