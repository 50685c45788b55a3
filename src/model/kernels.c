#include "model/kernels.h"

#include <math.h>

#include "base/units.h"

#define FLOPS_PER_NS_AT_ONE_TFLOPS 1e3
/* A tile of 128 x 128 does less work for each byte that it loads than one of 256 x 128. */
#define SMALL_TILE_EFFICIENCY 0.92
#define TILE 128.0
/* Tensor cores load 16 bytes at a time. */
#define ALIGNMENT 8.0
/* Flash attention's backward pass has five products where the forward pass has two. */
#define BACKWARD_FLOPS 2.5
/* Going backward, softmax and dropout read their output as well as the gradient. */
#define BACKWARD_SCORE_BYTES 1.2

static double hbm_ns(const Kernels *kernels, double bytes)
{
    return bytes / (kernels->gpu->hbm_GBps * kernels->gpu->hbm_efficiency);
}

double kernels_memory_ns(const Kernels *kernels, double bytes)
{
    return bytes > 0 ? kernels->gpu->kernel_us * NS_PER_US + hbm_ns(kernels, bytes) : 0;
}

/* The work that whole tiles in whole waves amount to, over the work that is wanted. */
static double padding(Product product, double sms, double tile_m, double tile_n)
{
    double tiles = ceil(product.m / tile_m) * ceil(product.n / tile_n) * product.count;
    return ceil(tiles / sms) * sms * tile_m * tile_n / (product.m * product.n * product.count);
}

static bool is_aligned(double width)
{
    return fmod(width, ALIGNMENT) < 0.5;
}

static double arithmetic_ns(const Gpu *gpu, Product product)
{
    double least_padding = MIN(
        MIN(padding(product, gpu->sms, 2 * TILE, TILE), padding(product, gpu->sms, TILE, 2 * TILE)),
        padding(product, gpu->sms, TILE, TILE) / SMALL_TILE_EFFICIENCY);
    double tflops = gpu->gemm_efficiency *
                    (product.is_fp8 ? gpu->fp8_tflops * gpu->fp8_share : gpu->bf16_tflops);
    if (!is_aligned(product.n) || !is_aligned(product.k))
        tflops *= gpu->misaligned_share;
    /* A tile's start and end take as long as this much more depth; fp8 goes through it faster. */
    double depth = product.k + gpu->gemm_depth * (product.is_fp8 ? 2 : 1);
    double flops = 2 * product.m * product.n * depth * product.count;
    /* Libraries split the depth, or pick other tiles, and so escape part of the padding. */
    return flops * pow(least_padding, gpu->wave_share) / (tflops * FLOPS_PER_NS_AT_ONE_TFLOPS);
}

double kernels_product_ns(const Kernels *kernels, Product product)
{
    double input_bytes = (product.is_fp8 ? 1 : 2) * product.k * (product.m + product.n);
    double bytes = product.count * (input_bytes + product.output_bytes * product.m * product.n);
    double time_ns = arithmetic_ns(kernels->gpu, product);

    /* Loads and arithmetic hide each other, but not wholly where they are alike. */
    return kernels->gpu->kernel_us * NS_PER_US + hypot(time_ns, hbm_ns(kernels, bytes));
}

double kernels_flash_ns(const Kernels *kernels, AttentionShape shape, bool is_backward)
{
    const Gpu *gpu = kernels->gpu;
    double efficiency =
        kernels->has_best_attention ? gpu->attention_efficiency : gpu->attention_fa2_efficiency;
    double tflops = gpu->bf16_tflops * efficiency * kernels->stack->attention_share;
    double flops = shape.heads * shape.queries * 2 * shape.keys * (shape.qk_dim + shape.v_dim) *
                   (is_backward ? BACKWARD_FLOPS : 1);
    /* Blocks on the diagonal are half wasted, and with few blocks the longest one ends alone. */
    double ramp = 1 + gpu->attention_ramp_tokens /
                          (2 * shape.keys < shape.context ? shape.keys : shape.piece);
    double blocks = shape.heads * ceil(shape.queries / TILE);
    double tail = 1 + gpu->attention_tail * gpu->sms / blocks / (is_backward ? 2 : 1);
    double launches = shape.context / shape.piece;
    return launches * gpu->kernel_us * NS_PER_US +
           flops * ramp * tail / (tflops * FLOPS_PER_NS_AT_ONE_TFLOPS);
}

double kernels_unfused_ns(const Kernels *kernels, AttentionShape shape, bool is_backward)
{
    /* The whole square is computed, and masked afterwards. Going backward there are two of each. */
    Product scores = {shape.queries, shape.context, shape.qk_dim, shape.heads};
    Product output = {shape.queries, shape.v_dim, shape.context, shape.heads};
    double products_ns = arithmetic_ns(kernels->gpu, scores) + arithmetic_ns(kernels->gpu, output);
    double bytes = shape.heads * shape.queries * shape.context * kernels->stack->score_bytes;
    return is_backward ? 2 * products_ns + kernels_memory_ns(kernels, bytes * BACKWARD_SCORE_BYTES)
                       : products_ns + kernels_memory_ns(kernels, bytes);
}

double kernels_scan_ns(const Kernels *kernels, ScanShape shape, bool is_backward)
{
    /* Shares of the peak, and backward over forward time, in fla's and TensorRT-LLM's tables. */
    static const struct {
        double efficiency;
        double backward;
    } scans[] = {{0.08, 3}, {0.04, 3}, {0.033, 2.5}};
    double tflops = kernels->gpu->bf16_tflops * scans[shape.kind].efficiency;
    return kernels->gpu->kernel_us * NS_PER_US +
           shape.flops * (is_backward ? scans[shape.kind].backward : 1) /
               (tflops * FLOPS_PER_NS_AT_ONE_TFLOPS);
}
