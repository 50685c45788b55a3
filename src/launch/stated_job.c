#include "launch/stated_job.h"

#include "base/names.h"
#include "base/number.h"
#include "job/spec.h"
#include "model/shape_keys.h"

static const Field waiting_fields[] = {
    {STATED_FIRST_PLACES, FIELD_COUNT, 0, 0, LIMIT_LAYERS},
    {STATED_LAST_PLACES, FIELD_COUNT, 0, 0, LIMIT_LAYERS},
    {STATED_CHUNK_PLACES, FIELD_COUNT, 0, 1, 1e6},
    {STATED_RECOMPUTE_EVERY, FIELD_COUNT, 0, 1, 1e6},
    {STATED_DP, FIELD_COUNT, 0, 1, LIMIT_GPUS},
    {STATED_RANK_BATCH, FIELD_COUNT, 0, 1, 1e9},
    {STATED_REPLICAS, FIELD_COUNT, 0, 1, LIMIT_GPUS},
    {STATED_NODE_SHARDS, FIELD_SWITCH, 0},
    {STATED_MICRO_BATCHES, FIELD_COUNT, 0, 1, 1e9},
    {STATED_VOCAB_MULTIPLE, FIELD_COUNT, 0, 1, 1e6},
    {0},
};

StatedJob *stated_job_new(const char *source)
{
    StatedJob *job = g_new(StatedJob, 1);
    *job = (StatedJob){ini_new(source), notes_new(),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return job;
}

void stated_job_free(StatedJob *job)
{
    ini_free(job->values);
    notes_free(job->not_modelled);
    g_hash_table_unref(job->assumed);
    g_free(job);
}

static bool check(const char *name, const char *text, const char *shown_as, Place place,
                  GError **error)
{
    if (job_spec_find(name)) {
        g_auto(JobSpec) spec = {0};
        job_spec_init(&spec);
        return job_spec_set(&spec, name, text, shown_as, place, error);
    }
    ModelShape scratch;
    shape_init(&scratch, "");
    const Field *field = fields_find(waiting_fields, name);
    field = field ? field : fields_find(shape_fields(), name);
    g_assert(field);
    return field_parse(field, &scratch, text, shown_as, place, error);
}

bool stated_job_set(StatedJob *job, const char *name, const char *text, const char *shown_as,
                    Place place, GError **error)
{
    if (!g_str_equal(text, STATED_UNKNOWN) && !check(name, text, shown_as, place, error))
        return false;
    ini_set(job->values, name, text, MAX(place.line, 1));
    return true;
}

const char *stated_job_text(const StatedJob *job, const char *name)
{
    const IniEntry *entry = ini_find(job->values, name);
    return entry && !g_str_equal(entry->value, STATED_UNKNOWN) ? entry->value : NULL;
}

uint32_t stated_job_count(const StatedJob *job, const char *name, uint32_t fallback)
{
    const char *text = stated_job_text(job, name);
    uint64_t count = fallback;
    return text && number_parse_whole(text, UINT32_MAX, &count) == NUMBER_OK ? (uint32_t)count
                                                                             : fallback;
}

void stated_job_assume(StatedJob *job, const char *name, Shown shown)
{
    if (stated_job_text(job, name))
        g_hash_table_insert(job->assumed, g_strdup(name), GINT_TO_POINTER(shown));
}

Shown stated_job_shown(const StatedJob *job, const char *name)
{
    return (Shown)GPOINTER_TO_INT(g_hash_table_lookup(job->assumed, name));
}

void stated_job_fill(StatedJob *logged, const StatedJob *launched, Notes *notes)
{
    bool has_shape = stated_job_text(logged, "layers") && stated_job_text(logged, "hidden");
    bool has_gpus = stated_job_text(logged, "gpus") != NULL;
    for (guint i = 0; i < launched->values->entries->len; i++) {
        const IniEntry *entry = &g_array_index(launched->values->entries, IniEntry, i);
        const char *own = stated_job_shown(logged, entry->key) == SHOWN_FULLY
                              ? stated_job_text(logged, entry->key)
                              : NULL;
        bool is_settled = g_str_equal(entry->key, "model")   ? has_shape
                          : g_str_equal(entry->key, "nodes") ? has_gpus
                                                             : false;
        if (!own && !is_settled)
            ini_set(logged->values, entry->key, entry->value, 1);
        else if (own && job_spec_find(entry->key) && stated_job_text(launched, entry->key) &&
                 !names_match(own, entry->value))
            notes_add(notes, "%s shows --%s %.60s, which is used, and not the %.60s of %s",
                      logged->values->source, entry->key, own, entry->value,
                      launched->values->source);
    }
    notes_add_all(logged->not_modelled, launched->not_modelled);
}
