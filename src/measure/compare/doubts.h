/* Reasons not to trust a measurement, or the cluster that it is set beside. */
#pragma once

#include "comm/comm.h"
#include "measure/data/measurements.h"

/* Notes where the logs name another GPU than the cluster's, or look unhealthy on it. */
void measurements_note_doubts(const Measurements *measurements, const Comm *comm, Notes *notes);
