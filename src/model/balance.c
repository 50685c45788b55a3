#include "model/balance.h"

#include <string.h>

#include "base/bounds.h"
#include "model/stage_load.h"

/* A smaller gain is not worth leaving the split that frameworks make by themselves. */
#define LEAST_GAIN 0.01
#define BOUND_PRECISION 1e-3

typedef struct {
    uint32_t layers;
    uint32_t positions;
    /* By cut: the time of all that comes before that layer, and for the last cut, up to the head.
     */
    double *before_ns;
    double total_ns;
    double longest_ns; /* of a layer, or of all before the first or after the last */
} Timeline;

static Timeline timeline_of(const Training *training, const Blocks *blocks)
{
    Timeline line = {training->shape.layers, training_positions(training),
                     g_new0(double, training->shape.layers + 1)};
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    uint32_t cut = 0;
    for (const Chunk *chunk = chunks; chunk < chunks + line.positions; chunk++) {
        for (const Stretch *stretch = chunk->first; stretch < chunk->after_layers; stretch++) {
            for (uint32_t i = 0; i < stretch->copies; i++) {
                if (stretch >= chunk->layers)
                    line.before_ns[cut++] = line.total_ns;
                line.total_ns += stretch->block->time_ns;
            }
        }
        line.before_ns[cut] = line.total_ns;
        for (const Stretch *stretch = chunk->after_layers; stretch < chunk->end; stretch++)
            line.total_ns += stretch->copies * stretch->block->time_ns;
    }
    line.longest_ns = MAX(line.before_ns[0], line.total_ns - line.before_ns[line.layers]);
    for (uint32_t i = 0; i < line.layers; i++)
        line.longest_ns = MAX(line.longest_ns, line.before_ns[i + 1] - line.before_ns[i]);
    return line;
}

/* Packs the positions from the last one back, each up to `bound_ns`, which gives the earliest layer
 * at which each may start. False where the first is left with more than that. */
static bool find_earliest_starts(const Timeline *line, double bound_ns, uint32_t *starts)
{
    uint32_t cut = line->layers;
    double end_ns = line->total_ns;
    for (uint32_t position = line->positions - 1; position > 0; position--) {
        if (end_ns - line->before_ns[cut] > bound_ns)
            return false;
        while (cut > 0 && end_ns - line->before_ns[cut - 1] <= bound_ns)
            cut--;
        starts[position] = cut;
        end_ns = line->before_ns[cut];
    }
    return end_ns <= bound_ns;
}

/* Under the least bound, each cut goes just before its even share of the time, since the early
 * stages hold the most passes. Only the first and the last position may stay without a layer. */
static bool cut_evenly(const Timeline *line, uint32_t *split)
{
    g_autofree uint32_t *starts = g_new0(uint32_t, line->positions);
    double low_ns = line->total_ns / line->positions;
    double bound_ns = line->total_ns;
    /* A position that is full lacks less than a layer, so all fit under this bound. */
    double ample_ns = low_ns * (1 + BOUND_PRECISION) + line->longest_ns;
    while (bound_ns > low_ns * (1 + BOUND_PRECISION)) {
        double middle_ns = (low_ns + bound_ns) / 2;
        bool fits =
            middle_ns > ample_ns || (middle_ns >= line->longest_ns * (1 - BOUND_PRECISION) &&
                                     find_earliest_starts(line, middle_ns, starts));
        *(fits ? &bound_ns : &low_ns) = middle_ns;
    }
    find_earliest_starts(line, bound_ns, starts);
    uint32_t start = 0;
    double start_ns = 0;
    for (uint32_t position = 0; position + 1 < line->positions; position++) {
        uint32_t left = line->positions - position;
        uint32_t cut = MAX(starts[position + 1], start + (position > 0));
        if (cut + left - 2 > line->layers)
            return false;
        double share_ns = MIN((line->total_ns - start_ns) / left, bound_ns);
        while (cut + left - 2 < line->layers && line->before_ns[cut + 1] - start_ns <= share_ns)
            cut++;
        split[position] = cut - start;
        start = cut;
        start_ns = line->before_ns[cut];
    }
    split[line->positions - 1] = line->layers - start;
    return true;
}

static double slowest_stage_ns(const Training *training, const Timeline *line,
                               const uint32_t *split)
{
    g_autofree double *stage_ns = g_new0(double, training->layout.pp);
    double slowest_ns = 0;
    double start_ns = 0;
    for (uint32_t position = 0, cut = 0; position < line->positions; position++) {
        cut += split[position];
        double end_ns = position + 1 < line->positions ? line->before_ns[cut] : line->total_ns;
        double *sum_ns = &stage_ns[training_stage_at(training, position)];
        *sum_ns += end_ns - start_ns;
        slowest_ns = MAX(slowest_ns, *sum_ns);
        start_ns = end_ns;
    }
    return slowest_ns;
}

/* NULL where the split at hand is about as good. The caller frees it. */
static uint32_t *better_split(const Training *training, const Blocks *blocks)
{
    Timeline line = timeline_of(training, blocks);
    g_autofree uint32_t *split = g_new(uint32_t, line.positions);
    bool helps = cut_evenly(&line, split) &&
                 slowest_stage_ns(training, &line, split) <
                     (1 - LEAST_GAIN) * slowest_stage_ns(training, &line, training->split);
    g_free(line.before_ns);
    return helps ? g_steal_pointer(&split) : NULL;
}

bool balance_split(Training *training, BlockCache *cache, const Comm *comm)
{
    const Blocks *blocks = block_cache_get(cache, training, comm);
    if (!cache->balances)
        cache->balances = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    uint64_t key = MIN(training->recipe.recompute_layers, LIMIT_LAYERS);
    key = (key * (LIMIT_STAGES + 1) + training->layout.pp) * (LIMIT_CHUNKS + 1) + training->chunks;
    key = 2 * key + training->is_folded;
    void *split;
    if (!g_hash_table_lookup_extended(cache->balances, &key, NULL, &split)) {
        split = better_split(training, blocks);
        g_hash_table_insert(cache->balances, g_memdup2(&key, sizeof key), split);
    }
    if (split)
        memcpy(training->split, split, training_positions(training) * sizeof *training->split);
    return split != NULL;
}
