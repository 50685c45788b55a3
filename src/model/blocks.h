/* A block for each piece of a model, and more for layers that --recompute-layers or
 * --offload-layers leave out. */
#pragma once

#include "comm/comm.h"
#include "model/block.h"
#include "model/piece.h"
#include "model/recompute.h"

typedef struct {
    uint32_t count;
    uint32_t distinct_layers;
    uint32_t copies[MOST_PIECES]; /* in the model; where it is 0, the block has no rows */
    double clocks[MOST_PIECES];   /* that the GPU sustains; 0 where it is not known */
    Block of[];
} Blocks;

/* They depend on neither the stages' chunks nor the schedule. The caller frees them. */
Blocks *blocks_new(const Training *training, const Comm *comm);

/* The block of a piece that is the `index`th layer of its chunk. */
const Block *blocks_of_layer(const Blocks *blocks, const Recipe *recipe, uint32_t piece,
                             uint32_t index);

/* Blocks that several jobs share. It starts zeroed, and must be cleared whenever anything changes
 * that they depend on, but for the ZeRO stage, the shard group and the count of stages. */
typedef struct BlockCache {
    /* One that differs only in recompute or the loss's chunks, and lends what it can; or NULL. */
    const struct BlockCache *lender;
    bool has_whole_passes; /* no job of it splits its backward passes */
    bool may_pair;         /* its jobs may differ in `ep` overlap */
    Blocks *blocks;
    unsigned key;
    Layout layout; /* the last that they served */
    Replay replay;
    uint32_t loss_chunks;
    GHashTable *balances; /* what balance_split() has found for them */
    uint64_t builds;      /* so far */
} BlockCache;

const Blocks *block_cache_get(BlockCache *cache, const Training *training, const Comm *comm);
void block_cache_clear(BlockCache *cache);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlockCache, block_cache_clear)
