/* The bus bandwidth of a collective of two or more ranks, in each generation of SimAI. */
#pragma once

#include "simai/setup.h"

typedef enum { SIMAI_TP, SIMAI_EP, SIMAI_DP, SIMAI_DP_EP } SimaiGroup;

typedef struct {
    CollectiveKind kind;
    SimaiGroup group;
    uint32_t ranks;
    uint64_t bytes;
} SimaiCollective;

/* From the bandwidth file. The rate is 0 where SimAI charges nothing. */
bool simai_manual_rate(const SimaiSetup *setup, SimaiCollective collective, Notes *notes,
                       double *rate_GiBps, GError **error);
bool simai_manual_pipeline_rate(const SimaiSetup *setup, double *rate_GiBps, GError **error);

/* From the links of a server. Always above 0. */
double simai_automatic_rate_GiBps(const SimaiSetup *setup, SimaiCollective collective,
                                  Notes *notes);
