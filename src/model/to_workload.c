#include "model/to_workload.h"

#include <math.h>

#include "model/update.h"

typedef struct {
    const Training *training;
    const Blocks *blocks;
    const Cluster *cluster;
    Stage *stage;
    Load load;
} StageBuilder;

static Row *add_row(const StageBuilder *builder, Row row)
{
    GArray *rows = builder->stage->rows;
    row.line = builder->stage->line_count++;
    g_array_append_val(rows, row);
    return &g_array_index(rows, Row, rows->len - 1);
}

static Span rows_since(const StageBuilder *builder, uint32_t first)
{
    return (Span){first, builder->stage->rows->len - first};
}

static void add_traffic(const StageBuilder *builder, const char *name, WeightSet set,
                        Collective collective)
{
    if (collective.bytes > 0)
        add_row(builder, (Row){name, .work[PHASE_WEIGHT_GRAD].comm = collective,
                               .syncs_weights = true, .set = set});
}

static void add_frame(const StageBuilder *builder)
{
    static const struct {
        const char *fetch;
        const char *gather;
        const char *reduce;
        const char *replicas;
        const char *store;
    } names[WEIGHTS_COUNT] = {
        {"grad_fetch", "grad_gather", "grad_param_comm", "grad_replicas", "grad_store"},
        {"moe_grad_fetch", "moe_grad_gather", "moe_grad_comm", "moe_grad_replicas",
         "moe_grad_store"}};
    const Training *training = builder->training;
    bool is_offloaded = recipe_offloads(&training->recipe, OFFLOAD_WEIGHTS);
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        const Weights *weights = &builder->load.weights[set];
        WeightStates shard = weights_states(training, weights, set);
        Collective reduce = weights_collective(training, weights, set, FLOW_REDUCE);
        if (is_offloaded)
            add_traffic(builder, names[set].fetch, set,
                        (Collective){COLLECTIVE_SENDRECV, GROUP_FROM_HOST,
                                     operators_whole_bytes(shard.weight_bytes)});
        add_traffic(builder, names[set].gather, set,
                    weights_collective(training, weights, set, FLOW_GATHER));
        add_traffic(builder, names[set].reduce, set, reduce);
        add_traffic(builder, names[set].replicas, set,
                    weights_among_replicas(training, reduce, set));
        if (is_offloaded)
            add_traffic(builder, names[set].store, set,
                        (Collective){COLLECTIVE_SENDRECV, GROUP_TO_HOST,
                                     operators_whole_bytes(shard.gradient_bytes)});
    }
    builder->stage->frame = rows_since(builder, 0);
}

bool model_chunk_is_one_bucket(const Training *training, uint32_t position)
{

    return training_has(training, TRAIT_CHUNK_BUCKETS) && training->recipe.zero < 2 && position > 0;
}

uint32_t model_bucket_blocks(const Training *training, const Stretch *stretch)
{
    /* Megatron's rule, which keeps each rank's part of a ring large enough for its latency. */
    double least_weights = MAX(40e6, 1e6 * layout_group_ranks(&training->layout, GROUP_DP));
    double weights = weights_of_both(stretch->weights).trainable;
    if (!training_has(training, TRAIT_GROWING_BUCKETS) || training->recipe.zero >= 2 ||
        weights <= 0)
        return 1;
    return (uint32_t)MIN(ceil(least_weights / weights), MAX(stretch->copies, 1));
}

static void add_chunk(const StageBuilder *builder, const Chunk *chunk, uint32_t position)
{
    const Training *training = builder->training;
    bool is_one_bucket = model_chunk_is_one_bucket(training, position);
    GArray *rows = builder->stage->rows;
    uint32_t first = rows->len;
    for (const Stretch *stretch = chunk->first; stretch < chunk->end; stretch++) {
        const Block *block = stretch->block;
        uint32_t bucket_blocks = model_bucket_blocks(training, stretch);
        for (uint32_t copy = 0, start = first; copy < stretch->copies; copy++) {
            if (!is_one_bucket && copy % bucket_blocks == 0)
                start = rows->len;
            for (uint32_t i = 0; i < block->row_count; i++)
                add_row(builder, block->rows[i]);
            for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
                for (Flow flow = 0; flow < FLOW_COUNT; flow++)
                    g_array_index(rows, Row, start).bucket[flow][set] +=
                        (float)weights_flow_bytes(training, &stretch->weights[set], flow);
        }
    }
    Span span = rows_since(builder, first);
    g_array_append_val(builder->stage->chunks, span);
}

static void add_optimizer(const StageBuilder *builder, bool is_an_end)
{
    const Training *training = builder->training;

    uint32_t first = builder->stage->rows->len;
    double bytes =
        load_mirrored_weights(training, builder->blocks) * training_gradient_bytes(training);
    if (bytes > 0 && is_an_end) {
        add_row(builder, (Row){"embedding_grads",
                               .work[PHASE_FORWARD].comm = {COLLECTIVE_ALL_REDUCE, GROUP_PP,
                                                            operators_whole_bytes(bytes)}});
    }
    Row update[MOST_UPDATE_ROWS];
    uint32_t count = update_rows(training, builder->cluster, &builder->load, update);
    for (uint32_t i = 0; i < count; i++)
        add_row(builder, update[i]);
    builder->stage->optimizer = rows_since(builder, first);
}

uint64_t model_pp_bytes(const Training *training)
{

    bool sends_part =
        training->recipe.sequence_parallel || training_has(training, TRAIT_SCATTERED_SENDS);
    return operators_whole_bytes(VALUE_BYTES * training_tokens(training) * training->shape.hidden /
                                 (sends_part ? training->layout.tp : 1));
}

Workload *workload_from_model(const Training *training, const Blocks *blocks,
                              const Cluster *cluster)
{
    const Stack *stack = &cluster->stacks[training->recipe.stack];
    Workload *workload = workload_new(&training->layout, training->chunks, training->micro_batches);
    workload->is_folded = training->is_folded;
    workload->pp_bytes = model_pp_bytes(training);
    workload->reduces_every_pass = training_reduces_every_pass(training);
    workload->gathers_every_pass = training_shards_weights(training);
    workload->gathers_backward = training->recipe.zero == 3;
    workload->reduces_replicas_once = !training_has(training, TRAIT_REPLICAS_EVERY_PASS);
    workload->tp_hidden_share = stack->tp_hidden_share;
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    for (uint32_t i = 0; i < training->layout.pp; i++) {
        const StageBuilder builder = {training, blocks, cluster, &workload->stages[i],
                                      load_of_stage(training, chunks, i)};
        add_frame(&builder);
        for (uint32_t chunk = 0; chunk < training->chunks; chunk++) {
            uint32_t position = workload_position(workload, i, chunk);
            add_chunk(&builder, &chunks[position], position);
        }
        add_optimizer(&builder, i == 0 || i + 1 == training->layout.pp);
    }
    return workload;
}
