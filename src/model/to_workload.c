#include "model/to_workload.h"

#include "model/kernels.h"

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

static void add_traffic(const StageBuilder *builder, const char *name, Collective collective)
{
    if (collective.bytes > 0)
        add_row(builder,
                (Row){name, .work[PHASE_WEIGHT_GRAD].comm = collective, .syncs_weights = true});
}

static void add_frame(const StageBuilder *builder)
{
    static const struct {
        Group group;
        const char *gather;
        const char *reduce;
    } sets[WEIGHTS_COUNT] = {{GROUP_DP, "grad_gather", "grad_param_comm"},
                             {GROUP_DP_EP, "moe_grad_gather", "moe_grad_comm"}};
    const Training *training = builder->training;
    bool is_sharded = training->recipe.zero > 0;
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        double weights = builder->load.weights[set];
        if (is_sharded)
            add_traffic(builder, sets[set].gather,
                        (Collective){COLLECTIVE_ALL_GATHER, sets[set].group,
                                     operators_whole_bytes(weights * VALUE_BYTES)});
        add_traffic(
            builder, sets[set].reduce,
            (Collective){is_sharded ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE,
                         sets[set].group,
                         operators_whole_bytes(weights * training_gradient_bytes(training))});
    }
    builder->stage->frame = rows_since(builder, 0);
}

bool model_chunk_is_one_bucket(const Training *training, uint32_t position)
{

    return training_has(training, TRAIT_CHUNK_BUCKETS) && training->recipe.zero < 2 && position > 0;
}

static void add_chunk(const StageBuilder *builder, const Chunk *chunk, uint32_t position)
{
    const Training *training = builder->training;
    bool is_one_bucket = model_chunk_is_one_bucket(training, position);
    GArray *rows = builder->stage->rows;
    uint32_t first = rows->len;
    for (const Stretch *stretch = chunk->first; stretch < chunk->end; stretch++) {
        const Block *block = stretch->block;
        for (uint32_t copy = 0; copy < stretch->copies; copy++) {
            uint32_t start = is_one_bucket ? first : rows->len;
            for (uint32_t i = 0; i < block->row_count; i++)
                add_row(builder, block->rows[i]);
            for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
                g_array_index(rows, Row, start).bucket[set] += (float)stretch->weights[set];
        }
    }
    Span span = rows_since(builder, first);
    g_array_append_val(builder->stage->chunks, span);
}

int64_t model_optimizer_ns(const Training *training, const Cluster *cluster, const Load *stage)
{
    const Stack *stack = &cluster->stacks[training->recipe.stack];
    /* The whole gradient buffer is also cleared and scaled, wherever its optimizer state is. */
    double unsharded = training->recipe.zero < 2
                           ? stage->weights[WEIGHTS_DENSE] + stage->weights[WEIGHTS_EXPERT]
                           : 0;
    double bytes = load_optimized_weights(training, stage) * stack->optimizer_bytes +
                   3 * unsharded * training_gradient_bytes(training);
    return operators_whole_ns(kernels_memory_ns(&(Kernels){&cluster->gpu, stack}, bytes) +
                              stack->step_overhead_ms * 1e6);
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
    add_row(builder, (Row){"optimizer", .work[PHASE_FORWARD].compute_ns = model_optimizer_ns(
                                            training, builder->cluster, &builder->load)});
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
    workload->reduces_every_pass = training->recipe.zero >= 2;
    workload->gathers_every_pass = training->recipe.zero == 3;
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
