#include "model/training.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "model/split.h"

enum { FIRST_MXFP8_CAPABILITY = 10 };

/* "4 or 8": the divisors of `whole` on either side of `tried`. */
static char *nearest_divisors(uint32_t whole, uint32_t tried)
{
    uint32_t below = 1;
    uint32_t above = whole;
    for (uint32_t small = 1; (uint64_t)small * small <= whole; small++) {
        const uint32_t pair[] = {small, whole / small};
        for (size_t i = 0; i < 2 && whole % small == 0; i++) {
            below = pair[i] < tried ? MAX(below, pair[i]) : below;
            above = pair[i] > tried ? MIN(above, pair[i]) : above;
        }
    }
    return below == above || above < tried ? g_strdup_printf("%u", below)
                                           : g_strdup_printf("%u or %u", below, above);
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b > 0) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* `allowed` is the number whose divisors keep all the rules for this flag. */
static bool check_divides(const char *flag, uint32_t value, const char *what, uint32_t whole,
                          uint32_t allowed, GError **error)
{
    if (whole % value == 0)
        return true;
    g_autofree char *nearest = nearest_divisors(allowed, value);
    return fail(error, ERROR_INPUT,
                "--%s %u does not divide %s, %u; expected a divisor, such as %s", flag, value, what,
                whole, nearest);
}

static bool check_multiple(const char *flag, uint32_t value, const char *what, uint64_t unit,
                           GError **error)
{
    if (value % unit == 0)
        return true;
    uint64_t below = value / unit * unit;
    g_autofree char *lower = below ? g_strdup_printf("%" PRIu64 " or ", below) : g_strdup("");
    return fail(error, ERROR_INPUT,
                "--%s %u is no multiple of %s = %" PRIu64 "; expected one, such as %s%" PRIu64,
                flag, value, what, unit, lower, below + unit);
}

static bool check_tensor_parallel(const Training *training, GError **error)
{
    const ModelShape *shape = &training->shape;
    uint32_t tp = training->layout.tp;
    uint32_t ffn = shape->experts == 0 || shape->dense_layers > 0 ? shape->ffn_hidden : 0;
    uint32_t allowed = common_divisor(shape->heads, common_divisor(ffn, shape->shared_ffn_hidden));
    /* Beyond the key heads, each of those is copied to several ranks. */
    return check_divides("tp", tp, "the heads", shape->heads, allowed, error) &&
           check_divides("tp", tp, "the MLP's width", ffn, allowed, error) &&
           check_divides("tp", tp, "the shared experts' width", shape->shared_ffn_hidden, allowed,
                         error) &&
           (tp % shape->kv_heads == 0 ||
            check_divides("tp", tp, "the key heads", shape->kv_heads,
                          common_divisor(allowed, shape->kv_heads), error));
}

static bool check_experts(const Training *training, GError **error)
{
    const ModelShape *shape = &training->shape;
    const Layout *layout = &training->layout;
    if (shape->experts == 0)
        return layout->ep == 1 ||
               fail(error, ERROR_INPUT, "the model has no experts; expected --ep 1");
    if (layout->tp > 1 && !training->recipe.sequence_parallel)
        return fail(error, ERROR_INPUT,
                    "experts need sequence parallelism when TP > 1; expected --sequence-parallel");
    return check_divides("ep", layout->ep, "the experts", shape->experts, shape->experts, error) &&
           check_divides("etp", MAX(layout->etp, 1), "an expert's width", shape->expert_ffn_hidden,
                         shape->expert_ffn_hidden, error);
}

