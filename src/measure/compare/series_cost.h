/* What a cost model predicts for a measured series, and how far off it is. */
#pragma once

#include "comm/comm.h"
#include "measure/data/series.h"

/* Where the series' ranks sit on a cluster. Fails where they cannot. */
bool series_shape(const Series *series, const Comm *comm, GroupShape *shape, GError **error);

/* Whether the cost model has one of the choices that the series was held to. */
bool series_is_served(const Series *series, GroupShape shape, const Comm *comm);

CommCost series_cost(const Series *series, GroupShape shape, const Timing *point, const Comm *comm,
                     Notes *notes);

double series_predict_us(const Series *series, GroupShape shape, const Timing *point,
                         const Comm *comm, Notes *notes);

/* Sums of absolute errors, on either side of 1 MiB. Starts zeroed. */
typedef struct {
    double sum[2];
    uint32_t count[2];
} SizeErrors;

enum { SIZES_SMALL, SIZES_LARGE };

static inline int size_class(uint64_t size_bytes)
{
    return size_bytes >= UINT64_C(1) << 20 ? SIZES_LARGE : SIZES_SMALL;
}

void size_errors_add(SizeErrors *errors, const Timing *point, double predicted_us);

/* Not finite where there is no such point. */
double size_errors_mean(const SizeErrors *errors, int sizes);
