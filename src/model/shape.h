/* A model's dimensions and its list of layers. A plain value to copy; shape_keys.h fills it. */
#pragma once

#include "base/field.h"

enum {
    MOST_KINDS = 16,
    KIND_KEYS_BYTES = 48,
    MOST_DISTINCT_LAYERS = 12,
    MOST_LAYER_RUNS = 1024,
    LONG_LABEL_BYTES = 1001,
    NO_KIND = UINT8_MAX,
};

/* Each half is an index into `layer_kinds`, or NO_KIND. */
typedef struct {
    uint8_t mixer;
    uint8_t mlp;
} Layer;

/* Like layers, one after another. */
typedef struct {
    uint16_t layer; /* an index into `distinct` */
    uint16_t count;
} LayerRun;

typedef struct {
    Layer distinct[MOST_DISTINCT_LAYERS];
    uint32_t distinct_count;
    uint32_t predicting; /* the one that multi-token prediction adds; it may be in no run */
    uint32_t used_kinds; /* a bit each, of the layers in runs */
    uint32_t run_count;
    LayerRun runs[MOST_LAYER_RUNS];
} LayerList;

/* An encoder of images, and the matrices that merge its patches into tokens. */
typedef struct {
    uint32_t layers; /* 0 for none */
    uint32_t hidden;
    uint32_t ffn_hidden;
    uint32_t heads;
    bool gated_mlp;
    uint32_t patch_values;
    uint32_t positions;
    uint32_t token_patches;
    uint32_t image_tokens;
    uint32_t window_patches;
    uint32_t full_layers;
    uint32_t mergers;
    uint32_t merger_input;
    uint32_t merger_hidden[2];
} Tower;

typedef enum { DROPOUT_NO, DROPOUT_YES } Dropout;

typedef enum {
    ACTIVATION_UNKNOWN,
    ACTIVATION_SILU,
    ACTIVATION_GELU,
    ACTIVATION_OFFSET_GELU, /* gpt-oss's gate */
    ACTIVATION_SQUARED_RELU
} Activation;

/* What costs nothing, but a launcher must be told. Only a config.json has it; 0 is unknown. */
typedef struct {
    double rotary_base;
    double norm_epsilon;
    double balance_loss; /* the coefficient of the loss that evens the experts' load */
    double activation_limit;
    Activation activation;
} Numerics;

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
    bool qkv_bias;
    bool output_bias;
    bool mlp_bias;
    bool post_norms;
    bool parallel_block;
    bool capped_logits;
    int dropout; /* Dropout; unset to leave it to the stack */
    uint32_t declared_mtp_layers;
    char layer_pattern[LONG_LABEL_BYTES]; /* as written; "" where the other keys imply it */
    char not_modelled[LONG_LABEL_BYTES];  /* names, between commas */
    Tower tower;
    Numerics numerics;
    /* What only one kind of layer reads is a structure of that kind's file. */
    _Alignas(uint32_t) unsigned char kind_keys[MOST_KINDS][KIND_KEYS_BYTES];
    LayerList list; /* once it is settled */
} ModelShape;

#define LIMIT_LAYERS 10000
#define LIMIT_WIDTH 4194304
#define LIMIT_HEADS 65536

static inline uint32_t shape_qk_dim(const ModelShape *shape)
{
    return shape->head_dim + shape->rope_head_dim;
}

/* The matrices of an MLP: 3 if it is gated. */
static inline double shape_mlp_matrices(const ModelShape *shape)
{
    return shape->gated_mlp ? 3 : 2;
}
