/* Finding a port that carries less than its siblings. */
#pragma once

#include "watch/port.h"

/* Sets `lag` on each of an array of Port, which have been watched for that many intervals. A port
 * lags where it carries less than `least_share` of what its siblings do, or has a link that much
 * slower. */
void lag_mark(GPtrArray *ports, uint64_t interval_count, double least_share);
