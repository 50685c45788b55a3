#include "model/blocks.h"

#include <string.h>

#include "model/block_memory.h"
#include "model/block_rows.h"
#include "model/muon.h"

/* A layer's variant has a bit for each thing that is not done to it. */
enum { VARIANT_KEPT = 1, VARIANT_RESIDENT = 2 };

static unsigned variant_of(const Recipe *recipe, uint32_t index)
{
    bool is_kept = recipe->recompute == RECOMPUTE_FULL && recipe->recompute_layers > 0 &&
                   index >= recipe->recompute_layers;
    bool is_resident = recipe->offload_layers > 0 && index >= recipe->offload_layers;
    return (is_kept ? VARIANT_KEPT : 0) | (is_resident ? VARIANT_RESIDENT : 0);
}

static void build(Block *block, const Training *training, RowTools *tools, unsigned variant,
                  double *clock)
{
    const Comm *comm = tools->emitter.comm;
    Operators ops;
    operators_start(&ops, training, comm->cluster);
    piece_list(&ops, block->piece);
    bool is_layer = piece_is_layer(block->piece);
    Replay replay = is_layer && !(variant & VARIANT_KEPT) ? replay_of(training) : (Replay){0};
    block_add_memory(block, &ops, replay,
                     is_layer && !(variant & VARIANT_RESIDENT) ? training->recipe.offload : 0);
    block_add_rows(block, &ops, replay, tools, clock);
    if (training->recipe.optimizer == OPTIMIZER_MUON && !piece_is_vision(block->piece))
        block->orthogonalise_ns = muon_piece_ns(training, comm->cluster, block->piece);
}

const Block *blocks_of_layer(const Blocks *blocks, const Recipe *recipe, uint32_t piece,
                             uint32_t index)
{
    return &blocks->of[piece + variant_of(recipe, index) * blocks->distinct_layers];
}

/* All that blocks take from the ZeRO stage. */
static unsigned key_of(const Training *training)
{
    bool waits_for_documents =
        training->recipe.documents.spread > 0 && training_shards_weights(training);
    return (unsigned)training->recipe.gradients << 2 | (unsigned)training_autocasts(training) << 1 |
           waits_for_documents;
}

/* The count of stages reaches a block only through where its groups lie, and through the DP ranks
 * that wait for each other's documents. */
static bool serves_layout(const Layout *own, const Training *training, const Comm *comm)
{
    static const Group groups[] = {GROUP_TP,      GROUP_CP, GROUP_CP_HEADS,
                                   GROUP_CP_RING, GROUP_EP, GROUP_ETP};
    const Layout *layout = &training->layout;
    if (own->pp == layout->pp)
        return true;
    bool is_same = !comm->wiring && training->recipe.documents.spread <= 0 &&
                   own->etp == layout->etp && own->cp_heads == layout->cp_heads;
    for (size_t i = 0; is_same && i < G_N_ELEMENTS(groups); i++) {
        GroupShape was = layout_group_shape(own, comm->cluster, groups[i], 0);
        GroupShape is = layout_group_shape(layout, comm->cluster, groups[i], 0);
        is_same = was.nodes == is.nodes && was.domains == is.domains;
    }
    return is_same;
}

static bool serves(const BlockCache *cache, const Training *training, const Comm *comm)
{
    return cache->blocks && cache->key == key_of(training) &&
           serves_layout(&cache->layout, training, comm);
}

static bool replays_are_equal(Replay a, Replay b)
{
    return a.is_full == b.is_full && a.by_policy == b.by_policy && a.modules == b.modules &&
           a.stops_early == b.stops_early;
}

/* NULL where no lender has that block. */
static const Block *borrow(const BlockCache *lender, const Training *training, const Comm *comm,
                           uint32_t piece, unsigned variant)
{
    Replay replay = variant & VARIANT_KEPT ? (Replay){0} : replay_of(training);
    for (; lender && !(variant & VARIANT_RESIDENT); lender = lender->lender) {
        bool is_alike = piece_is_layer(piece) ? replays_are_equal(lender->replay, replay)
                                              : lender->loss_chunks == training->recipe.loss_chunks;
        if (is_alike && serves(lender, training, comm))
            return &lender->blocks->of[piece];
    }
    return NULL;
}

/* Recompute does not change them. */
static void borrow_clocks(const BlockCache *lender, const Training *training, const Comm *comm,
                          double clocks[MOST_PIECES])
{
    while (lender &&
           !(lender->loss_chunks == training->recipe.loss_chunks && serves(lender, training, comm)))
        lender = lender->lender;
    for (size_t i = 0; i < MOST_PIECES; i++)
        clocks[i] = lender ? lender->blocks->clocks[i] : 0;
}

static void copy_block(Block *to, const Block *from)
{
    memcpy(to, from, offsetof(Block, rows) + from->row_count * sizeof(Row));
    memcpy(to->class_ns, from->class_ns, from->row_count * sizeof *from->class_ns);
}

static Blocks *make_blocks(const Training *training, const Comm *comm, const BlockCache *cache)
{
    g_auto(RowTools) tools;
    row_tools_init(&tools, training, comm);
    tools.times_split = !cache->has_whole_passes;
    tools.times_pairs |= cache->may_pair;
    uint32_t distinct = training->shape.list.distinct_count;
    unsigned last_variant = variant_of(&training->recipe, UINT32_MAX);
    uint32_t count = PIECE_LAYER + distinct * (last_variant + 1);
    Blocks *blocks = g_malloc(sizeof *blocks + count * sizeof(Block));
    blocks->count = count;
    blocks->distinct_layers = distinct;
    pieces_count_copies(training, blocks->copies);
    borrow_clocks(cache->lender, training, comm, blocks->clocks);
    for (uint32_t i = 0; i < count; i++) {
        Block *block = memset(&blocks->of[i], 0, offsetof(Block, rows));
        unsigned variant = i < PIECE_LAYER ? 0 : (i - PIECE_LAYER) / distinct;
        block->piece = i - variant * distinct;
        if (blocks->copies[block->piece] == 0 || (variant & last_variant) != variant)
            continue;
        const Block *like = borrow(cache->lender, training, comm, block->piece, variant);
        if (like)
            copy_block(block, like);
        else
            build(block, training, &tools, variant, &blocks->clocks[block->piece]);
    }
    return blocks;
}

Blocks *blocks_new(const Training *training, const Comm *comm)
{
    return make_blocks(training, comm, &(BlockCache){0});
}

const Blocks *block_cache_get(BlockCache *cache, const Training *training, const Comm *comm)
{
    if (!serves(cache, training, comm)) {
        block_cache_clear(cache);
        cache->blocks = make_blocks(training, comm, cache);
        cache->key = key_of(training);
        cache->replay = replay_of(training);
        cache->loss_chunks = training->recipe.loss_chunks;
        cache->builds++;
    }
    cache->layout = training->layout;
    return cache->blocks;
}

void block_cache_clear(BlockCache *cache)
{
    g_clear_pointer(&cache->blocks, g_free);
    g_clear_pointer(&cache->balances, g_hash_table_unref);
}
