/* Generations of training software. Each is a section of configs/stacks.ini. */
#pragma once

#include "base/field.h"
#include "cluster/stack_list.h"

extern const char *const stack_names[STACK_COUNT + 1];

/* What a stack does, where others do otherwise: id, and name in configs/stacks.ini. */
#define STACK_TRAITS(ROW)                                                                          \
    ROW(TRAIT_BEST_ATTENTION, "best-attention")                                                    \
    ROW(TRAIT_FUSED_GRADIENT_SUM, "fused-gradient-sum")                                            \
    ROW(TRAIT_KEEPS_CAST_WEIGHTS, "keeps-cast-weights")                                            \
    ROW(TRAIT_FP8_GATHERS, "fp8-gathers")                                                          \
    ROW(TRAIT_REGATHERS_INPUT, "regathers-input")                                                  \
    ROW(TRAIT_OVERLAPS_WEIGHT_GRADIENT, "overlaps-weight-gradient")                                \
    ROW(TRAIT_SELECTIVE_BY_OPERATOR, "selective-by-operator")                                      \
    ROW(TRAIT_REPLAY_STOPS_EARLY, "replay-stops-early")                                            \
    ROW(TRAIT_DEFAULT_DROPOUT, "default-dropout")                                                  \
    ROW(TRAIT_UNFUSED_GATE, "unfused-gate")                                                        \
    ROW(TRAIT_PADS_VOCAB, "pads-vocab")                                                            \
    ROW(TRAIT_CHUNK_BUCKETS, "chunk-buckets")                                                      \
    ROW(TRAIT_GROWING_BUCKETS, "growing-buckets")                                                  \
    ROW(TRAIT_SCATTERED_SENDS, "scattered-sends")                                                  \
    ROW(TRAIT_16_BIT_GRADIENTS, "16-bit-gradients")                                                \
    ROW(TRAIT_16_BIT_SHARDED_GRADIENTS, "16-bit-sharded-gradients")                                \
    ROW(TRAIT_16_BIT_SHARDED_REDUCE, "16-bit-sharded-reduce")                                      \
    ROW(TRAIT_ALL_REDUCES_SHARDS, "all-reduces-shards")                                            \
    ROW(TRAIT_LAZY_GRADIENTS, "lazy-gradients")                                                    \
    ROW(TRAIT_ZERO_2_GATHERS, "zero-2-gathers")                                                    \
    ROW(TRAIT_REPLICAS_EVERY_PASS, "replicas-every-pass")                                          \
    ROW(TRAIT_ROOT_UNIT, "root-unit")                                                              \
    ROW(TRAIT_AUTOCAST, "autocast")                                                                \
    ROW(TRAIT_FP32_NORMS, "fp32-norms")                                                            \
    ROW(TRAIT_FUSED_PROJECTIONS, "fused-projections")                                              \
    ROW(TRAIT_REPLAYS_LOSS_CHUNKS, "replays-loss-chunks")                                          \
    ROW(TRAIT_FUSED_DISPATCH, "fused-dispatch")                                                    \
    ROW(TRAIT_OVERLAPS_TP, "overlaps-tp")                                                          \
    ROW(TRAIT_MODULAR_LAYERS, "modular-layers")                                                    \
    ROW(TRAIT_CHUNKED_LOSS, "chunked-loss")                                                        \
    ROW(TRAIT_DATA_PARALLEL_ONLY, "data-parallel-only")                                            \
    ROW(TRAIT_BALANCES_IN_TURN, "balances-in-turn")                                                \
    ROW(TRAIT_UNFUSED_EXPERT_BIAS, "unfused-expert-bias")                                          \
    ROW(TRAIT_MEGATRON_FLAGS, "megatron-flags")

#define TRAIT_ID(id, name) id,
typedef enum { STACK_TRAITS(TRAIT_ID) TRAIT_COUNT } StackTrait;
extern const char *const trait_names[TRAIT_COUNT + 1];

/* Jobs whose predictions are about equally far off. */
typedef enum { JOB_KIND_DENSE, JOB_KIND_EXPERTS, JOB_KIND_TUNING, JOB_KIND_COUNT } JobKind;
extern const char *const job_kind_names[JOB_KIND_COUNT + 1];

typedef struct {
    int64_t traits; /* a bit for each StackTrait */
    double launch_us;
    double step_overhead_ms;
    double memory_passes;
    double attention_share;
    double score_bytes;
    double logit_bytes;
    double optimizer_bytes;
    double fp8_cast_bytes;
    double tp_hidden_share;
    double collective_wait_us;
    double logit_peak_bytes;
    double split_logit_bytes;
    double workspace_gib;
    double update_bytes;
    double fragmented_share;
    double calibrated_error;
    int calibrated_jobs; /* a bit for each JobKind */
} Stack;

static inline bool stack_has(const Stack *stack, StackTrait trait)
{
    return stack->traits >> trait & 1;
}
