#include "model/memory.h"

#include <string.h>

#include "base/units.h"
#include "model/operators.h"

/* An fp32 copy of the weight, and Adam's two moments. */
#define OPTIMIZER_BYTES 12.0
#define FP32_BYTES 4.0
/* For cuBLAS and attention, and rotary tables: what SimuMax's dense runs have left over. */
#define WORKSPACE_BYTES (0.35 * BYTES_PER_GIB)
/* For each weight, while the older Megatron flattens and unscales all gradients at once: what two
 * BigScience runs show. */
#define LEGACY_STEP_BYTES 2.6
/* PyTorch's stacks have no buffers laid out in advance, and without FSDP nine in ten measured runs
 * hold about this much more than they allocate. FSDP's runs go right up to the limit. */
#define FRAGMENTED_SHARE 0.1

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

static double buffer_bytes(const Training *training, const Blocks *blocks, const Load *load)
{
    const Recipe *recipe = &training->recipe;
    double layer_weights = 0;
    double scratch_weights = 0;
    for (BlockKind kind = 0; kind < BLOCK_COUNT; kind++) {
        const Block *block = &blocks->of[kind];
        if (load->blocks[kind] == 0)
            continue;
        layer_weights =
            MAX(layer_weights, block->weights[WEIGHTS_DENSE] + block->weights[WEIGHTS_EXPERT]);
        scratch_weights += block->matrix_weights;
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
    uint32_t head_passes; /* whose logits, or their gradients, are there at once */
} Held;

/* The most that the schedule holds on a stage, found by walking its order. */
static Held most_held(const Training *training, const Load *positions, const StepOptions *step,
                      uint32_t stage)
{
    g_auto(PassCursor) cursor =
        pass_cursor_start(schedules[step->schedule], &step->pipeline, stage);
    Held now = {0};
    Held most = {0};
    uint32_t freed = 0;
    /* After a full round of backward passes, the order only repeats. */
    for (Pass pass; freed <= training_positions(training) && pass_cursor_next(&cursor, &pass);) {
        const Load *load = &positions[training_position(training, stage, pass.chunk)];
        if (pass.kind == PASS_FORWARD) {
            now = (Held){now.bytes + load->held_bytes, now.head_passes + load->blocks[BLOCK_HEAD]};
            most = (Held){MAX(most.bytes, now.bytes), MAX(most.head_passes, now.head_passes)};
        } else if (pass_frees_activations(pass.kind)) {
            now = (Held){now.bytes - load->held_bytes, now.head_passes - load->blocks[BLOCK_HEAD]};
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

static StageMemory memory_of_stage(const Training *training, const Blocks *blocks,
                                   const Load *positions, const StepOptions *step, uint32_t stage)
{
    Load load = load_of_stage(training, positions, stage);
    StageMemory memory = {0};
    add_states(training, &load, memory.bytes);
    memory.bytes[MEMORY_BUFFERS] = WORKSPACE_BYTES + buffer_bytes(training, blocks, &load);
    Held held = most_held(training, positions, step, stage);
    memory.bytes[MEMORY_ACTIVATIONS] = held.bytes;
    double working_bytes = 0;
    for (BlockKind kind = BLOCK_DENSE; kind <= BLOCK_EXPERT; kind++)
        if (load.blocks[kind] > 0)
            working_bytes = MAX(working_bytes, blocks->of[kind].working_bytes);
    /* One pass's logits are gone before a layer's backward pass begins; others' are still there. */
    double logit_bytes = blocks->of[BLOCK_HEAD].working_bytes;
    bool has_peak_in_head = held.head_passes > 0 && logit_bytes > working_bytes;
    if (held.head_passes > 0)
        memory.bytes[MEMORY_LOGITS] = logit_bytes * (held.head_passes - !has_peak_in_head);
    if (!has_peak_in_head)
        memory.bytes[MEMORY_ACTIVATIONS] += working_bytes;
    memory.total_bytes = sum_of(memory.bytes);
    if (training->recipe.stack != STACK_MEGATRON_LEGACY || training->recipe.zero > 0)
        return memory;
    StageMemory at_step = {0};
    add_states(training, &load, at_step.bytes);
    at_step.bytes[MEMORY_BUFFERS] = LEGACY_STEP_BYTES * load_optimized_weights(training, &load);
    at_step.total_bytes = sum_of(at_step.bytes);
    return at_step.total_bytes > memory.total_bytes ? at_step : memory;
}

static bool has_blocks_of_stage_before(const Training *training, const Load *positions,
                                       uint32_t stage)
{
    for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
        if (stage == 0 ||
            memcmp(positions[i].blocks, positions[i - 1].blocks, sizeof positions->blocks) != 0)
            return false;
    return true;
}

/* `stages` may be NULL. */
static Memory measure(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Gpu *gpu, StageMemory *stages)
{
    g_autofree Load *positions = loads_of_positions(training, blocks);
    Memory memory = {stages};
    for (uint32_t i = 0; i < training->layout.pp; i++) {
        /* A later stage never has more passes in flight. */
        if (!stages && !training->is_folded && has_blocks_of_stage_before(training, positions, i))
            continue;
        StageMemory stage = memory_of_stage(training, blocks, positions, step, i);
        if (stages)
            stages[i] = stage;
        if (stage.total_bytes > memory.peak_bytes) {
            memory.peak_bytes = stage.total_bytes;
            memory.fullest = i;
        }
    }
    memory.reserve_bytes = gpu->reserve_gib * BYTES_PER_GIB;
    if (!stack_is_megatron(training->recipe.stack) && training->recipe.zero < 2)
        memory.reserve_bytes += FRAGMENTED_SHARE * memory.peak_bytes;
    memory.capacity_bytes = gpu->memory_gib * BYTES_PER_GIB;
    return memory;
}

Memory memory_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                 const Gpu *gpu)
{
    return measure(training, blocks, step, gpu, g_new(StageMemory, training->layout.pp));
}

Memory memory_peak_of(const Training *training, const Blocks *blocks, const StepOptions *step,
                      const Gpu *gpu)
{
    return measure(training, blocks, step, gpu, NULL);
}

uint64_t memory_whole_peak_bytes(const Memory *memory)
{
    return operators_whole_bytes(memory->peak_bytes);
}

void memory_clear(Memory *memory)
{
    g_clear_pointer(&memory->stages, g_free);
}
