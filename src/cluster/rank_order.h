/* The order in which the dimensions of a layout count its ranks. */
#pragma once

#include "base/error.h"

/* An order of TP, CP, DP and PP, innermost first. Only two have a name here. */
typedef enum {
    RANK_ORDER_PP_OUTERMOST, /* tp-cp-dp-pp, Megatron's default */
    RANK_ORDER_DP_OUTERMOST, /* tp-cp-pp-dp */
    RANK_ORDER_COUNT = 24,
} RankOrder;

typedef struct {
    uint32_t stage;
    uint32_t index; /* below layout_stage_gpus; a rank's pipeline peers have the same */
} Seat;

typedef enum { DIMENSION_TP, DIMENSION_CP, DIMENSION_DP, DIMENSION_PP, DIMENSION_COUNT } Dimension;

#define DP_OUTERMOST_RANK_ORDER "tp-cp-pp-dp"

/* Such as "tp-cp-dp-pp", innermost first. */
extern const char *const rank_order_names[RANK_ORDER_COUNT + 1];

/* A rank is the sum of its index in each dimension times that dimension's stride. */
typedef struct {
    uint32_t size[DIMENSION_COUNT];
    uint32_t stride[DIMENSION_COUNT];
} RankStrides;

RankStrides rank_strides(const uint32_t size[DIMENSION_COUNT], RankOrder order);
uint32_t rank_strides_rank(const RankStrides *strides, Seat seat);

/* Reads --rank-order: names with dashes between them, of which some may be left out. */
bool rank_order_parse(const char *text, RankOrder *order, GError **error);

/* The first order that numbers the ranks alike. */
RankOrder rank_order_simplest(RankStrides own);
