/* Softmax attention between its projections, with each way in which CP shares a sequence. */
#pragma once

#include "model/operators.h"
#include "model/rules.h"

/* On one TP rank. */
typedef struct {
    double heads;
    double kv_heads;
    double qk_dim;
    double v_dim;
    double window;          /* the most keys that a query sees; 0 for all before it */
    double chunk;           /* tokens that are like a sequence of their own; 0 for all */
    bool values_are_keys;   /* so that only keys travel, and are kept */
    unsigned input_modules; /* that can make its inputs again, a bit for each Module */
    CpComm cp_comm;
    bool has_sinks;
} AttentionCore;

/* The keys that a causal query sees on average. */
double attention_mean_keys(const Training *training, double window, double chunk);

/* Its rows, from the queries, keys and values up to the output. It keeps all four. */
void attention_core_list(Operators *ops, const AttentionCore *core);

/* Heads and key heads are the whole model's. */
void attention_core_add_rules(const Training *training, uint32_t heads, uint32_t kv_heads,
                              CpComm cp_comm, Rules *rules);
