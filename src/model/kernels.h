/* How long the GPU takes for one operator. docs/kernels.md explains the forms. */
#pragma once

#include "cluster/cluster.h"

typedef struct {
    const Gpu *gpu;
    const Stack *stack;
    bool has_best_attention; /* cuDNN's or FlashAttention-3, rather than FlashAttention-2 */
} Kernels;

/* The speed of arithmetic under the power limit, beside a short burst at the rated power. */
double kernels_clock(const Gpu *gpu);

/* An operator that only moves that many bytes to and from memory. */
double kernels_memory_ns(const Kernels *kernels, double bytes);

typedef enum { OPERANDS_16_BIT, OPERANDS_FP8, OPERANDS_FP4 } Operands;

/* `count` products of an m x k and a k x n matrix. The casts of the operands are not included. */
typedef struct {
    double m;
    double n;
    double k;
    double count;
    Operands operands;
    double output_bytes; /* moved for each value of the result; more where it is added to a sum */
    bool is_kernel_each; /* as experts are, unless one fused kernel takes them all */
} Product;

double kernels_product_ns(const Kernels *kernels, Product product);

/* Attention of `queries` tokens to a context, for `heads` heads of all sequences. */
typedef struct {
    double heads;
    double queries;
    double context;
    double keys;  /* that a query sees, on average: half the context where it is causal */
    double piece; /* the tokens that one launch attends to */
    double qk_dim;
    double v_dim;
    bool is_fp8;
    bool has_sinks;
} AttentionShape;

double kernels_flash_ns(const Kernels *kernels, AttentionShape shape, bool is_backward);
double kernels_unfused_ns(const Kernels *kernels, AttentionShape shape, bool is_backward);

/* The core of a recurrent layer, which goes through each sequence chunk by chunk. */
typedef struct {
    ScanKind kind;
    double tokens; /* of one sequence */
    double flops;  /* going forward, of all heads and sequences */
} ScanShape;

double kernels_scan_ns(const Kernels *kernels, ScanShape shape, bool is_backward);
