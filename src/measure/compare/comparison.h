/* Measured collectives, each beside its prediction. */
#pragma once

#include "measure/compare/series_cost.h"

typedef struct {
    const Series *series;
    const Timing *point;
    double predicted_us; /* 0 where the series is not predictable */
    Pair predicted_pair;
} ComparedPoint;

typedef struct {
    GArray *points;         /* of ComparedPoint */
    SizeErrors errors;      /* of the points with both times */
    uint32_t choices;       /* points with both NCCL's algorithm and ours */
    uint32_t other_choices; /* those among them whose algorithm or protocol differs */
} Comparison;

/* It borrows from `series`. */
Comparison *comparison_new(const GPtrArray *series, const Comm *comm, Notes *notes, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline const ComparedPoint *comparison_point(const Comparison *comparison, guint index)
{
    return &g_array_index(comparison->points, ComparedPoint, index);
}

static inline uint32_t comparison_scored_points(const Comparison *comparison)
{
    return comparison->errors.count[SIZES_SMALL] + comparison->errors.count[SIZES_LARGE];
}

/* Of the absolute errors, over all sizes. Not finite where no point has both times. */
double comparison_mean_error(const Comparison *comparison);

/* Predicted over measured, less 1. Not finite where either is 0, which stands for unknown. */
double relative_error(double predicted, double measured);

static inline double compared_error(const ComparedPoint *compared)
{
    return relative_error(compared->predicted_us, compared->point->time_us);
}
