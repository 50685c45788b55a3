#include "model/weights.h"

#include "model/operators.h"

/* Four bits, a byte of scale for 64, and an fp32 scale of those for 256. */
#define NF4_BYTES 0.516
/* Four bits, and a byte of scale for 16. */
#define NVFP4_BYTES 0.5625
#define MXFP8_BYTES (1 + 1.0 / 32)

double narrow_value_bytes(const Recipe *recipe)
{
    return recipe->precision == PRECISION_NVFP4 ? NVFP4_BYTES : 1;
}

bool weights_keep_casts(const Training *training)
{
    const Recipe *recipe = &training->recipe;
    return recipe_is_narrow(recipe) && recipe_has(recipe, TRAIT_KEEPS_CAST_WEIGHTS) &&
           !training_shards_weights(training) && recipe->base_weights != BASE_NF4;
}

double weights_shards(const Training *training, WeightSet set)
{
    Group group = set == WEIGHTS_DENSE ? GROUP_DP : GROUP_DP_EP;
    return training->recipe.zero > 0 ? layout_group_ranks(&training->layout, group) : 1;
}

/* Each pass needs the matrix scaled or laid out along its own side, but for Blackwell's plain fp8.
 * Frozen matrices that are stored in fp8 are transposed as they are used, as in MLPerf's LoRA. */
static double cast_copy_bytes(const Training *training)
{
    if (training->recipe.precision == PRECISION_FP8)
        return training->has_one_fp8_copy ||
                       (training->recipe.fp8_param_gather && training->recipe.lora_rank > 0)
                   ? 1
                   : 2;
    return 2 * (training->recipe.precision == PRECISION_MXFP8 ? MXFP8_BYTES : NVFP4_BYTES);
}

static double frozen_bytes(const Training *training, const Weights *weights, double usual_bytes)
{
    double quantised = training->recipe.base_weights == BASE_NF4 ? weights->in_layers : 0;
    return NF4_BYTES * quantised + usual_bytes * (weights->all - weights->trainable - quantised);
}

static double moment_bytes(const Training *training, const Weights *weights)
{
    /* The 8-bit kind has an fp32 scale for every 256 values. Muon keeps one momentum for Adam's
     * two. */
    static const double by_optimizer[] = {[OPTIMIZER_ADAM] = 8,
                                          [OPTIMIZER_ADAM_BF16] = 4,
                                          [OPTIMIZER_PURE_BF16] = 4,
                                          [OPTIMIZER_ADAM_8_BIT] = 2 + 8.0 / 256,
                                          [OPTIMIZER_MUON] = 8};
    double spared =
        training->recipe.optimizer == OPTIMIZER_MUON ? FP32_BYTES * weights->orthogonal : 0;
    return by_optimizer[training->recipe.optimizer] * weights->trainable - spared;
}

WeightStates weights_states(const Training *training, const Weights *weights, WeightSet set)
{
    const Recipe *recipe = &training->recipe;
    double shards = weights_shards(training, set);
    bool is_sharded = training_shards_weights(training);
    bool has_master = training_has_master_weights(training);
    /* FSDP and autocast train the fp32 copy itself, and cast it as it is used. */
    bool is_master =
        has_master && (is_sharded || training_autocasts(training)) &&
        (!recipe_offloads(recipe, OFFLOAD_OPTIMIZER) || recipe_offloads(recipe, OFFLOAD_WEIGHTS));
    bool widens_rest = recipe->base_weights == BASE_NF4 && training_autocasts(training);
    double weight_bytes = (is_master ? FP32_BYTES : VALUE_BYTES) * weights->trainable +
                          frozen_bytes(training, weights, widens_rest ? FP32_BYTES : VALUE_BYTES);
    if (weights_keep_casts(training))
        weight_bytes += (cast_copy_bytes(training) - (recipe->fp8_param_gather ? VALUE_BYTES : 0)) *
                        weights->in_layers;
    /* Beside 16-bit moments, the master stores only the 16 bits that the weight lacks. */
    double master_bytes = !has_master || is_master                   ? 0
                          : recipe->optimizer == OPTIMIZER_ADAM_BF16 ? VALUE_BYTES
                                                                     : FP32_BYTES;
    /* Under fp16 the optimizer unscales 16-bit gradients into fp32 ones. */
    if (has_master && recipe->zero < 2 && recipe->precision == PRECISION_FP16 &&
        recipe->gradients == GRADIENTS_16_BIT)
        master_bytes += FP32_BYTES;
    return (WeightStates){
        weight_bytes / (is_sharded ? shards : 1),
        training_gradient_bytes(training) * weights->trainable / (recipe->zero >= 2 ? shards : 1),
        (master_bytes * weights->trainable + moment_bytes(training, weights)) / shards,
    };
}

double weights_flow_bytes(const Training *training, const Weights *weights, Flow flow)
{
    const Recipe *recipe = &training->recipe;
    if (flow == FLOW_REDUCE)
        return (recipe->grad_reduce == GRADIENTS_FP32 ? FP32_BYTES : VALUE_BYTES) *
               weights->trainable;
    if (recipe->zero == 0)
        return 0;
    bool gathers_frozen = training_shards_weights(training);
    double bytes = VALUE_BYTES * weights->trainable +
                   (gathers_frozen ? frozen_bytes(training, weights, VALUE_BYTES) : 0);
    /* mxfp8 is gathered in 16 bits, and cast afterwards. */
    if (!recipe->fp8_param_gather || !recipe_is_narrow(recipe) ||
        recipe->precision == PRECISION_MXFP8 || recipe->base_weights == BASE_NF4)
        return bytes;
    double cast = gathers_frozen ? weights->in_layers : weights->orthogonal;
    return bytes - cast * (VALUE_BYTES - (recipe->precision == PRECISION_FP8 ? 1 : 0.5));
}

Collective weights_collective(const Training *training, const Weights *weights, WeightSet set,
                              Flow flow)
{
    bool scatters =
        training->recipe.zero > (training_has(training, TRAIT_ALL_REDUCES_SHARDS) ? 2 : 0);
    CollectiveKind reduction = scatters ? COLLECTIVE_REDUCE_SCATTER : COLLECTIVE_ALL_REDUCE;
    return (Collective){flow == FLOW_GATHER ? COLLECTIVE_ALL_GATHER : reduction,
                        set == WEIGHTS_DENSE ? GROUP_DP : GROUP_DP_EP,
                        operators_whole_bytes(weights_flow_bytes(training, weights, flow))};
}

Collective weights_among_replicas(const Training *training, Collective reduce, WeightSet set)
{
    Group replicas = set == WEIGHTS_DENSE ? GROUP_REPLICAS : GROUP_REPLICAS_EP;
    if (layout_group_ranks(&training->layout, replicas) == 1)
        return (Collective){0};
    return (Collective){
        COLLECTIVE_ALL_REDUCE, replicas,
        operators_whole_bytes((double)reduce.bytes / weights_shards(training, set))};
}
