#include "model/kernels.h"

#include <math.h>

#include "base/quadrature.h"
#include "base/units.h"

#define FLOPS_PER_NS_AT_ONE_TFLOPS 1e3
/* Speed grows as this power of the watts: 0.60 from B200 to GB300, 0.56 from MI300X to MI325X. */
#define POWER_EXPONENT 0.6
#define TILE 128.0
/* A tile of 128 x 128 does less work for each byte that it loads than one of 256 x 128. */
#define SMALL_TILE_EFFICIENCY 0.92
/* Tensor cores load 16 bytes at a time. */
#define ALIGNMENT 8.0
/* The attention efficiencies are those of heads whose keys and values are each 128 wide. */
#define USUAL_HEAD_WIDTHS 256.0
/* Flash attention's backward pass has five products where the forward pass has two. */
#define BACKWARD_FLOPS 2.5
/* Going backward, softmax and dropout read their output as well as the gradient. */
#define BACKWARD_SCORE_BYTES 1.2
/* A scan's backward pass builds the chunks' states again; it is timed at 2.7 to 3.1 times. */
#define BACKWARD_SCAN 3.0
#define SCAN_CHUNK 64.0

static const double operand_bytes[] = {
    [OPERANDS_16_BIT] = 2, [OPERANDS_FP8] = 1, [OPERANDS_FP4] = 0.5 + 1.0 / 16};

static double fixed_ns(const Gpu *gpu)
{
    return gpu->kernel_us * NS_PER_US;
}

static double hbm_ns(const Gpu *gpu, double bytes)
{
    return bytes / (gpu->hbm_GBps * gpu->hbm_efficiency);
}

double kernels_memory_ns(const Kernels *kernels, double bytes)
{
    const Gpu *gpu = kernels->gpu;
    /* HBM has grown faster than the SMs that index, convert and sum what it brings. */
    double sm_ns = gpu->sm_GBps > 0 ? bytes / (gpu->sm_GBps * gpu->sms) : 0;
    return bytes > 0 ? fixed_ns(gpu) + in_quadrature(hbm_ns(gpu, bytes), sm_ns) : 0;
}

double kernels_clock(const Gpu *gpu)
{
    if (gpu->power_watts <= 0)
        return gpu->sustained_clock;
    return gpu->sustained_clock * pow(gpu->power_watts / gpu->rated_watts, POWER_EXPONENT);
}

/* Of 16-bit work, for a kernel that reaches `efficiency` in a short burst at the rated power. */
static double flops_per_ns(const Gpu *gpu, double efficiency)
{
    return gpu->bf16_tflops * FLOPS_PER_NS_AT_ONE_TFLOPS * MIN(efficiency * kernels_clock(gpu), 1);
}

static double speedup_of(const Gpu *gpu, Operands operands)
{
    if (operands == OPERANDS_FP4)
        return gpu->fp4_tflops * gpu->fp4_share * gpu->sustained_fp4 / gpu->bf16_tflops;
    return operands == OPERANDS_FP8 ? gpu->fp8_tflops * gpu->fp8_share / gpu->bf16_tflops : 1;
}

/* The work that whole tiles in whole waves amount to, over the work that is wanted. */
static double padding(Product product, double sms, double tile_m, double tile_n)
{
    double tiles = ceil(product.m / tile_m) * ceil(product.n / tile_n) * product.count;
    return ceil(tiles / sms) * sms * tile_m * tile_n / (product.m * product.n * product.count);
}

static double arithmetic_ns(const Gpu *gpu, Product product)
{
    double least_padding = MIN(
        MIN(padding(product, gpu->sms, 2 * TILE, TILE), padding(product, gpu->sms, TILE, 2 * TILE)),
        padding(product, gpu->sms, TILE, TILE) / SMALL_TILE_EFFICIENCY);
    /* Narrow operands go through the depth faster, but a tile's start and end take as long. */
    double depth = product.k / speedup_of(gpu, product.operands) + gpu->gemm_depth;
    double flops = 2 * product.m * product.n * depth * product.count;
    /* Libraries split the depth, or pick other tiles, and so escape part of the padding. */
    return flops * pow(least_padding, gpu->wave_share) / flops_per_ns(gpu, gpu->gemm_efficiency);
}

static bool is_aligned(double width)
{
    return fmod(width, ALIGNMENT) < 0.5;
}

/* Each matrix that has a misaligned width is copied to or from a padded one. */
static double realigning_ns(const Kernels *kernels, Product product)
{
    double values = 0;
    if (!is_aligned(product.k))
        values += product.m * product.k;
    if (!is_aligned(product.n))
        values += product.m * product.n;
    if (values > 0)
        values += product.k * product.n;
    return kernels_memory_ns(kernels, 2 * operand_bytes[OPERANDS_16_BIT] * values * product.count);
}

