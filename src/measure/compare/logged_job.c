#include "measure/compare/logged_job.h"

#include <math.h>

#include "model/shape_file.h"

/* A rate and a step time that differ by more than this are of different batches. */
#define RATE_TOLERANCE 0.2

/* A flag also overrides what would contradict it. */
static bool is_overridden(const char *key, GHashTable *typed)
{
    static const char *const rivals[][2] = {
        {"no-sequence-parallel", "sequence-parallel"},
        {"layer-split", "pp"},
        {"layer-split", "vpp"},
        {"layer-split", "model"},
        {"layer-split", "num-layers-per-virtual-pipeline-stage"},
        {"vpp", "layer-split"},
        {"vpp", "num-layers-per-virtual-pipeline-stage"},
        {"gpus-per-node", "nodes"},
        {"etp", "tp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        if (g_str_equal(key, rivals[i][0]) && g_hash_table_contains(typed, rivals[i][1]))
            return true;
    return g_hash_table_contains(typed, key);
}

bool logged_job_apply(const StepLog *log, GHashTable *typed, Job *job, GError **error)
{
    for (guint i = 0; i < log->job->entries->len; i++) {
        const IniEntry *entry = &g_array_index(log->job->entries, IniEntry, i);
        if (job_options_find(entry->key) && !is_overridden(entry->key, typed) &&
            !job_options_set(job->options, entry->key, entry->value, entry->key,
                             ini_place(log->job, entry), error))
            return false;
    }
    AllocationOptions *allocation = &job->options->allocation;
    const Cluster *cluster = &job->allocation.cluster;
    if (allocation->gpus_per_node > cluster->gpus_per_node)
        return fail_at(error, ((Place){log->job->source, 1}),
                       "the job has %u ranks a node, but %s has %u GPUs; expected the cluster that "
                       "it ran on, or --gpus-per-node",
                       allocation->gpus_per_node, cluster->name, cluster->gpus_per_node);
    if (allocation_place(allocation, &job->allocation, error))
        return true;
    error_locate(error, (Place){log->job->source, 1});
    return false;
}

static bool has_shape(const StepLog *log)
{
    return ini_find(log->job, "layers") && ini_find(log->job, "hidden") &&
           ini_find(log->job, "heads");
}

GPtrArray *logged_job_missing(const StepLog *log, const JobOptions *options, uint32_t vocab)
{
    const Recipe *recipe = &options->recipe;
    const struct {
        const char *flag;
        bool is_missing;
    } flags[] = {
        {"model", !recipe->model && !has_shape(log)},
        {"vocab", !recipe->model && has_shape(log) && !vocab && !ini_find(log->job, "vocab")},
        {"gpus", options->allocation.gpus == 0 && options->allocation.nodes == 0},
        {"global-batch", recipe->global_batch == 0},
        {"seq", recipe->seq == 0},
    };
    GPtrArray *missing = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].is_missing)
            g_ptr_array_add(missing, g_strdup(flags[i].flag));
    return missing;
}

static bool read_shape(const StepLog *log, ModelShape *shape, GError **error)
{
    *shape = (ModelShape){.name = "the log's model"};
    for (const Field *field = shape_fields; field->name; field++) {
        const IniEntry *entry = ini_find(log->job, field->name);
        if (entry && !field_parse(field, shape, entry->value, field->name,
                                  ini_place(log->job, entry), error))
            return false;
    }
    return true;
}

static double tokens_per_gpu(const Job *job)
{
    return job_step_tokens(job) / job->training.layout.gpus;
}

static void check_rate(const StepLog *log, const Job *job)
{
    if (log->steps_us->len == 0 || log->tokens_per_s->len == 0)
        return;
    double ratio = spread_of(log->tokens_per_s).median * spread_of(log->steps_us).median /
                   US_PER_S / tokens_per_gpu(job);
    if (fabs(ratio - 1) > RATE_TOLERANCE)
        notes_add(job->notes,
                  "%s: its tokens a second imply a global batch of %.1f, not %u; check "
                  "--global-batch, --seq and --gpus",
                  log->job->source, ratio * job->training.recipe.global_batch,
                  job->training.recipe.global_batch);
}

bool logged_job_plan(const StepLog *log, uint32_t vocab, Job *job, GError **error)
{
    ModelShape *shape = &job->training.shape;
    const char *model = job->options->recipe.model;
    if (model ? !shape_load(model, job->notes, shape, error) : !read_shape(log, shape, error))
        return false;
    shape->vocab = vocab ? vocab : shape->vocab;
    if (!shape_settle(shape, error) || !job_plan_model(job, error)) {
        error_locate(error, (Place){log->job->source, 1});
        return false;
    }
    check_rate(log, job);
    return true;
}

Spread logged_job_steps(const StepLog *log, const Job *job)
{
    return step_log_spread(log, job && job_is_model(job) ? tokens_per_gpu(job) : 0);
}
