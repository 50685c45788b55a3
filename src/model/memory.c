#include "model/memory.h"

#include "base/units.h"

static bool has_blocks_of_stage_before(const Training *training, const Chunk *chunks,
                                       uint32_t stage)
{
    for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
        if (stage == 0 || !chunks_are_alike(&chunks[i], &chunks[i - 1]))
            return false;
    return true;
}

/* `stages` may be NULL. */
static Memory measure(const Training *training, const Chunk *chunks, const StepOptions *step,
                      const Cluster *cluster, StageMemory *stages, double most_excess_bytes)
{
    const Stack *stack = &cluster->stacks[training->recipe.stack];
    Memory memory = {stages, .capacity_bytes = cluster->gpu.memory_gib * BYTES_PER_GIB};
    for (uint32_t i = 0; i < training->layout.pp; i++) {
        /* A later stage never has more passes in flight. */
        if (!stages && !training->is_folded && has_blocks_of_stage_before(training, chunks, i))
            continue;
        StageMemory stage = stage_peak(training, stack, chunks, step, i);
        if (stages)
            stages[i] = stage;
        if (stage.total_bytes > memory.peak_bytes) {
            memory.peak_bytes = stage.total_bytes;
            memory.fullest = i;
        }
        memory.reserve_bytes = cluster->gpu.reserve_gib * BYTES_PER_GIB;
        if (training->recipe.zero < 2)
            memory.reserve_bytes += stack->fragmented_share * memory.peak_bytes;
        if (memory_excess_bytes(&memory) > most_excess_bytes)
            break;
    }
    return memory;
}

Memory memory_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                 const Cluster *cluster)
{
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    return measure(training, chunks, step, cluster, g_new(StageMemory, training->layout.pp),
                   G_MAXDOUBLE);
}

Memory memory_peak_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Cluster *cluster)
{
    return memory_peak_up_to(training, blocks, step, cluster, G_MAXDOUBLE);
}

Memory memory_peak_up_to(const Training *training, const Blocks *blocks, const StepOptions *step,
                         const Cluster *cluster, double most_excess_bytes)
{
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    return measure(training, chunks, step, cluster, NULL, most_excess_bytes);
}

uint64_t memory_whole_peak_bytes(const Memory *memory)
{
    return operators_whole_bytes(memory->peak_bytes);
}

void memory_clear(Memory *memory)
{
    g_clear_pointer(&memory->stages, g_free);
}
