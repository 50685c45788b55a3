/* From what each file said to one account of the job. */
#pragma once

#include "measure/data/measurements.h"

/* Once every file is read: joins, pools and sums up. Fails where that leaves nothing. */
bool measurements_join(Measurements *measurements, const MeasureHints *hints, Notes *notes,
                       GError **error);
