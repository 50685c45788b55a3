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
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        weights_add(&sum->weights[set], &load->weights[set], copies);
    sum->held_bytes += copies * load->held_bytes;
    sum->offloaded_bytes += copies * load->offloaded_bytes;
    sum->logit_bytes += copies * load->logit_bytes;
    sum->orthogonalise_ns += copies * load->orthogonalise_ns;
}

static void pack_block(Packer *packer, const Block *block, uint32_t copies)
{
    Load one = {{block->weights[WEIGHTS_DENSE], block->weights[WEIGHTS_EXPERT]},
                block->held_bytes,
                block->offloaded_bytes,
                block->logit_bytes,
                block->orthogonalise_ns};
    if (borrows_table(packer->training, block->piece))
        weights_add(&one.weights[WEIGHTS_DENSE], &block->table, -1);
    add_load(&packer->chunk->load, &one, copies);
    *packer->next++ =
        (Stretch){block, copies, {one.weights[WEIGHTS_DENSE], one.weights[WEIGHTS_EXPERT]}};
}

static void pack(Packer *packer, uint32_t piece, uint32_t copies)
{
    if (copies > 0)
        pack_block(packer, &packer->blocks->of[piece], copies);
}

/* How many layers from a chunk's `index`th on are treated alike. */
static uint32_t treated_alike(const Recipe *recipe, uint32_t index)
{
    return MIN(recipe->recompute_layers > index ? recipe->recompute_layers - index : UINT32_MAX,
               recipe->offload_layers > index ? recipe->offload_layers - index : UINT32_MAX);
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
    size_t most_stretches =
        3 * (size_t)count + list->run_count + PIECE_LAYER + 2 * training->recipe.mtp_layers;
    Chunk *chunks = g_malloc(count * sizeof(Chunk) + most_stretches * sizeof(Stretch));
    Packer packer = {training, blocks, .next = (void *)(chunks + count)};
    const LayerRun *run = list->runs;
    uint32_t taken = 0;
    /* The last chunks of one kind of layer and nothing else, of an even and an odd length. */
    uint32_t plain[2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool is_plain = i > 0 && i + 1 < count && training->split[i] > 0 &&
                        training->split[i] < run->count - taken;
        uint32_t *like = &plain[training->split[i] % 2];
        if (is_plain && *like > 0 && training->split[*like] == training->split[i] &&
            chunks[*like].first->block->piece == PIECE_LAYER + (uint32_t)run->layer) {
            chunks[i] = chunks[*like];
            taken += training->split[i];
            continue;
        }
        *like = is_plain ? i : *like;
        packer.chunk = &chunks[i];
        chunks[i] = (Chunk){packer.next};
        for (uint32_t piece = 0; i == 0 && piece <= PIECE_EMBEDDING; piece++)
            pack(&packer, piece, blocks->copies[piece]);
        chunks[i].layers = packer.next;
        for (uint32_t left = training->split[i]; left > 0;) {
            uint32_t index = training->split[i] - left;
            uint32_t copies =
                MIN(MIN(left, run->count - taken), treated_alike(&training->recipe, index));
            pack_block(&packer,
                       blocks_of_layer(blocks, &training->recipe, PIECE_LAYER + run->layer, index),
                       copies);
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
    for (ptrdiff_t i = 0; are_alike && a->first != b->first && i < a->end - a->first; i++)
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
    return is_mirrored && !ends_share_a_rank(training) ? embedding->table.trainable : 0;
}
