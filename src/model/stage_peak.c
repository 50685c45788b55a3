#include "model/stage_peak.h"

#include "base/units.h"
#include "model/held.h"
#include "model/update.h"

/* Megatron-Bridge's guides report a few GB of fixed buffers. */
#define GRAPH_BYTES (2.0 * BYTES_PER_GIB)

const char *const memory_kind_names[MEMORY_KIND_COUNT] = {"weights",     "gradients", "optimizer",
                                                          "activations", "logits",    "buffers"};

/* A backward pass, block by block, that starts with the most in flight. */
typedef struct {
    const Training *training;
    bool frees;    /* activations and gathered weights; with several chunks, others' come instead */
    bool has_root; /* the model's ends are one unit of FSDP */
    double gradient_bytes[WEIGHTS_COUNT]; /* that a trainable weight leaves on this rank */
    double all_gradient_bytes;
    double most_unsharded_bytes; /* what the stage's whole gradients have beyond its shards */
    double fixed_bytes;          /* of buffers */
    double gathered_bytes;       /* that stay from the forward pass */
    double root_weights;         /* trainable */
    double root_gradient_bytes;
    double reducing_bytes; /* the last block's whole gradient, on its way out */
    StageMemory now;
    StageMemory peak;
} Walk;

static double sum_of(const double *bytes)
{
    double total = 0;
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        total += bytes[kind];
    return total;
}

static void look(Walk *walk, MemoryKind kind, double more_bytes, double buffer_bytes,
                 double unsharded_bytes)
{
    StageMemory moment = walk->now;
    moment.bytes[kind] += more_bytes;
    moment.bytes[MEMORY_BUFFERS] +=
        walk->fixed_bytes + walk->gathered_bytes + buffer_bytes +
        MIN(walk->root_gradient_bytes + unsharded_bytes, walk->most_unsharded_bytes);
    moment.total_bytes = sum_of(moment.bytes);
    if (moment.total_bytes > walk->peak.total_bytes)
        walk->peak = moment;
}

static bool is_in_root(const Walk *walk, const Stretch *stretch)
{
    return walk->has_root && !piece_is_layer(stretch->block->piece);
}

static double flow_bytes(const Walk *walk, const Stretch *stretch, Flow flow)
{
    Weights weights = weights_of_both(stretch->weights);
    return weights_flow_bytes(walk->training, &weights, flow);
}

/* What ZeRO-3 gathers just for this block's pass. */
static double fetched_bytes(const Walk *walk, const Stretch *stretch)
{
    return stretch && walk->training->recipe.zero == 3 && !is_in_root(walk, stretch)
               ? flow_bytes(walk, stretch, FLOW_GATHER)
               : 0;
}

static void finish_copies(Walk *walk, const Stretch *stretch, double copies)
{
    const Block *block = stretch->block;
    double *bytes = walk->now.bytes;
    if (walk->frees)
        bytes[MEMORY_ACTIVATIONS] -= copies * block->held_bytes;
    if (is_in_root(walk, stretch)) {
        walk->root_gradient_bytes =
            VALUE_BYTES * MIN(walk->root_gradient_bytes / VALUE_BYTES +
                                  copies * block->weights[WEIGHTS_DENSE].trainable,
                              walk->root_weights);
        return;
    }
    if (walk->frees && walk->training->recipe.zero == 2 && training_shards_weights(walk->training))
        walk->gathered_bytes -= copies * flow_bytes(walk, stretch, FLOW_GATHER);
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
        bytes[MEMORY_GRADIENTS] +=
            copies * walk->gradient_bytes[set] * block->weights[set].trainable;
    bytes[MEMORY_GRADIENTS] = MIN(bytes[MEMORY_GRADIENTS], walk->all_gradient_bytes);
    walk->reducing_bytes = flow_bytes(walk, stretch, FLOW_REDUCE);
}

static void run_copy(Walk *walk, const Stretch *stretch, const Stretch *next)
{
    const Block *block = stretch->block;
    double ahead_bytes = fetched_bytes(walk, next);
    double gathered_bytes = fetched_bytes(walk, stretch) + ahead_bytes;
    if (block->logit_bytes + block->loss_bytes > 0) {
        look(walk, MEMORY_LOGITS, block->loss_bytes, gathered_bytes, walk->reducing_bytes);
        walk->now.bytes[MEMORY_LOGITS] =
            MAX(walk->now.bytes[MEMORY_LOGITS] - block->logit_bytes, 0);
    }
    look(walk, MEMORY_ACTIVATIONS, block->working_bytes, gathered_bytes + block->passing_bytes,
         walk->reducing_bytes);
    finish_copies(walk, stretch, 1);
    /* Its 16-bit gradient is copied into the buffer that is reduced. */
    double made_bytes =
        is_in_root(walk, stretch) ? 0 : VALUE_BYTES * weights_of_both(stretch->weights).trainable;
    look(walk, MEMORY_BUFFERS, 0, ahead_bytes, walk->reducing_bytes + made_bytes);
}

/* Memory changes evenly from copy to copy, so only the first two and the last can have the most. */
static void run_chunk(Walk *walk, const Chunk *chunk)
{
    for (const Stretch *stretch = chunk->end; stretch-- > chunk->first;) {
        uint32_t leading = MIN(stretch->copies - 1, 2);
        for (uint32_t i = 0; i < leading; i++)
            run_copy(walk, stretch, stretch);
        if (stretch->copies > leading + 1)
            finish_copies(walk, stretch, stretch->copies - leading - 1);
        run_copy(walk, stretch, stretch > chunk->first ? stretch - 1 : NULL);
    }
}

