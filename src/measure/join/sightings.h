/* What debug logs add to timed ones: the sizes of groups, and NCCL's choice of algorithm. */
#pragma once

#include "measure/data/measurements.h"

/* Gives the group the shape on which calls of its kind and that size were seen, if there is only
 * one. */
void sightings_find_shape(const GArray *sightings, uint64_t bytes, CallGroup *group);

/* Gives timed points their algorithm. Other sightings become series with no times. */
void sightings_merge(Measurements *measurements, const MeasureHints *hints, Notes *notes);
