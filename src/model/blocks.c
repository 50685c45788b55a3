#include "model/blocks.h"

#include <string.h>

#include "model/block_memory.h"
#include "model/block_rows.h"

Blocks *blocks_new(const Training *training, const Comm *comm)
{
    uint32_t count = piece_count(&training->shape);
    Blocks *blocks = g_malloc(sizeof *blocks + count * sizeof(Block));
    blocks->count = count;
    pieces_count_copies(training, blocks->copies);
    for (uint32_t piece = 0; piece < count; piece++) {
        Block *block = memset(&blocks->of[piece], 0, offsetof(Block, rows));
        block->piece = piece;
        if (blocks->copies[piece] == 0)
            continue;
        Operators ops;
        operators_start(&ops, training, comm->cluster);
        piece_list(&ops, piece);
        Replay replay = piece_is_layer(piece) ? replay_of(training) : (Replay){0};
        block_add_memory(block, &ops, replay);
        block_add_rows(block, &ops, replay, comm);
    }
    return blocks;
}

const Blocks *block_cache_get(BlockCache *cache, const Training *training, const Comm *comm)
{
    if (!cache->blocks || cache->gradients != training->recipe.gradients) {
        g_free(cache->blocks);
        *cache =
            (BlockCache){blocks_new(training, comm), training->recipe.gradients, cache->builds + 1};
    }
    return cache->blocks;
}

void block_cache_clear(BlockCache *cache)
{
    g_clear_pointer(&cache->blocks, g_free);
}
