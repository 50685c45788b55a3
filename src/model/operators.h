/* Adds operators to the rows of a block, with their forward and backward times. */
#pragma once

#include "model/block.h"
#include "model/kernels.h"

#define VALUE_BYTES 2.0

/* What recompute and the host need to know of a row, beyond its times. */
typedef struct {
    double product_ns;      /* its forward matrix products */
    double alternate_share; /* of those, what PyTorch's selective recompute runs again */
    bool is_attention;
    unsigned forward_operators;
} RowDetail;

typedef struct {
    const Training *training;
    const Comm *comm;
    Kernels kernels;
    Block *block;
    double pace; /* of the slowest rank, beside a typical one */
    RowDetail details[BLOCK_ROWS];
    double saved_bytes;          /* what the backward pass needs, with no recompute */
    double score_bytes;          /* of that, the scores of unfused attention */
    double product_output_bytes; /* of that, what PyTorch's selective recompute keeps */
    unsigned backward_operators;
} Operators;

/* The others add to the last row. */
void operators_row(Operators *ops, const char *name);
RowDetail *operators_detail(Operators *ops);

void operators_time(Operators *ops, Phase phase, double time_ns);

/* A linear layer of `count` matrices of `inputs` x `outputs`, each for `tokens` tokens. */
typedef struct {
    double tokens;
    double inputs;
    double outputs;
    double count;
    WeightSet set;
    bool stays_16_bit;
} Linear;

void operators_linear(Operators *ops, Linear linear);

/* By the values that a fully fused kernel would read and write. */
void operators_pointwise(Operators *ops, double forward_values, double backward_values);

/* Of `values` 16-bit values. It is dropped where the group has one rank. */
void operators_collective(Operators *ops, Phase phase, CollectiveKind kind, Group group,
                          double values, Start start);

/* The collectives of a layer whose outputs are split over TP, and of one whose inputs are. */
void operators_column_parallel(Operators *ops, double width);
void operators_row_parallel(Operators *ops, double width);

/* Whole nanoseconds and bytes. What is past a limit stays just past it. */
int64_t operators_whole_ns(double time_ns);
uint64_t operators_whole_bytes(double bytes);
