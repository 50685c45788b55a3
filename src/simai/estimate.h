/* SimAI-Analytical's step time: a sum over the rows, with nothing scheduled. */
#pragma once

#include "simai/setup.h"

/* In the order of the CSV's summary. */
typedef enum {
    TERM_DP,
    TERM_DP_EP,
    TERM_TP,
    TERM_EP,
    TERM_PP,
    TERM_BUBBLE,
    TERM_COMPUTE,
    TERM_COUNT,
} SimaiTerm;

extern const char *const simai_term_names[TERM_COUNT];

typedef struct {
    double comm_ns[PHASE_COUNT]; /* before overlap */
    uint32_t repeats;            /* how often the file has this row */
} PricedRow;

typedef struct {
    const WorkloadFile *file; /* borrowed */
    SimaiSetup setup;
    PricedRow *rows; /* one for each of the file's distinct rows */
    double term_ns[TERM_COUNT];
    double exposed_ns; /* PP is left out, as in SimAI */
    double total_ns;
} SimaiEstimate;

SimaiEstimate *simai_estimate_new(const WorkloadFile *file, const SimaiSetup *setup,
                                  Progress *progress, Notes *notes, GError **error);
void simai_estimate_free(SimaiEstimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimaiEstimate, simai_estimate_free)

/* What overlap leaves of a distinct row's collective. */
double simai_exposed_ns(const SimaiEstimate *estimate, uint32_t row_id, Phase phase);

static inline double simai_percent(const SimaiEstimate *estimate, double time_ns)
{
    return estimate->total_ns > 0 ? time_ns / estimate->total_ns * 100 : 0;
}
