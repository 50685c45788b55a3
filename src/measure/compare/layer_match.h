/* SimAI's rows, each beside the line of a simulation of the same workload. */
#pragma once

#include "measure/compare/comparison.h"
#include "measure/data/measurements.h"

/* The times are sums over the rows that share a line, as those of the micro-batches do. */
typedef struct {
    uint32_t count;
    LayerTimes measured;
    bool is_predicted;
    LayerTimes predicted;
} ComparedLayer;

/* What it adds to a step. */
static inline double layer_total_us(const LayerTimes *times)
{
    return times->compute_us + times->exposed_us;
}

/* Of that; not finite without a prediction. */
static inline double layer_error(const ComparedLayer *layer)
{
    return relative_error(layer_total_us(&layer->predicted), layer_total_us(&layer->measured));
}

/* Of ComparedLayer, in the order of the rows. Without a result, each row stands alone. */
GArray *layers_match(const GArray *rows, const Result *result, Notes *notes);
