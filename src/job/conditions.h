/* A job under other conditions than the usual ones: free traffic, slow ranks, uneven experts. */
#pragma once

#include "workload/workload.h"

typedef struct {
    int free;             /* a bit for each Traffic */
    GPtrArray *slow_gpus; /* of char *, each RANK=FACTOR or a list of that; may be NULL */
    GPtrArray *slow_nics;
    double expert_imbalance;
} Conditions;

extern const Field condition_fields[];

/* Gives an array of SlowRank in the order of the ranks, or NULL where none is slow. An error that
 * is about the count of GPUs has no place. */
bool conditions_read_slow_ranks(const Conditions *conditions, uint32_t gpus, GArray **slow_ranks,
                                GError **error);

/* Whether --expert-imbalance is that of a learned router, and so follows from the model. */
static inline bool conditions_are_typical(const Conditions *conditions)
{
    return conditions->expert_imbalance < 0;
}

/* The load of the busiest expert rank over the mean, as far as the layout allows that. */
double conditions_expert_load(const Conditions *conditions, const Layout *layout, Notes *notes);
