/* Fits the constants of the fitted cost model, for one user's cluster or for all the presets. */
#pragma once

#include "measure/fit.h"
#include "measure/series.h"

/* A cluster, and what was measured on it. */
typedef struct {
    Cluster cluster;
    PairFilter filter; /* the algorithms and protocols that its tests were held to */
    GPtrArray *series; /* borrowed */
    double weight;
} Site;

/* Changes the sites' clusters. Returns FittedValue. */
GArray *collective_fit(Site *sites, uint32_t site_count, Progress *progress, GError **error);

/* Notes where a series looks unlike a healthy run on that cluster. */
void collective_note_health(const Series *series, const Cluster *cluster, Notes *notes);