static void add_states(Walk *walk, const Load *load)
{
    const Training *training = walk->training;
    const Recipe *recipe = &training->recipe;
    bool is_unsharded =
        recipe->zero >= 2 && !training_reduces_every_pass(training) && training->micro_batches > 1;
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        const Weights *weights = &load->weights[set];
        WeightStates states = weights_states(training, weights, set);
        double whole_bytes = training_gradient_bytes(training) * weights->trainable;
        /* PyTorch's FSDP sums whole gradients in the type that it is going to reduce. */
        if (is_unsharded && recipe_has(recipe, TRAIT_LAZY_GRADIENTS))
            whole_bytes = weights_flow_bytes(training, weights, FLOW_REDUCE);
        double *host_bytes = &walk->now.host_bytes;
        bool is_away = recipe_offloads(recipe, OFFLOAD_WEIGHTS);
        *(is_away ? host_bytes : &walk->now.bytes[MEMORY_WEIGHTS]) += states.weight_bytes;
        *(recipe_offloads(recipe, OFFLOAD_OPTIMIZER) ? host_bytes
                                                     : &walk->now.bytes[MEMORY_OPTIMIZER]) +=
            states.optimizer_bytes;
        *host_bytes += recipe_offloads(recipe, OFFLOAD_OPTIMIZER) ? states.gradient_bytes : 0;
        double kept_bytes = is_unsharded ? whole_bytes : is_away ? 0 : states.gradient_bytes;
        walk->all_gradient_bytes += kept_bytes;
        walk->gradient_bytes[set] = kept_bytes / MAX(weights->trainable, 1);
        walk->most_unsharded_bytes += whole_bytes - kept_bytes;
    }
    bool starts_without = recipe_has(recipe, TRAIT_LAZY_GRADIENTS) &&
                          training->micro_batches == 1 && training->chunks == 1;
    walk->now.bytes[MEMORY_GRADIENTS] = starts_without ? 0 : walk->all_gradient_bytes;
    /* DDP's buckets are a second copy of them. */
    if (recipe_has(recipe, TRAIT_AUTOCAST) && recipe->zero == 0 &&
        layout_dp(&training->layout) * training->layout.cp > 1)
        walk->fixed_bytes += walk->all_gradient_bytes;
}

static void add_buffers(Walk *walk, const Chunk *chunk, uint32_t *seen_pieces)
{
    const Training *training = walk->training;
    for (const Stretch *stretch = chunk->first; stretch < chunk->end; stretch++) {
        const Block *block = stretch->block;
        /* A 16-bit gradient for each shape of matrix, before it is added to the sum. */
        if (!training_has(training, TRAIT_LAZY_GRADIENTS) && !(*seen_pieces & 1U << block->piece))
            walk->fixed_bytes += VALUE_BYTES * block->matrix_weights;
        *seen_pieces |= 1U << block->piece;
        if (is_in_root(walk, stretch))
            walk->root_weights += stretch->copies * stretch->weights[WEIGHTS_DENSE].trainable;
        if (training_shards_weights(training) && fetched_bytes(walk, stretch) <= 0)
            walk->gathered_bytes += stretch->copies * flow_bytes(walk, stretch, FLOW_GATHER);
    }
}

/* The root unit is reduced last, once its weights are gone. Then the optimizer runs. */
static void end_step(Walk *walk, const Stack *stack, const Load *load)
{
    const Training *training = walk->training;
    Weights root = {walk->root_weights, walk->root_weights};
    walk->gathered_bytes = walk->now.bytes[MEMORY_ACTIVATIONS] = walk->now.bytes[MEMORY_LOGITS] = 0;
    look(walk, MEMORY_BUFFERS, 0, 0, weights_flow_bytes(training, &root, FLOW_REDUCE));
    if (training->recipe.zero > 0 || stack->update_bytes <= 0)
        return;
    walk->fixed_bytes = 0;
    look(walk, MEMORY_BUFFERS, stack->update_bytes * update_own_weights(training, load), 0, 0);
}

StageMemory stage_peak(const Training *training, const Stack *stack, const Chunk *chunks,
                       const StepOptions *step, uint32_t stage)
{
    Load load = load_of_stage(training, chunks, stage);
    Held held = held_at_most(training, chunks, step, stage);
    Walk walk = {
        training,
        .frees = training->chunks == 1,
        .has_root = training_shards_weights(training) && training_has(training, TRAIT_ROOT_UNIT),
        .fixed_bytes = stack->workspace_gib * BYTES_PER_GIB +
                       (training->recipe.cuda_graphs == GRAPHS_NONE ? 0 : GRAPH_BYTES),
        .now = {.bytes = {[MEMORY_ACTIVATIONS] = held.bytes, [MEMORY_LOGITS] = held.logit_bytes},
                .host_bytes = held.offloaded_bytes},
    };
    add_states(&walk, &load);
    uint32_t seen_pieces = 0;
    for (uint32_t chunk = 0; chunk < training->chunks; chunk++)
        add_buffers(&walk, &chunks[training_position(training, stage, chunk)], &seen_pieces);
    for (uint32_t chunk = training->chunks; chunk-- > 0;) {
        const Chunk *own = &chunks[training_position(training, stage, chunk)];
        bool is_as_next =
            chunk + 2 < training->chunks &&
            chunks_are_alike(own, &chunks[training_position(training, stage, chunk + 1)]);
        if (!is_as_next)
            run_chunk(&walk, own);
    }
    end_step(&walk, stack, &load);
    return walk.peak;
}
