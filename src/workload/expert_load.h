/* Uneven load on the experts of a workload that was read from a file. */
#pragma once

#include "workload/workload.h"

/* Multiplies the sizes of the collectives over EP, and the compute of the experts' rows: those that
 * have "expert" or "moelayer" in their name, or failing that, those with such a collective. */
void workload_load_experts(Workload *workload, double factor);
