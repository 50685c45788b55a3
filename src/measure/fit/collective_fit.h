/* Fits the constants of the fitted cost model, for one user's cluster or for all the presets. */
#pragma once

#include "measure/data/series.h"
#include "measure/fit/fit.h"

/* A cluster, and what was measured on it. */
typedef struct {
    Cluster cluster;
    PairFilter filter; /* the algorithms and protocols that its tests were held to */
    GPtrArray *series; /* borrowed */
    double weight;
    struct Wiring *wiring; /* borrowed; NULL for a full fat tree */
} Site;

/* Changes the sites' clusters. Returns FittedValue. `check` may be NULL. */
GArray *collective_fit(Site *sites, uint32_t site_count, FitCheck *check, Progress *progress,
                       GError **error);
