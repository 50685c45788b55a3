#include "model/stage_load.h"

typedef struct {
    const Training *training;
    const Blocks *blocks;
    Chunk *chunk;
    Stretch *next;
} Packer;

static bool ends_share_a_rank(const Training *training)
{
    return training->layout.pp == 1 || training->is_folded;
}

static bool borrows_table(const Training *training, uint32_t piece)
{
    bool is_tied = training->shape.tied_embeddings;
    if (piece == PIECE_HEAD)
        return is_tied && ends_share_a_rank(training);
    return piece == PIECE_MTP_HEAD ||
           (piece == PIECE_MTP_TABLE && (is_tied || ends_share_a_rank(training)));
}

static void add_load(Load *sum, const Load *load, double copies)
{
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        sum->weights[set] += copies * load->weights[set];
        sum->trainable[set] += copies * load->trainable[set];
    }
    sum->held_bytes += copies * load->held_bytes;
    sum->logit_bytes += copies * load->logit_bytes;
}

static void pack(Packer *packer, uint32_t piece, uint32_t copies)
{
    if (copies == 0)
        return;
    const Block *block = &packer->blocks->of[piece];
    double lent = borrows_table(packer->training, piece) ? block->table_weights : 0;
    Stretch stretch = {
        block,
        copies,
        {block->weights[WEIGHTS_DENSE] - lent, block->weights[WEIGHTS_EXPERT]},
        {MAX(block->trainable[WEIGHTS_DENSE] - lent, 0), block->trainable[WEIGHTS_EXPERT]}};
    Load one = {{stretch.weights[WEIGHTS_DENSE], stretch.weights[WEIGHTS_EXPERT]},
                {stretch.trainable[WEIGHTS_DENSE], stretch.trainable[WEIGHTS_EXPERT]},
                block->held_bytes,
                block->logit_bytes};
    add_load(&packer->chunk->load, &one, copies);
    *packer->next++ = stretch;
}

static void pack_end(Packer *packer)
{
    const Training *training = packer->training;
    pack(packer, PIECE_MTP_TABLE, packer->blocks->copies[PIECE_MTP_TABLE]);
    for (uint32_t depth = 0; depth < training->recipe.mtp_layers; depth++) {
        pack(packer, PIECE_MTP_JOIN, 1);
        pack(packer, PIECE_LAYER + training->shape.list.predicting, 1);
    }
    pack(packer, PIECE_MTP_HEAD, training->recipe.mtp_layers);
    pack(packer, PIECE_HEAD, 1);
}

Chunk *chunks_new(const Training *training, const Blocks *blocks)
{
    const LayerList *list = &training->shape.list;
    uint32_t count = training_positions(training);
    size_t most_stretches = count + list->run_count + PIECE_LAYER + 2 * training->recipe.mtp_layers;
    Chunk *chunks = g_malloc(count * sizeof(Chunk) + most_stretches * sizeof(Stretch));
    Packer packer = {training, blocks, .next = (void *)(chunks + count)};
    const LayerRun *run = list->runs;
    uint32_t taken = 0;
    for (uint32_t i = 0; i < count; i++) {
        packer.chunk = &chunks[i];
        chunks[i] = (Chunk){packer.next};
        for (uint32_t piece = 0; i == 0 && piece <= PIECE_EMBEDDING; piece++)
            pack(&packer, piece, blocks->copies[piece]);
        chunks[i].layers = packer.next;
        for (uint32_t left = training->split[i]; left > 0;) {
            uint32_t copies = MIN(left, run->count - taken);
            pack(&packer, PIECE_LAYER + run->layer, copies);
            left -= copies;
            taken = (taken + copies) % run->count;
            run += taken == 0;
        }
        chunks[i].after_layers = packer.next;
        if (i + 1 == count)
            pack_end(&packer);
        chunks[i].end = packer.next;
    }
    return chunks;
}

bool chunks_are_alike(const Chunk *a, const Chunk *b)
{
    bool are_alike = a->end - a->first == b->end - b->first;
    for (ptrdiff_t i = 0; are_alike && i < a->end - a->first; i++)
        are_alike =
            a->first[i].block == b->first[i].block && a->first[i].copies == b->first[i].copies;
    return are_alike;
}

Load load_of_stage(const Training *training, const Chunk *chunks, uint32_t stage)
{
    Load sum = {0};
    for (uint32_t chunk = 0; chunk < training->chunks; chunk++)
        add_load(&sum, &chunks[training_position(training, stage, chunk)].load, 1);
    return sum;
}

double load_mirrored_weights(const Training *training, const Blocks *blocks)
{
    const Block *embedding = &blocks->of[PIECE_EMBEDDING];
    bool is_mirrored = training->shape.tied_embeddings || training->recipe.mtp_layers > 0;
    return is_mirrored && !ends_share_a_rank(training)
               ? MIN(embedding->table_weights, embedding->trainable[WEIGHTS_DENSE])
               : 0;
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
            stage->trainable[set] / (training->recipe.zero > 0 ? replicas_of(training, set) : 1);
    return weights;
}
