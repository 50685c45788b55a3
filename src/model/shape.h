/* A transformer's dimensions, and what follows from them alone. */
#pragma once

#include "base/field.h"

typedef struct {
    char name[LABEL_BYTES];
    char description[LABEL_BYTES];
    uint32_t layers;
    uint32_t hidden;
    uint32_t ffn_hidden;
    uint32_t heads;
    uint32_t kv_heads;
    uint32_t head_dim; /* under MLA, of queries and keys without the rotary part */
    uint32_t vocab;
    bool gated_mlp;
    bool tied_embeddings;
    uint32_t experts; /* 0 for a dense model */
    uint32_t top_k;
    uint32_t expert_ffn_hidden;
    uint32_t shared_ffn_hidden;
    uint32_t dense_layers; /* those that lead a model with experts */
    uint32_t q_lora_rank;
    uint32_t kv_lora_rank; /* above 0 for MLA */
    uint32_t rope_head_dim;
    uint32_t v_head_dim;
    uint32_t positions; /* of a learned position table */
    bool biases;
    bool qk_norm;
} ModelShape;

/* The keys of a model file, which are also columns of a table of runs. */
extern const Field shape_fields[];

/* Fills in what follows from other keys, and checks the rest. Its errors have no place. */
bool shape_settle(ModelShape *shape, GError **error);

static inline uint32_t shape_expert_layers(const ModelShape *shape)
{
    return shape->experts > 0 ? shape->layers - shape->dense_layers : 0;
}

static inline uint32_t shape_qk_dim(const ModelShape *shape)
{
    return shape->head_dim + shape->rope_head_dim;
}

/* The matrices of an MLP: 3 if it is gated. */
static inline double shape_mlp_matrices(const ModelShape *shape)
{
    return shape->gated_mlp ? 3 : 2;
}

double shape_parameters(const ModelShape *shape);

/* Forward and backward, with no recompute, and with causal attention counted as half. */
double shape_flops_per_token(const ModelShape *shape, uint32_t seq);
