#include "measure/compare/logged_job.h"

#include <math.h>

#include "model/shape_file.h"
#include "model/split.h"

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

bool logged_job_apply(const StepLog *log, GHashTable *typed, Run *run, GError **error)
{
    for (guint i = 0; i < log->job->values->entries->len; i++) {
        const IniEntry *entry = &g_array_index(log->job->values->entries, IniEntry, i);
        if (job_spec_find(entry->key) && !is_overridden(entry->key, typed) &&
            !job_spec_set(&run->spec, entry->key, entry->value, entry->key,
                          ini_place(log->job->values, entry), error))
            return false;
    }
    const AllocationOptions *allocation = &run->spec.allocation;
    const Cluster *cluster = &run->platform.allocation.cluster;
    if (allocation->gpus_per_node > cluster->gpus_per_node)
        return fail_at(error, ((Place){log->job->values->source, 1}),
                       "the job has %u ranks a node, but %s has %u GPUs; expected the cluster that "
                       "it ran on, or --gpus-per-node",
                       allocation->gpus_per_node, cluster->name, cluster->gpus_per_node);
    if (allocation_place(allocation, &run->platform.allocation, error))
        return true;
    error_locate(error, (Place){log->job->values->source, 1});
    return false;
}

static bool has_shape(const StepLog *log)
{
    return ini_find(log->job->values, "layers") && ini_find(log->job->values, "hidden") &&
           ini_find(log->job->values, "heads");
}

GPtrArray *logged_job_missing(const StepLog *log, const JobSpec *spec, uint32_t vocab)
{
    const Recipe *recipe = &spec->recipe;
    const struct {
        const char *flag;
        bool is_missing;
    } flags[] = {
        {"model", !recipe->model && !has_shape(log)},
        {"vocab",
         !recipe->model && has_shape(log) && !vocab && !ini_find(log->job->values, "vocab")},
        {"gpus", spec->allocation.gpus == 0 && spec->allocation.nodes == 0},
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
    shape_init(shape, "the log's model");
    for (const Field *field = shape_fields(); field->name; field++) {
        const IniEntry *entry = ini_find(log->job->values, field->name);
        if (entry && !field_parse(field, shape, entry->value, field->name,
                                  ini_place(log->job->values, entry), error))
            return false;
    }
    return true;
}

static double tokens_per_gpu(const JobPlan *plan)
{
    return job_plan_step_tokens(plan) / plan->layout.gpus;
}

static void check_rate(const StepLog *log, const JobPlan *plan, Notes *notes)
{
    if (log->steps_us->len == 0 || log->tokens_per_s->len == 0)
        return;
    double ratio = spread_of(log->tokens_per_s).median * spread_of(log->steps_us).median /
                   US_PER_S / tokens_per_gpu(plan);
    if (fabs(ratio - 1) > RATE_TOLERANCE)
        notes_add(notes,
                  "%s: its tokens a second imply a global batch of %.1f, not %u; check "
                  "--global-batch, --seq and --gpus",
                  log->job->values->source, ratio * plan->training.recipe.global_batch,
                  plan->training.recipe.global_batch);
}

bool logged_job_plan(const StepLog *log, uint32_t vocab, Notes *notes, Run *run, GError **error)
{
    ModelShape shape;
    const char *model = run->spec.recipe.model;
    if (model ? !shape_load(model, notes, &shape, error) : !read_shape(log, &shape, error))
        return false;
    shape.vocab = vocab ? vocab : shape.vocab;
    if (shape_settle(&shape, error)) {
        split_assume_usual(&run->spec.recipe, &shape,
                           (uint64_t)run->spec.parallel.pp * MAX(run->spec.parallel.vpp, 1));
        run->source = job_source_of_model(&shape, &run->spec.recipe, (Place){0}, notes, error);
    }
    if (!run->source || !job_plan_settle(run_inputs(run), notes, &run->plan, error)) {
        error_locate(error, (Place){log->job->values->source, 1});
        return false;
    }
    check_rate(log, &run->plan, notes);
    return true;
}

Spread logged_job_steps(const StepLog *log, const JobPlan *plan)
{
    return step_log_spread(log, plan && job_plan_is_model(plan) ? tokens_per_gpu(plan) : 0);
}
