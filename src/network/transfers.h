/* When flows of given sizes end, if the pipes are shared anew whenever one starts or ends. */
#pragma once

#include "base/progress.h"
#include "network/fair_share.h"

typedef struct {
    double start_ns;
    double bytes;  /* above 0 */
    double end_ns; /* the result: when its last byte has left */
} Transfer;

/* Enough for a few seconds, in flows solved. */
#define USUAL_TRANSFER_EFFORT 2e7

/* There is one transfer for each flow of `share`.
 *
 * Exact times can take work that grows as the square of the flows. Once `effort` is spent, rates
 * are held for a small share of a typical flow's duration, so that the work left is a few times
 * `effort` at most. Flows then tend to end late. Returns that share, or 0 if all was
 * exact. If `progress` stops it, the ends mean nothing. */
double transfers_finish(FairShare *share, Transfer *transfers, double effort, Progress *progress);
