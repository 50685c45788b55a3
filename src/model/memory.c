#include "model/memory.h"

#include "base/units.h"
#include "model/operators.h"

/* An fp32 copy of the weight, and Adam's two moments. */
#define OPTIMIZER_BYTES 12.0

/* For cuBLAS and attention, and rotary tables: what SimuMax's dense runs have left over. */
#define WORKSPACE_BYTES (0.35 * BYTES_PER_GIB)

const char *const memory_kind_names[MEMORY_KIND_COUNT] = {"weights",     "gradients", "optimizer",
                                                          "activations", "logits",    "buffers"};

static void add_states(const Training *training, const Load *load, double *bytes)
{
    const Recipe *recipe = &training->recipe;
    double weights = load->weights[WEIGHTS_DENSE] + load->weights[WEIGHTS_EXPERT];
    double own = load_optimized_weights(training, load);
    double gradient_bytes = training_gradient_bytes(training);
    /* Under FSDP the fp32 shard is the weight, and is cast as it is gathered. */
    bytes[MEMORY_WEIGHTS] = recipe->zero == 3 ? FP32_BYTES * own : VALUE_BYTES * weights;
    bytes[MEMORY_GRADIENTS] = recipe->zero >= 2 ? FP32_BYTES * own : gradient_bytes * weights;
    bytes[MEMORY_OPTIMIZER] = (OPTIMIZER_BYTES - (recipe->zero == 3 ? FP32_BYTES : 0)) * own;
    /* The optimizer needs 16-bit gradients in fp32. */
    if (recipe->zero < 2 && gradient_bytes < FP32_BYTES && recipe->precision == PRECISION_FP16)
        bytes[MEMORY_OPTIMIZER] += FP32_BYTES * own;
}

static double buffer_bytes(const Training *training, const Chunk *chunks, uint32_t stage,
                           double *working_bytes)
{
    const Recipe *recipe = &training->recipe;
    double layer_weights = 0;
    double scratch_weights = 0;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < training->chunks; i++) {
        const Chunk *chunk = &chunks[training_position(training, stage, i)];
        for (const Stretch *stretch = chunk->first; stretch < chunk->end; stretch++) {
            const Block *block = stretch->block;
            layer_weights = MAX(layer_weights, weights_in_all(block->weights));
            scratch_weights += seen & 1U << block->piece ? 0 : block->matrix_weights;
            seen |= 1U << block->piece;
            *working_bytes = MAX(*working_bytes, block->working_bytes);
        }
    }
    /* The layer at work and the one being fetched, and a whole gradient on its way out. */
    if (recipe->zero >= 2)
        return layer_weights * ((recipe->zero == 3 ? 2 * VALUE_BYTES : 0) + VALUE_BYTES +
                                training_gradient_bytes(training));
    /* A 16-bit gradient for each shape of matrix, before it is added to the sum. */
    return VALUE_BYTES * scratch_weights;
}

typedef struct {
    double bytes;
    double logit_bytes; /* of the passes whose logits, or their gradients, are there at once */
} Held;

/* The most that the schedule holds on a stage, found by walking its order. */
static Held most_held(const Training *training, const Chunk *chunks, const StepOptions *step,
                      uint32_t stage)
{
    g_auto(PassCursor) cursor =
        pass_cursor_start(schedules[step->schedule], &step->pipeline, stage);
    Held now = {0};
    Held most = {0};
    uint32_t freed = 0;
    /* After a full round of backward passes, the order only repeats. */
    for (Pass pass; freed <= training_positions(training) && pass_cursor_next(&cursor, &pass);) {
        const Load *load = &chunks[training_position(training, stage, pass.chunk)].load;
        if (pass.kind == PASS_FORWARD) {
            now = (Held){now.bytes + load->held_bytes, now.logit_bytes + load->logit_bytes};
            most = (Held){MAX(most.bytes, now.bytes), MAX(most.logit_bytes, now.logit_bytes)};
        } else if (pass_frees_activations(pass.kind)) {
            now = (Held){now.bytes - load->held_bytes, now.logit_bytes - load->logit_bytes};
            freed++;
        }
    }
    return most;
}

static double sum_of(const double *bytes)
{
    double total = 0;
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        total += bytes[kind];
    return total;
}

static StageMemory memory_of_stage(const Training *training, const Stack *stack,
                                   const Chunk *chunks, const StepOptions *step, uint32_t stage)
{
    Load load = load_of_stage(training, chunks, stage);
    StageMemory memory = {0};
    add_states(training, &load, memory.bytes);
    double working_bytes = 0;
    memory.bytes[MEMORY_BUFFERS] =
        WORKSPACE_BYTES + buffer_bytes(training, chunks, stage, &working_bytes);
    Held held = most_held(training, chunks, step, stage);
    /* One pass's logits are gone before a layer's backward pass begins; others' are still there. */
    bool has_peak_in_head = load.logit_bytes > working_bytes;
    memory.bytes[MEMORY_LOGITS] = held.logit_bytes - (has_peak_in_head ? 0 : load.logit_bytes);
    memory.bytes[MEMORY_ACTIVATIONS] = held.bytes + (has_peak_in_head ? 0 : working_bytes);
    memory.total_bytes = sum_of(memory.bytes);
    if (training->recipe.zero > 0)
        return memory;
    StageMemory at_step = {0};
    add_states(training, &load, at_step.bytes);
    at_step.bytes[MEMORY_BUFFERS] = stack->update_bytes * load_optimized_weights(training, &load);
    at_step.total_bytes = sum_of(at_step.bytes);
    return at_step.total_bytes > memory.total_bytes ? at_step : memory;
}

static bool has_blocks_of_stage_before(const Training *training, const Chunk *chunks,
                                       uint32_t stage)
{
    for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
        if (stage == 0 || !chunks_are_alike(&chunks[i], &chunks[i - 1]))
            return false;
    return true;
}

/* `stages` may be NULL. */
static Memory measure(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Cluster *cluster, StageMemory *stages)
{
    const Stack *stack = &cluster->stacks[training->recipe.stack];
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    Memory memory = {stages};
    for (uint32_t i = 0; i < training->layout.pp; i++) {
        /* A later stage never has more passes in flight. */
        if (!stages && !training->is_folded && has_blocks_of_stage_before(training, chunks, i))
            continue;
        StageMemory stage = memory_of_stage(training, stack, chunks, step, i);
        if (stages)
            stages[i] = stage;
        if (stage.total_bytes > memory.peak_bytes) {
            memory.peak_bytes = stage.total_bytes;
            memory.fullest = i;
        }
    }
    memory.reserve_bytes = cluster->gpu.reserve_gib * BYTES_PER_GIB;
    if (training->recipe.zero < 2)
        memory.reserve_bytes += stack->fragmented_share * memory.peak_bytes;
    memory.capacity_bytes = cluster->gpu.memory_gib * BYTES_PER_GIB;
    return memory;
}

Memory memory_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                 const Cluster *cluster)
{
    return measure(training, blocks, step, cluster, g_new(StageMemory, training->layout.pp));
}

Memory memory_peak_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Cluster *cluster)
{
    return measure(training, blocks, step, cluster, NULL);
}

uint64_t memory_whole_peak_bytes(const Memory *memory)
{
    return operators_whole_bytes(memory->peak_bytes);
}

void memory_clear(Memory *memory)
{
    g_clear_pointer(&memory->stages, g_free);
}
