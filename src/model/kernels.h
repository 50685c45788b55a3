/* How long the GPU takes for one operator. docs/models.md explains the forms. */
#pragma once

#include "cluster/cluster.h"

typedef struct {
    const Gpu *gpu;
    const Stack *stack;
    bool has_best_attention; /* cuDNN's or FlashAttention-3, rather than FlashAttention-2 */
} Kernels;

/* `count` products of an m x k and a k x n matrix, in one launch. */
typedef struct {
    double m;
    double n;
    double k;
    double count;
    bool is_fp8;
    double output_bytes; /* moved for each value of the result; more where it is added to a sum */
} Product;

double kernels_product_ns(const Kernels *kernels, Product product);

/* An operator that only moves that many bytes to and from memory. */
double kernels_memory_ns(const Kernels *kernels, double bytes);

/* Attention of `queries` tokens to a context, for `heads` heads of all sequences. */
typedef struct {
    double heads;
    double queries;
    double context;
    double piece; /* the tokens that one launch attends to */
    double qk_dim;
    double v_dim;
    double keys; /* that a query sees on average: half the context where it is causal */
} AttentionShape;

double kernels_flash_ns(const Kernels *kernels, AttentionShape shape, bool is_backward);
double kernels_unfused_ns(const Kernels *kernels, AttentionShape shape, bool is_backward);

typedef enum { SCAN_DELTA_RULE, SCAN_CHANNEL_DECAY, SCAN_STATE_SPACE } ScanKind;

/* A recurrence over `tokens` tokens in chunks, for `heads` heads of all sequences. */
typedef struct {
    ScanKind kind;
    double heads;
    double tokens;
    double flops; /* of the forward pass, in all */
} ScanShape;

double kernels_scan_ns(const Kernels *kernels, ScanShape shape, bool is_backward);
