/* How a model is trained, apart from the sizes of its layout. */
#pragma once

#include "base/field.h"

typedef enum { PRECISION_BF16, PRECISION_FP16, PRECISION_FP8, PRECISION_MXFP8 } Precision;
typedef enum { RECOMPUTE_NONE, RECOMPUTE_SELECTIVE, RECOMPUTE_FULL } Recompute;
typedef enum { ATTENTION_FLASH, ATTENTION_UNFUSED } Attention;
typedef enum { CP_RING, CP_ALLTOALL, CP_ALLGATHER } CpComm;
typedef enum { EP_ALLTOALL, EP_DEEPEP } EpComm;
typedef enum { GRADIENTS_FP32, GRADIENTS_16_BIT } Gradients;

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
extern const char *const recompute_names[];
extern const char *const cp_comm_names[];

typedef struct {
    char *model;
    uint32_t micro_batch;
    uint32_t global_batch;
    uint32_t seq;
    int precision; /* Precision */
    int gradients; /* Gradients */
    uint32_t zero;
    int recompute; /* Recompute */
    bool sequence_parallel;
    bool no_sequence_parallel;
    int attention; /* Attention */
    int cp_comm;   /* CpComm */
    int ep_comm;   /* EpComm */
    int stack;     /* an index into stack_names */
    uint32_t mtp_layers;
    uint32_t image_tokens;
    bool freeze_vision;
    char *layer_split;
    uint32_t layers_per_chunk;
} Recipe;

extern const Field recipe_fields[];

static inline bool recipe_is_fp8(const Recipe *recipe)
{
    return recipe->precision == PRECISION_FP8 || recipe->precision == PRECISION_MXFP8;
}