double kernels_product_ns(const Kernels *kernels, Product product)
{
    const Gpu *gpu = kernels->gpu;
    double input_bytes = operand_bytes[product.operands] * product.k * (product.m + product.n);
    double bytes = product.count * (input_bytes + product.output_bytes * product.m * product.n);
    /* The experts' kernels run on several streams, so they fill the waves together. */
    double further_kernels = product.is_kernel_each ? MAX(product.count - 1, 0) : 0;
    /* Loads and arithmetic hide each other, but not wholly where they are alike. */
    return fixed_ns(gpu) + further_kernels * gpu->expert_us * NS_PER_US +
           in_quadrature(arithmetic_ns(gpu, product), hbm_ns(gpu, bytes)) +
           realigning_ns(kernels, product);
}

/* What a score costs, beside one of the usual 16-bit head going forward. The products grow with
 * the head's width; the softmax, which runs beside them on other units, does not. */
static double score_cost(const Kernels *kernels, AttentionShape shape, bool is_backward)
{
    const Gpu *gpu = kernels->gpu;
    double products = (shape.qk_dim + shape.v_dim) / USUAL_HEAD_WIDTHS /
                      speedup_of(gpu, shape.is_fp8 ? OPERANDS_FP8 : OPERANDS_16_BIT);
    double softmax = gpu->softmax_share;
    double forward = in_quadrature(products * sqrt(1 - softmax * softmax), softmax);
    if (!is_backward)
        return forward;
    double share = kernels->has_best_attention ? gpu->attention_backward_share : 1;
    /* The sums of three gradients leave no room for the larger tiles that favour wide heads. */
    return MAX(forward, products) * BACKWARD_FLOPS / share;
}

double kernels_flash_ns(const Kernels *kernels, AttentionShape shape, bool is_backward)
{
    const Gpu *gpu = kernels->gpu;
    double efficiency =
        kernels->stack->attention_share *
        (kernels->has_best_attention ? gpu->attention_efficiency : gpu->attention_fa2_efficiency);
    /* A window cuts through the tiles at its far end too. */
    double keys = CLAMP(shape.context / 2, shape.keys, shape.keys + TILE);
    double launches = MIN(shape.context / shape.piece, ceil(2 * keys / shape.piece));
    /* A sink is one more score of a query, so whatever it costs does not grow with the keys. */
    keys += shape.has_sinks ? gpu->sink_keys : 0;
    /* A block of queries starts and ends once a launch, which takes as long in either pass. */
    double block_cost =
        keys * score_cost(kernels, shape, is_backward) +
        launches * gpu->attention_ramp_tokens / 2 * score_cost(kernels, shape, false);
    /* Blocks differ in length, and the last ones end alone. Going backward they are more even. */
    double blocks =
        shape.heads * shape.queries / TILE + gpu->attention_tail * gpu->sms / (is_backward ? 2 : 1);
    double flops = 2 * USUAL_HEAD_WIDTHS * TILE * block_cost * blocks;
    return launches * fixed_ns(gpu) + flops / flops_per_ns(gpu, efficiency);
}

double kernels_unfused_ns(const Kernels *kernels, AttentionShape shape, bool is_backward)
{
    const Gpu *gpu = kernels->gpu;
    /* The whole square is computed, and masked afterwards. Going backward there are two of each. */
    Product scores = {shape.queries, shape.context, shape.qk_dim, shape.heads};
    Product output = {shape.queries, shape.v_dim, shape.context, shape.heads};
    double products_ns = arithmetic_ns(gpu, scores) + arithmetic_ns(gpu, output);
    /* Heads are views into one buffer, which nothing pads, so they miss the tensor cores. */
    if (!is_aligned(shape.qk_dim) || !is_aligned(shape.v_dim))
        products_ns /= gpu->misaligned_share;
    double bytes = shape.heads * shape.queries * shape.context * kernels->stack->score_bytes;
    return is_backward ? 2 * products_ns + kernels_memory_ns(kernels, bytes * BACKWARD_SCORE_BYTES)
                       : products_ns + kernels_memory_ns(kernels, bytes);
}

double kernels_scan_ns(const Kernels *kernels, ScanShape shape, bool is_backward)
{
    const Gpu *gpu = kernels->gpu;
    /* Like FlashAttention-2, these kernels gain little from the tensor cores since Ampere. */
    double efficiency = gpu->attention_fa2_efficiency * gpu->scan_share[shape.kind];
    /* Each chunk waits for the state of the one before, however few the heads. */
    double forward_ns = fixed_ns(gpu) + shape.tokens / SCAN_CHUNK * gpu->scan_chunk_us * NS_PER_US +
                        shape.flops / flops_per_ns(gpu, efficiency);
    return forward_ns * (is_backward ? BACKWARD_SCAN : 1);
}
