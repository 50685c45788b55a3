#include "cluster/rank_order.h"

#include <string.h>

#include "base/names.h"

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

RankStrides rank_strides(const uint32_t size[DIMENSION_COUNT], RankOrder order)
{
    RankStrides strides = {.size = {size[0], size[1], size[2], size[3]}};
    uint32_t stride = 1;
    for (size_t place = 0; place < DIMENSION_COUNT; place++) {
        Dimension dimension = dimension_at(order, place);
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

static bool numbers_alike(const RankStrides *a, const RankStrides *b)
{
    for (Dimension d = 0; d < DIMENSION_COUNT; d++)
        if (a->size[d] > 1 && a->stride[d] != b->stride[d])
            return false;
    return true;
}

RankOrder rank_order_simplest(RankStrides own)
{
    for (RankOrder order = 0;; order++) {
        RankStrides strides = rank_strides(own.size, order);
        if (numbers_alike(&own, &strides))
            return order;
    }
}

enum { NAME_EP = DIMENSION_COUNT, NAME_COUNT };

static const char *const names[NAME_COUNT + 1] = {"tp", "cp", "dp", "pp", "ep", NULL};

/* The place of each name, from 1; 0 where it is left out. */
static bool read_places(const char *text, int *places, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, "-", NAME_COUNT + 1);
    for (int i = 0; words[i]; i++) {
        int name = names_find(names, words[i]);
        if (name < 0)
            return fail(error, ERROR_USAGE,
                        "--rank-order: cannot use '%.40s'; expected tp, cp, dp and pp with dashes "
                        "between them, innermost first, such as tp-cp-pp-dp",
                        text);
        if (places[name])
            return fail(error, ERROR_USAGE, "--rank-order names %s twice; expected each name once",
                        names[name]);
        places[name] = i + 1;
    }
    int ep = places[NAME_EP];
    if (ep && (ep < MAX(places[DIMENSION_TP], places[DIMENSION_CP]) ||
               (places[DIMENSION_DP] && ep > places[DIMENSION_DP])))
        return fail(error, ERROR_USAGE,
                    "--rank-order: the experts lie on a stage's TP, CP and DP ranks, and have no "
                    "place of their own; expected ep after tp and cp and before dp, or left out");
    return true;
}

static bool keeps_places(RankOrder order, const int *places)
{
    for (size_t i = 1; i < DIMENSION_COUNT; i++)
        if (places[dimension_at(order, i - 1)] > places[dimension_at(order, i)])
            return false;
    return true;
}

bool rank_order_parse(const char *text, RankOrder *order, GError **error)
{
    /* A sweep comes here for each layout, with one of the first two. */
    for (*order = 0; *order < RANK_ORDER_COUNT; ++*order)
        if (g_str_equal(text, rank_order_names[*order]))
            return true;
    int places[NAME_COUNT] = {0};
    if (!read_places(text, places, error))
        return false;
    /* Left out, TP is innermost, CP is next to it, and DP and PP are outermost. Of names with the
     * same place, the first order that fits has the usual one first. */
    if (!places[DIMENSION_CP])
        places[DIMENSION_CP] = places[DIMENSION_TP];
    for (Dimension d = DIMENSION_DP; d <= DIMENSION_PP; d++)
        places[d] = places[d] ? places[d] : NAME_COUNT + 1;
    for (*order = 0; !keeps_places(*order, places);)
        ++*order;
    return true;
}
