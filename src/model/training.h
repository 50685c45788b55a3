/* A model, a recipe and a layout that are known to go together. */
#pragma once

#include "cluster/layout.h"
#include "model/recipe.h"
#include "model/shape.h"
#include "workload/placement.h"

typedef struct {
    ModelShape shape;
    Recipe recipe; /* settled; its texts are borrowed */

    int overlap; /* a bit for each Overlap */
    Layout layout;
    uint32_t chunks;
    bool is_folded;        /* see Placement */
    double expert_load;    /* of the busiest rank, over the mean */
    bool has_one_fp8_copy; /* its GPU reads an fp8 matrix either way round */
    uint32_t micro_batches;
    uint32_t *split; /* the layers at each position */
} Training;

static inline void training_clear(Training *training)
{
    g_clear_pointer(&training->split, g_free);
}

static inline bool training_has(const Training *training, StackTrait trait)
{
    return recipe_has(&training->recipe, trait);
}

/* Multi-token layers and a vision tower weigh on the end stages as layers of another kind would. */
static inline bool training_has_unlike_layers(const ModelShape *shape, const Recipe *recipe)
{
    return shape->list.run_count > 1 || recipe->mtp_layers > 0 || recipe->image_tokens > 0;
}

static inline uint32_t training_positions(const Training *training)
{
    return training->layout.pp * training->chunks;
}

static inline uint32_t training_position(const Training *training, uint32_t stage, uint32_t chunk)
{
    return placement_position((Placement){training->layout.pp, training->is_folded}, stage, chunk);
}

static inline uint32_t training_stage_at(const Training *training, uint32_t position)
{
    return placement_stage_at((Placement){training->layout.pp, training->is_folded}, position);
}

/* Of one micro-batch, on one rank of CP. */
static inline double training_tokens(const Training *training)
{
    return (double)training->recipe.micro_batch * training->recipe.seq / training->layout.cp;
}

/* Those that a rank holds between matrix products. */
static inline double training_own_tokens(const Training *training)
{
    return training_tokens(training) /
           (training->recipe.sequence_parallel ? training->layout.tp : 1);
}

static inline double training_gradient_bytes(const Training *training)
{
    return training->recipe.gradients == GRADIENTS_FP32 ? 4 : 2;
}

/* FSDP: a rank keeps only its shard of the weights, and gathers them for each micro-batch. */
static inline bool training_shards_weights(const Training *training)
{
    return training->recipe.zero == 3 ||
           (training->recipe.zero == 2 && training_has(training, TRAIT_ZERO_2_GATHERS));
}

static inline bool training_reduces_every_pass(const Training *training)
{
    int accumulate = training->recipe.accumulate;
    return training->recipe.zero >= 2 &&
           (accumulate == ACCUMULATE_SHARDED ||
            (accumulate == ACCUMULATE_BY_PIPELINE && training->layout.pp == 1));
}

static inline bool training_has_master_weights(const Training *training)
{
    return training->recipe.optimizer != OPTIMIZER_PURE_BF16 &&
           training->recipe.optimizer != OPTIMIZER_ADAM_8_BIT;
}

/* Whether trainable weights are fp32, and are cast in each product that reads them. */
static inline bool training_autocasts(const Training *training)
{
    return training_has(training, TRAIT_AUTOCAST) && training->recipe.zero == 0 &&
           training_has_master_weights(training);
}
