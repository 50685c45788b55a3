#include "job/spec.h"

#include "base/bounds.h"

#define AT(member) offsetof(ParallelOptions, member)

const Field parallel_fields[] = {
    {"tp", FIELD_COUNT, AT(tp), 1, LIMIT_GPUS, .help = "tensor-parallel size",
     .alias = "tensor-model-parallel-size"},
    {"pp", FIELD_COUNT, AT(pp), 1, LIMIT_STAGES, .help = "pipeline stages",
     .alias = "pipeline-model-parallel-size"},
    {"vpp", FIELD_COUNT, AT(vpp), 1, LIMIT_CHUNKS, .help = "chunks of layers on each stage",
     .alias = "num-virtual-stages-per-pipeline-rank"},
    {"cp", FIELD_COUNT, AT(cp), 1, LIMIT_GPUS, .help = "context-parallel size, for a model",
     .alias = "context-parallel-size"},
    {"ep", FIELD_COUNT, AT(ep), 1, LIMIT_GPUS, .help = "expert-parallel size",
     .alias = "expert-model-parallel-size"},
    {"etp", FIELD_COUNT, AT(etp), 1, LIMIT_GPUS,
     .help = "tensor-parallel size of the experts (default: TP where that fits, else 1)",
     .alias = "expert-tensor-parallel-size"},
    {0},
};

#undef AT
#define AT(member) offsetof(FileOptions, member)

static const char *const gather_sizes[] = {"whole", "shard", NULL};

const Field file_fields[] = {
    {"pp-bytes", FIELD_BYTES, AT(pp_bytes), 0, LIMIT_MESSAGE_BYTES,
     .help = "one message between stages (default: the file's pp_comm)"},
    {"all-gather-size", FIELD_CHOICE, AT(gather_size),
     .help = "what an all-gather's size counts (default: whole; shard in ASTRA-sim files)",
     .choices = gather_sizes},
    {"repair", FIELD_SWITCH, AT(repair), .help = "mend the known traffic faults of AICB's files"},
    {0},
};

const JobTable job_tables[] = {
    {allocation_fields, offsetof(JobSpec, allocation)},
    {comm_fields, offsetof(JobSpec, comm)},
    {parallel_fields, offsetof(JobSpec, parallel)},
    {step_fields, offsetof(JobSpec, step)},
    {file_fields, offsetof(JobSpec, file)},
    {recipe_fields, offsetof(JobSpec, recipe)},
    {condition_fields, offsetof(JobSpec, conditions)},
    {campaign_fields, offsetof(JobSpec, campaign)},
    {network_fields, offsetof(JobSpec, network)},
    {0},
};

void job_spec_init(JobSpec *spec)
{
    *spec = (JobSpec){0};
    for (const JobTable *table = job_tables; table->fields; table++)
        fields_init(table->fields, (char *)spec + table->offset);
}

void job_spec_clear(JobSpec *spec)
{
    for (const JobTable *table = job_tables; table->fields; table++)
        fields_clear(table->fields, (char *)spec + table->offset);
}

void job_spec_copy(const JobSpec *from, JobSpec *to)
{
    for (const JobTable *table = job_tables; table->fields; table++)
        fields_copy(table->fields, (const char *)from + table->offset, (char *)to + table->offset);
}

/* The table that has the option, or else the one that ends them. */
static const JobTable *table_of(const char *name)
{
    const JobTable *table = job_tables;
    while (table->fields && !fields_find(table->fields, name))
        table++;
    return table;
}

const Field *job_spec_find(const char *name)
{
    const JobTable *table = table_of(name);
    return table->fields ? fields_find(table->fields, name) : NULL;
}

bool job_spec_set(JobSpec *spec, const char *name, const char *text, const char *shown_as,
                  Place place, GError **error)
{
    return field_parse(job_spec_find(name), (char *)spec + table_of(name)->offset, text, shown_as,
                       place, error);
}

char *job_spec_format(const JobSpec *spec, const char *name)
{
    return field_format(job_spec_find(name), (const char *)spec + table_of(name)->offset);
}
