/* What a fit is asked: which constants may move, and which measurements judge them. */
#pragma once

#include "cluster/cluster.h"

/* A cluster key that may be fitted. Tables of them end in a row with no key. */
typedef struct {
    const char *key;
    double min; /* the physical range, above 0 */
    double max;
    double stiffness; /* of its pull, beside that of the others */
    /* The key whose value says which clusters share the constant; NULL for all. */
    const char *shared_by;
} FitConstant;

typedef struct {
    uint32_t site; /* which cluster it was measured on */
    double weight;
} Observation;

/* Predicted over measured, by the clusters as they are now. */
typedef double FitRatioFunc(void *context, uint32_t observation);

typedef struct {
    const FitConstant *constants;
    Cluster *const *sites; /* changed in place */
    uint32_t site_count;
    const Observation *observations;
    uint32_t observation_count;
    FitRatioFunc *ratio;
    void *context;
    double pull;       /* what moving a constant by a factor of e costs, as an error's sum */
    double tolerance;  /* errors below it count by their square */
    double least_gain; /* of the mean error, for which a constant leaves its starting value */
    unsigned restarts; /* from shaken values, for a model that has several minima */
} FitProblem;
