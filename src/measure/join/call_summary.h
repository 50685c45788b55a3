/* From joined calls to series by kind, group and size, and to the calls that a rank came late to.
 */
#pragma once

#include "measure/data/measurements.h"

/* Adds to `series` and `late`, and frees the calls. */
void call_logs_summarise(Measurements *measurements, const MeasureHints *hints, Notes *notes);
