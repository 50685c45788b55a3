#include "launch/placement.h"

#include "base/bounds.h"
#include "base/whole.h"

char *placement_split(uint32_t layers, EndPlaces ends, uint32_t positions)
{
    uint32_t places = layers + ends.first + ends.last;
    if (positions < 2 || places / positions < MAX(MAX(ends.first, ends.last), 1))
        return NULL;
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < positions; i++)
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "",
                               places / positions + (i < places % positions) -
                                   (i == 0 ? ends.first : 0) -
                                   (i + 1 == positions ? ends.last : 0));
    return g_string_free(text, FALSE);
}

uint32_t placement_recomputed_layers(uint32_t layers, uint32_t positions, uint32_t every)
{
    return MAX(divide_up(layers, positions) / every, 1);
}

bool placement_apply(const StatedJob *job, GHashTable *typed, uint32_t layers, JobSpec *spec,
                     GError **error)
{
    Recipe *recipe = &spec->recipe;
    const Place place = {job->values->source, 1};
    const EndPlaces ends = {stated_job_count(job, STATED_FIRST_PLACES, 0),
                            stated_job_count(job, STATED_LAST_PLACES, 0)};
    uint32_t stages = MAX(spec->parallel.pp, 1);
    bool is_open = stages > 1 && !recipe->layer_split && recipe->layers_per_chunk == 0;
    uint32_t chunk_places = stated_job_count(job, STATED_CHUNK_PLACES, 0);
    if (is_open && chunk_places > 0 && spec->parallel.vpp == 0) {
        uint32_t count = divide_up(layers + ends.first + ends.last, chunk_places);
        if (count % stages != 0 || count / stages > LIMIT_CHUNKS)
            return fail_at(error, place,
                           "%u layers to a chunk make %u chunks, which %u stages cannot share; "
                           "expected another count, or --vpp",
                           chunk_places, count, stages);
        spec->parallel.vpp = count / stages;
    }
    uint32_t positions = stages * MAX(spec->parallel.vpp, 1);
    if (is_open && stated_job_text(job, STATED_FIRST_PLACES)) {
        recipe->layer_split = placement_split(layers, ends, positions);
        if (!recipe->layer_split)
            return fail_at(error, place,
                           "%u layers, with %u for the embedding and %u for the head, do not make "
                           "%u chunks; expected fewer, or --layer-split",
                           layers, ends.first, ends.last, positions);
    }
    uint32_t every = stated_job_count(job, STATED_RECOMPUTE_EVERY, 0);
    if (every > 0 && recipe->recompute_layers == 0 && !g_hash_table_contains(typed, "recompute"))
        recipe->recompute_layers = placement_recomputed_layers(layers, positions, every);
    return true;
}
