/* From joined calls to series by kind, group and size, and to the calls that a rank came late to.
 */
#pragma once

#include "measure/data/measurements.h"

/* A wait counts as lateness from both of these on. Ranks in step differ by tens of microseconds. */
#define LATE_WAIT_US 100.0
#define LATE_SHARE_OF_TRANSFER 0.25

static inline bool call_is_late(CollectiveKind kind, double least_us, double most_us)
{
    return collective_is_symmetric(kind) &&
           most_us - least_us >= MAX(LATE_WAIT_US, LATE_SHARE_OF_TRANSFER * least_us);
}

/* Adds to `series` and `late`, and frees the calls. */
void call_logs_summarise(Measurements *measurements, const MeasureHints *hints, Notes *notes);
