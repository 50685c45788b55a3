/*
 * What one rank does for one piece of a model and one micro-batch, as a list. Parameters and FLOPs
 * (census.h), time and rows (block_rows.h) and memory (block_memory.h) are folds over it.
 */
#pragma once

#include "model/kernels.h"
#include "model/training.h"
#include "workload/workload.h"

#define VALUE_BYTES 2.0
#define FP32_BYTES 4.0

/* What LoRA's targets, and precision, tell apart. */
typedef enum {
    MATRIX_OTHER,
    MATRIX_QKV,
    MATRIX_OUTPUT,
    MATRIX_MLP,
    MATRIX_ROUTER,
    MATRIX_HEAD
} MatrixRole;

/* A linear layer of `count` matrices of `inputs` x `outputs`, each for `tokens` tokens. */
typedef struct {
    MatrixRole role;
    double tokens;
    double inputs;
    double outputs;
    double count; /* 1 where it is left out */
    double parts; /* projections that it holds side by side; likewise */
    bool has_bias;
    double replayed_share; /* of its product, under a recompute of every other product */
    double first_part;     /* the outputs of the first, where the parts are not all alike */
    double adapters;       /* LoRA's, on each of the `count`; see tuning.h */
    double rank;
} Matrix;

typedef enum {
    KEPT_ALWAYS,
    KEPT_CHECKPOINT,    /* a layer's input, which is all that a full recompute keeps */
    KEPT_IF_TRAINED,    /* for the gradient of a norm's weights */
    KEPT_PRODUCT_INPUT, /* for the weight gradient of the next matrix, in that product's type */
    KEPT_CAST_INPUT,    /* the same, but a 16-bit copy is kept anyway */
    KEPT_BY_POLICY, /* only under a recompute of every other product, which keeps nothing else */
} KeptKind;

typedef enum {
    OPERATOR_ROW, /* starts a row of the results */
    OPERATOR_MATRIX,
    OPERATOR_WEIGHTS,   /* norms, taps and the like, whose work is another operator's */
    OPERATOR_TABLE,     /* weights that are looked up */
    OPERATOR_POINTWISE, /* by the values that a fully fused kernel would read and write */
    OPERATOR_LOSS,
    OPERATOR_ATTENTION,
    OPERATOR_SCAN,
    OPERATOR_COLLECTIVE,
    OPERATOR_KEPT, /* a tensor that the backward pass needs */
} OperatorKind;

/* What holds for a stretch of operators. */
typedef struct {
    unsigned modules; /* that they lie in, a bit for each Module */
    WeightSet set;
    bool is_frozen;       /* its weights get no gradient */
    bool is_forward_only; /* no gradient passes through it */
    bool is_routed;       /* its shapes depend on the router, so only a full graph captures it */
} Scope;

typedef struct {
    OperatorKind kind;
    Scope scope;
    union {
        struct {
            const char *name;
            const char *replay_name;
        } row;
        Matrix matrix;
        double weights;
        struct {
            double forward_values;
            double backward_values;
        } pointwise;
        double logits;
        AttentionShape attention;
        ScanShape scan;
        struct {
            Phase phase;
            Work work;       /* with no compute */
            double least_ns; /* of its transfer, where a library's own kernel bounds it */
        } collective;
        struct {
            KeptKind kind;
            double values; /* of 16 bits */
        } kept;
    };
} Operator;

enum { MOST_OPERATORS = 160 };

typedef struct {
    const Training *training;
    const Cluster *cluster; /* may be NULL for a layout of one rank */
    Scope scope;            /* of the operators that are added next */
    const char *replay_row; /* likewise */
    double encoder_span;    /* above 0 in an encoder, whose tokens each attend to that many */
    uint32_t count;
    Operator list[MOST_OPERATORS];
} Operators;

void operators_start(Operators *ops, const Training *training, const Cluster *cluster);

void operators_add(Operators *ops, Operator op);
void operators_row(Operators *ops, const char *name);
void operators_matrix(Operators *ops, Matrix matrix);
void operators_weights(Operators *ops, double weights);
void operators_pointwise(Operators *ops, double forward_values, double backward_values);
void operators_keep(Operators *ops, KeptKind kind, double values);

/* Of `values` 16-bit values. It is dropped, and NULL, where the group has one rank. */
Work *operators_collective(Operators *ops, Phase phase, CollectiveKind kind, Group group,
                           double values, Start start);

static inline void operators_enter(Operators *ops, Module module)
{
    ops->scope.modules |= 1U << module;
}

static inline void operators_leave(Operators *ops, Module module)
{
    ops->scope.modules &= ~(1U << module);
}

static inline double matrix_weights(const Matrix *matrix)
{
    return matrix->count * matrix->inputs * matrix->outputs;
}

static inline double matrix_adapter_weights(const Matrix *matrix)
{
    return matrix->adapters > 0 ? matrix->count * matrix->rank *
                                      (matrix->adapters * matrix->inputs + matrix->outputs)
                                : 0;
}

/* The router and the head stay in 16 bits, and get no adapter. */
static inline bool matrix_is_of_layer(const Matrix *matrix)
{
    return matrix->role != MATRIX_ROUTER && matrix->role != MATRIX_HEAD;
}

/* The parameters that an operator holds, adapters aside. */
double operator_weights(const Operator *op);

/* Those that it trains, adapters included. */
double operator_trainable_weights(const Operator *op);

/* Of its forward pass. Only products, attention and scans count. */
double operator_flops(const Operator *op);

/* Whole nanoseconds and bytes. What is past a limit stays just past it. */
int64_t operators_whole_ns(double time_ns);
uint64_t operators_whole_bytes(double bytes);