static bool check_sequence(const Training *training, GError **error)
{
    const Recipe *recipe = &training->recipe;
    const Layout *layout = &training->layout;
    uint32_t key_heads = MAX(training->shape.kv_heads / layout->tp, 1);
    if (layout->cp > 1 && recipe->attention == ATTENTION_UNFUSED)
        return fail(error, ERROR_INPUT,
                    "CP needs a fused kernel; expected --attention flash, or --cp 1");
    return (layout->cp <= 1 ||
            check_multiple("seq", recipe->seq, "2 x CP", UINT64_C(2) * layout->cp, error)) &&
           (recipe->cp_comm == CP_RING ||
            check_divides("cp", layout->cp,
                          "the key heads on a TP rank, which --cp-comm alltoall splits", key_heads,
                          key_heads, error)) &&
           (!recipe->sequence_parallel ||
            check_multiple("seq", recipe->seq, "TP x CP (for sequence parallelism)",
                           (uint64_t)layout->tp * layout->cp, error));
}

static bool check_precision(const Recipe *recipe, const Gpu *gpu, GError **error)
{
    if (recipe_is_fp8(recipe) && gpu->fp8_tflops <= 0)
        return fail(error, ERROR_INPUT, "%s has no fp8; expected --precision bf16 or fp16",
                    gpu->name);
    if (recipe->precision == PRECISION_MXFP8 && gpu->compute_capability < FIRST_MXFP8_CAPABILITY)
        return fail(error, ERROR_INPUT, "%s has no mxfp8; expected --precision fp8", gpu->name);
    return true;
}

static bool settle_recipe(Training *training, GError **error)
{
    Recipe *recipe = &training->recipe;
    if (recipe->global_batch == 0 || recipe->seq == 0)
        return fail(error, ERROR_USAGE, "a model needs its batch; expected --%s",
                    recipe->global_batch == 0 ? "global-batch SEQUENCES" : "seq TOKENS");
    if (recipe->sequence_parallel && recipe->no_sequence_parallel)
        return fail(error, ERROR_USAGE,
                    "--sequence-parallel and --no-sequence-parallel exclude each other");
    recipe->sequence_parallel = training->layout.tp > 1 && !recipe->no_sequence_parallel;
    recipe->no_sequence_parallel = !recipe->sequence_parallel;
    /* PyTorch's first FSDP reduces in the type that it computes in. */
    bool is_16_bit = recipe->precision == PRECISION_FP16 ||
                     recipe->stack == STACK_MEGATRON_LEGACY ||
                     (recipe->stack == STACK_TORCH_EAGER && recipe->zero >= 2);
    if (recipe->gradients == CHOICE_UNSET)
        recipe->gradients = is_16_bit ? GRADIENTS_16_BIT : GRADIENTS_FP32;
    return true;
}

static bool count_micro_batches(Training *training, GError **error)
{
    const Recipe *recipe = &training->recipe;
    uint32_t dp = layout_dp(&training->layout);
    uint64_t unit = (uint64_t)dp * recipe->micro_batch;
    if (recipe->global_batch % unit != 0) {
        g_autofree char *what = g_strdup_printf("DP %u x micro-batch %u", dp, recipe->micro_batch);
        return check_multiple("global-batch", recipe->global_batch, what, unit, error);
    }
    training->micro_batches = (uint32_t)(recipe->global_batch / unit);
    if (training->micro_batches > LIMIT_MICRO_BATCHES)
        return fail(error, ERROR_INPUT, "the batch makes %u micro-batches; the limit is %u",
                    training->micro_batches, LIMIT_MICRO_BATCHES);
    return true;
}

bool training_settle(Training *training, const Cluster *cluster, Notes *notes, GError **error)
{
    return settle_recipe(training, error) &&
           check_precision(&training->recipe, &cluster->gpu, error) &&
           check_tensor_parallel(training, error) && check_experts(training, error) &&
           check_sequence(training, error) && layout_settle(&training->layout, notes, error) &&
           check_experts(training, error) && /* again, now that expert TP is known */
           layout_check_network(&training->layout, cluster, error) &&
           count_micro_batches(training, error) && split_settle(training, notes, error);
}

void training_clear(Training *training)
{
    g_clear_pointer(&training->split, g_free);
}
