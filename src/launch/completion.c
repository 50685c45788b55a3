#include "launch/completion.h"

#include "launch/placement.h"
#include "model/shape_file.h"
#include "model/split.h"

#define CHUNK_LAYERS "num-layers-per-virtual-pipeline-stage"

static bool is_typed(Completion job, const char *flag)
{
    return g_hash_table_contains(job.typed, flag);
}

/* A flag that changes a value also overrides what went with the old one. */
static bool is_overridden(Completion job, const char *key)
{
    static const char *const rivals[][2] = {
        {"no-sequence-parallel", "sequence-parallel"},
        {"sequence-parallel", "no-sequence-parallel"},
        {"layer-split", "pp"},
        {"layer-split", "vpp"},
        {"layer-split", "model"},
        {"layer-split", CHUNK_LAYERS},
        {"vpp", "layer-split"},
        {"vpp", CHUNK_LAYERS},
        {CHUNK_LAYERS, "vpp"},
        {CHUNK_LAYERS, "layer-split"},
        {"schedule", "vpp"},
        {"gpus-per-node", "nodes"},
        {"gpus", "nodes"},
        {"nodes", "gpus"},
        {"etp", "tp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        const char *typed = g_hash_table_lookup(job.typed, rivals[i][1]);
        if (g_str_equal(key, rivals[i][0]) && typed &&
            g_strcmp0(typed, stated_job_text(job.stated, rivals[i][1])) != 0)
            return true;
    }
    return is_typed(job, key);
}

static Place place_of(Completion job, const char *key)
{
    const IniEntry *entry = ini_find(job.stated->values, key);
    return (Place){job.stated->values->source, entry ? MAX(entry->line, 1) : 1};
}

static bool set_count(Completion job, const char *flag, uint64_t count, const char *because_of,
                      JobSpec *spec, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    return job_spec_set(spec, flag, text, flag, place_of(job, because_of), error);
}

static bool settle_shard_group(Completion job, uint32_t gpus, uint32_t ranks_per_node,
                               JobSpec *spec, GError **error)
{
    const ParallelOptions *sizes = &spec->parallel;
    uint32_t ranks = gpus / MAX(sizes->tp, 1) / MAX(sizes->pp, 1);
    uint32_t replicas = stated_job_count(job.stated, STATED_REPLICAS, 1);
    if (spec->recipe.shard_group > 0 || ranks == 0)
        return true;
    if (ranks % replicas != 0)
        return fail_at(error, place_of(job, STATED_REPLICAS),
                       "%u replicas do not divide the %u ranks that could share the weights; "
                       "expected other --gpus, or --shard-group",
                       replicas, ranks);
    if (replicas > 1)
        spec->recipe.shard_group = ranks / replicas;
    else if (g_strcmp0(stated_job_text(job.stated, STATED_NODE_SHARDS), "yes") == 0)
        spec->recipe.shard_group = CLAMP(ranks_per_node / MAX(sizes->tp, 1), 1, ranks);
    return true;
}

/* With the count of micro-batches, either batch gives the other. */
static bool settle_accumulation(Completion job, uint64_t dp, JobSpec *spec, GError **error)
{
    uint64_t count = dp * stated_job_count(job.stated, STATED_MICRO_BATCHES, 0);
    const Recipe *recipe = &spec->recipe;
    bool has_size = is_typed(job, "micro-batch") || ini_find(job.stated->values, "micro-batch");
    if (count == 0 || has_size == (recipe->global_batch > 0))
        return true;
    if (has_size)
        return set_count(job, "global-batch", count * recipe->micro_batch, STATED_MICRO_BATCHES,
                         spec, error);
    if (recipe->global_batch % count != 0)
        return fail_at(error, place_of(job, STATED_MICRO_BATCHES),
                       "the batch of %u is no multiple of DP x accumulation, %" G_GUINT64_FORMAT
                       "; expected other --gpus, or --micro-batch",
                       recipe->global_batch, count);
    return set_count(job, "micro-batch", recipe->global_batch / count, STATED_MICRO_BATCHES, spec,
                     error);
}

/* What had to wait for the GPUs and the layout. */
static bool settle_waiting(Completion job, const Cluster *cluster, JobSpec *spec, GError **error)
{
    const AllocationOptions *allocation = &spec->allocation;
    const ParallelOptions *sizes = &spec->parallel;
    uint64_t replica_gpus = MIN((uint64_t)MAX(sizes->tp, 1) * MAX(sizes->cp, 1), UINT32_MAX);
    replica_gpus = MIN(replica_gpus * MAX(sizes->pp, 1), UINT32_MAX);
    uint64_t dp = stated_job_count(job.stated, STATED_DP, 0);
    if (dp > 0 && allocation->gpus == 0 && allocation->nodes == 0 &&
        !set_count(job, "gpus", dp * replica_gpus, STATED_DP, spec, error))
        return false;
    g_autofree Allocation *placed = g_new0(Allocation, 1);
    placed->cluster = *cluster;
    /* What is wrong with the nodes is said when the platform is made. */
    if (!allocation_place(allocation, placed, NULL) || placed->gpus == 0)
        return true;
    uint64_t rank_batch = stated_job_count(job.stated, STATED_RANK_BATCH, 0);
    if (rank_batch > 0 && spec->recipe.global_batch == 0 &&
        !set_count(job, "global-batch", rank_batch * MAX(placed->gpus / replica_gpus, 1),
                   STATED_RANK_BATCH, spec, error))
        return false;
    return settle_accumulation(job, MAX(placed->gpus / replica_gpus, 1), spec, error) &&
           settle_shard_group(job, placed->gpus, placed->ranks_per_node, spec, error);
}

bool completion_apply(Completion job, const Cluster *cluster, JobSpec *spec, GError **error)
{
    const Ini *values = job.stated->values;
    for (guint i = 0; i < values->entries->len; i++) {
        const char *key = g_array_index(values->entries, IniEntry, i).key;
        const char *text = stated_job_text(job.stated, key);
        if (text && job_spec_find(key) && !is_overridden(job, key) &&
            !job_spec_set(spec, key, text, key, place_of(job, key), error))
            return false;
    }
    return settle_waiting(job, cluster, spec, error);
}

static bool has_shape(const StatedJob *stated)
{
    return stated_job_text(stated, "layers") && stated_job_text(stated, "hidden") &&
           stated_job_text(stated, "heads");
}

/* The flag that stands in for a value that the files do not hold; NULL where none is needed. */
static const char *flag_for_unknown(Completion job, const char *key)
{
    static const char *const flags[][2] = {
        {STATED_RANK_BATCH, "global-batch"}, {STATED_MICRO_BATCHES, "global-batch"},
        {STATED_REPLICAS, "shard-group"},    {STATED_FIRST_PLACES, "layer-split"},
        {STATED_LAST_PLACES, "layer-split"}, {STATED_NODE_SHARDS, "shard-group"}};
    static const char *const asked_for_anyway[] = {
        "gpus", "nodes", "gpus-per-node", "vocab", STATED_DP, STATED_VOCAB_MULTIPLE, NULL};
    const char *flag = job_spec_find(key) ? key : "model";
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        flag = g_str_equal(key, flags[i][0]) ? flags[i][1] : flag;
    return g_strv_contains(asked_for_anyway, key) || is_overridden(job, flag) ? NULL : flag;
}

static void add_once(GPtrArray *flags, const char *flag)
{
    if (flag && !g_ptr_array_find_with_equal_func(flags, flag, g_str_equal, NULL))
        g_ptr_array_add(flags, g_strdup(flag));
}

GPtrArray *completion_missing(Completion job, const JobSpec *spec)
{
    const Recipe *recipe = &spec->recipe;
    bool has_gpus = spec->allocation.gpus > 0 || spec->allocation.nodes > 0;
    const struct {
        const char *flag;
        bool is_missing;
    } flags[] = {
        {"model", !recipe->model && !has_shape(job.stated)},
        {"vocab", !recipe->model && has_shape(job.stated) && !job.vocab &&
                      !stated_job_text(job.stated, "vocab")},
        {"gpus", !has_gpus},
        {"global-batch", recipe->global_batch == 0 &&
                             (has_gpus || !stated_job_text(job.stated, STATED_RANK_BATCH))},
        {"seq", recipe->seq == 0},
    };
    GPtrArray *missing = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        add_once(missing, flags[i].is_missing ? flags[i].flag : NULL);
    const GArray *entries = job.stated->values->entries;
    for (guint i = 0; i < entries->len; i++) {
        const char *key = g_array_index(entries, IniEntry, i).key;
        add_once(missing, stated_job_text(job.stated, key) ? NULL : flag_for_unknown(job, key));
    }
    return missing;
}

static bool load_named_model(Completion job, const char *name, Notes *notes, ModelShape *shape,
                             GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (is_typed(job, "model"))
        return shape_load(name, notes, shape, error);
    return shape_load(name, notes, shape, &cause) ||
           fail_at(error, place_of(job, "model"), "%s; give it with --model", cause->message);
}

/* Keys that are stated beside a model's name change that model, but not one that was typed. */
static bool read_shape(Completion job, const char *name, Notes *notes, ModelShape *shape,
                       GError **error)
{
    if (!name)
        shape_init(shape, job.stated->values->source);
    else if (!load_named_model(job, name, notes, shape, error))
        return false;
    for (const Field *field = shape_fields(); !is_typed(job, "model") && field->name; field++) {
        const char *text = stated_job_text(job.stated, field->name);
        if (text &&
            !field_parse(field, shape, text, field->name, place_of(job, field->name), error))
            return false;
    }
    uint64_t multiple = (uint64_t)stated_job_count(job.stated, STATED_VOCAB_MULTIPLE, 0) *
                        stated_job_count(job.stated, "tp", 1);
    uint64_t vocab = job.vocab ? job.vocab : shape->vocab;
    if (multiple > 0 && !is_typed(job, "model"))
        vocab = (vocab + multiple - 1) / multiple * multiple;
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, vocab);
    return field_parse(fields_find(shape_fields(), "vocab"), shape, text, "the padded vocabulary",
                       place_of(job, "vocab"), error);
}

JobSource *completion_source(Completion job, JobSpec *spec, Notes *notes, GError **error)
{
    ModelShape shape;
    if (!read_shape(job, spec->recipe.model, notes, &shape, error))
        return NULL;
    if (!shape_settle(&shape, error)) {
        error_locate(error, place_of(job, "layers"));
        return NULL;
    }
    if (!placement_apply(job.stated, job.typed, shape.layers, spec, error))
        return NULL;
    split_assume_usual(&spec->recipe, &shape,
                       (uint64_t)spec->parallel.pp * MAX(spec->parallel.vpp, 1));
    JobSource *source = job_source_of_model(&shape, &spec->recipe, (Place){0}, notes, error);
    if (source)
        notes_add_all(source->not_modelled, job.stated->not_modelled);
    return source;
}
