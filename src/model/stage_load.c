#include "model/stage_load.h"

double block_weights(const Training *training, const Blocks *blocks, BlockKind kind, WeightSet set)
{
    const Block *block = &blocks->of[kind];
    bool is_shared = kind == BLOCK_HEAD && set == WEIGHTS_DENSE &&
                     training->shape.tied_embeddings &&
                     (training->layout.pp == 1 || training->is_folded);
    return block->weights[set] - (is_shared ? block->matrix_weights : 0);
}

Load *loads_of_positions(const Training *training, const Blocks *blocks)
{
    uint32_t count = training_positions(training);
    Load *loads = g_new0(Load, count);
    uint32_t dense_left = training->shape.layers - shape_expert_layers(&training->shape);
    for (uint32_t i = 0; i < count; i++) {
        Load *load = &loads[i];
        load->blocks[BLOCK_EMBEDDING] = i == 0;
        load->blocks[BLOCK_DENSE] = MIN(training->split[i], dense_left);
        load->blocks[BLOCK_EXPERT] = training->split[i] - load->blocks[BLOCK_DENSE];
        load->blocks[BLOCK_HEAD] = i + 1 == count;
        dense_left -= load->blocks[BLOCK_DENSE];
        for (BlockKind kind = 0; kind < BLOCK_COUNT; kind++) {
            load->held_bytes += load->blocks[kind] * blocks->of[kind].held_bytes;
            for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
                load->weights[set] +=
                    load->blocks[kind] * block_weights(training, blocks, kind, set);
        }
    }
    return loads;
}

Load load_of_stage(const Training *training, const Load *positions, uint32_t stage)
{
    Load sum = {0};
    for (uint32_t chunk = 0; chunk < training->chunks; chunk++) {
        uint32_t i = training_position(training, stage, chunk);
        for (BlockKind kind = 0; kind < BLOCK_COUNT; kind++)
            sum.blocks[kind] += positions[i].blocks[kind];
        for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
            sum.weights[set] += positions[i].weights[set];
        sum.held_bytes += positions[i].held_bytes;
    }
    return sum;
}

/* The ranks that hold the same weights of that set. */
static double replicas_of(const Training *training, WeightSet set)
{
    return layout_group_ranks(&training->layout, set == WEIGHTS_DENSE ? GROUP_DP : GROUP_DP_EP);
}

double load_optimized_weights(const Training *training, const Load *stage)
{
    double weights = 0;
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        weights +=
            stage->weights[set] / (training->recipe.zero > 0 ? replicas_of(training, set) : 1);
    return weights;
}
