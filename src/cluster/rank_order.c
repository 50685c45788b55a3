#include "cluster/rank_order.h"

const char *const rank_order_names[RANK_ORDER_COUNT + 1] = {
    "tp-cp-dp-pp", "tp-cp-pp-dp", "tp-dp-cp-pp", "tp-dp-pp-cp", "tp-pp-cp-dp",
    "tp-pp-dp-cp", "cp-tp-dp-pp", "cp-tp-pp-dp", "cp-dp-tp-pp", "cp-dp-pp-tp",
    "cp-pp-tp-dp", "cp-pp-dp-tp", "dp-tp-cp-pp", "dp-tp-pp-cp", "dp-cp-tp-pp",
    "dp-cp-pp-tp", "dp-pp-tp-cp", "dp-pp-cp-tp", "pp-tp-cp-dp", "pp-tp-dp-cp",
    "pp-cp-tp-dp", "pp-cp-dp-tp", "pp-dp-tp-cp", "pp-dp-cp-tp", NULL,
};

static const char initials[] = "tcdp";

static Dimension dimension_at(RankOrder order, size_t place)
{
    return (Dimension)(strchr(initials, rank_order_names[order][place * strlen("tp-")]) - initials);
}

RankStrides rank_strides(const Layout *layout)
{
    RankStrides strides = {.size = {layout->tp, layout->cp, layout_dp(layout), layout->pp}};
    uint32_t stride = 1;
    for (size_t place = 0; place < DIMENSION_COUNT; place++) {
        Dimension dimension = dimension_at(layout->order, place);
        strides.stride[dimension] = stride;
        stride *= strides.size[dimension];
    }
    return strides;
}

uint32_t rank_strides_rank(const RankStrides *strides, Seat seat)
{
    uint32_t tp = strides->size[DIMENSION_TP];
    uint32_t cp = strides->size[DIMENSION_CP];
    return seat.index % tp * strides->stride[DIMENSION_TP] +
           seat.index / tp % cp * strides->stride[DIMENSION_CP] +
           seat.index / tp / cp * strides->stride[DIMENSION_DP] +
           seat.stage * strides->stride[DIMENSION_PP];
}
