/* Measured collectives, each beside its prediction. */
#pragma once

#include "measure/series.h"

typedef struct {
    const Series *series;
    const Timing *point;
    double predicted_us;
} ComparedPoint;

typedef struct {
    GArray *points; /* of ComparedPoint */
    SizeErrors errors;
} Comparison;

/* It borrows from `series`. */
Comparison *comparison_new(const GPtrArray *series, const Comm *comm, Notes *notes, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Of the absolute errors, over all sizes. */
double comparison_mean_error(const Comparison *comparison);

static inline double compared_error(const ComparedPoint *compared)
{
    return compared->predicted_us / compared->point->time_us - 1;
}
