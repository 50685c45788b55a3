#include "model/savings.h"

#include "model/piece.h"

/* torchtitan's default, and more where a chunk would be longer than this. */
enum { USUAL_LOSS_CHUNKS = 8, MOST_CHUNK_TOKENS = 4096, MOST_LOSS_CHUNKS = 1024 };

unsigned savings_modules_of(const Training *training, const Cluster *cluster)
{
    unsigned modules = 0;
    for (uint32_t piece = PIECE_LAYER; piece < piece_count(&training->shape); piece++) {
        Operators ops;
        operators_start(&ops, training, cluster);
        piece_list(&ops, piece);
        for (const Operator *op = ops.list; op < ops.list + ops.count; op++)
            modules |= op->scope.modules;
    }
    return modules;
}

uint32_t savings_module_sets(const Training *training, const Cluster *cluster,
                             unsigned sets[MOST_MODULE_SETS])
{
    if (!training_has(training, TRAIT_MODULAR_LAYERS))
        return 0;
    /* By what they cost: next to nothing; products; products and the experts' traffic. */
    const unsigned additions[MOST_MODULE_SETS] = {
        1U << MODULE_LAYERNORM | 1U << MODULE_MOE_ACT | 1U << MODULE_MLA_UP_PROJ |
            (training->recipe.attention == ATTENTION_UNFUSED ? 1U << MODULE_CORE_ATTN : 0),
        1U << MODULE_MLP | 1U << MODULE_SHARED_EXPERTS, 1U << MODULE_MOE};
    unsigned own = savings_modules_of(training, cluster);
    unsigned set = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < MOST_MODULE_SETS; i++) {
        set |= additions[i] & own;
        if (set & 1U << MODULE_MOE)
            set &= ~(1U << MODULE_MOE_ACT | 1U << MODULE_SHARED_EXPERTS);
        if (additions[i] & own)
            sets[count++] = set;
    }
    return count;
}

bool savings_has_plain_selective(const Training *training)
{
    return training->recipe.attention == ATTENTION_UNFUSED ||
           training_has(training, TRAIT_SELECTIVE_BY_OPERATOR);
}

uint32_t savings_loss_chunks(const Training *training)
{
    double tokens = training_tokens(training);
    if (!training_has(training, TRAIT_CHUNKED_LOSS) || tokens < USUAL_LOSS_CHUNKS)
        return 1;
    uint32_t chunks = USUAL_LOSS_CHUNKS;
    while (tokens > (double)chunks * MOST_CHUNK_TOKENS && chunks < MOST_LOSS_CHUNKS)
        chunks *= 2;
    return chunks;
}

uint32_t savings_fewest_layers(uint32_t longest_chunk, LayersFit *fits, void *context)
{
    uint32_t too_few = 0;
    uint32_t enough = longest_chunk;
    while (too_few + 1 < enough) {
        uint32_t middle = (too_few + enough) / 2;
        *(fits(context, middle) ? &enough : &too_few) = middle;
    }
    return enough < longest_chunk ? enough : 0;
}

uint32_t savings_longest_chunk(const Training *training)
{
    uint32_t longest = 1;
    for (uint32_t i = 0; i < training_positions(training); i++)
        longest = MAX(longest, training->split[i]);
    return training_has(training, TRAIT_MEGATRON_FLAGS) ? longest : 1;
}
