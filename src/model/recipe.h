/* How a model is trained, apart from the sizes of its layout. */
#pragma once

#include "cluster/stack.h"

typedef enum {
    PRECISION_BF16,
    PRECISION_FP16,
    PRECISION_FP8,
    PRECISION_MXFP8,
    PRECISION_NVFP4
} Precision;
typedef enum { RECOMPUTE_NONE, RECOMPUTE_SELECTIVE, RECOMPUTE_FULL } Recompute;
typedef enum { ATTENTION_FLASH, ATTENTION_UNFUSED } Attention;
typedef enum { CP_RING, CP_ALLTOALL, CP_ALLGATHER, CP_ALLTOALL_RING } CpComm;
typedef enum { EP_ALLTOALL, EP_DEEPEP, EP_ALLGATHER, EP_HYBRIDEP } EpComm;
typedef enum { GRADIENTS_FP32, GRADIENTS_16_BIT } Gradients;
typedef enum { ACCUMULATE_SHARDED, ACCUMULATE_UNSHARDED, ACCUMULATE_BY_PIPELINE } Accumulate;
typedef enum { LORA_QKV, LORA_ATTENTION, LORA_ALL } LoraTargets;
typedef enum { BASE_16_BIT, BASE_NF4 } BaseWeights;
typedef enum {
    OPTIMIZER_ADAM,
    OPTIMIZER_ADAM_BF16,
    OPTIMIZER_PURE_BF16,
    OPTIMIZER_ADAM_8_BIT,
    OPTIMIZER_MUON
} Optimizer;
typedef enum {
    OFFLOAD_OPTIMIZER,
    OFFLOAD_WEIGHTS,
    OFFLOAD_ACTIVATIONS,
    OFFLOAD_EXPERT_ACTIVATIONS
} Offload;
typedef enum { GRAPHS_NONE, GRAPHS_PARTIAL, GRAPHS_FULL } CudaGraphs;

/* The parts of a layer that Megatron can compute again. Some lie inside others. */
typedef enum {
    MODULE_CORE_ATTN,
    MODULE_LAYERNORM,
    MODULE_MOE_ACT,
    MODULE_MLA_UP_PROJ,
    MODULE_MLP,
    MODULE_SHARED_EXPERTS,
    MODULE_MOE,
} Module;

extern const char *const precision_names[];
extern const char *const attention_names[];
extern const char *const recompute_names[];
extern const char *const cp_comm_names[];
extern const char *const ep_comm_names[];
extern const char *const optimizer_names[];
extern const char *const offload_names[];
extern const char *const module_names[];

/* What attention needs to know of packed documents. Zeroed where a sequence is one document. */
typedef struct {
    double tokens; /* the one length that would cost the same */
    double spread; /* the standard deviation of one sequence's cost, over its mean */
} Documents;

typedef struct {
    char *model;
    uint32_t micro_batch;
    uint32_t global_batch;
    uint32_t seq;
    char *doc_length;
    int precision; /* Precision */
    bool fp8_attention;
    bool fp8_param_gather;
    int gradients;   /* Gradients */
    int grad_reduce; /* likewise */
    uint32_t zero;
    uint32_t shard_group;
    int accumulate;        /* Accumulate */
    int optimizer;         /* Optimizer */
    int recompute;         /* Recompute */
    int recompute_modules; /* a bit for each Module */
    uint32_t recompute_layers;
    int offload; /* a bit for each Offload */
    uint32_t offload_layers;
    uint32_t loss_chunks;
    bool in_place_loss;
    uint32_t lora_rank;
    int lora_targets; /* LoraTargets */
    int base_weights; /* BaseWeights */
    bool sequence_parallel;
    bool no_sequence_parallel;
    int attention; /* Attention */
    int cp_comm;   /* CpComm */
    int ep_comm;   /* EpComm */
    bool fused_experts;
    int cuda_graphs; /* CudaGraphs */
    int stack;       /* an index into stack_names */
    uint32_t mtp_layers;
    uint32_t image_tokens;
    bool freeze_vision;
    char *layer_split;
    uint32_t layers_per_chunk;
    /* No flag sets these. They are known once the job is settled. */
    int64_t traits; /* of its stack, a bit for each StackTrait */
    Documents documents;
} Recipe;

extern const Field recipe_fields[];

/* Whether the layers' products run on fewer than 16 bits. */
static inline bool recipe_is_narrow(const Recipe *recipe)
{
    return recipe->precision >= PRECISION_FP8;
}

static inline bool recipe_has(const Recipe *recipe, StackTrait trait)
{
    return recipe->traits >> trait & 1;
}

static inline bool recipe_offloads(const Recipe *recipe, Offload what)
{
    return recipe->offload & 1 << what;
}
