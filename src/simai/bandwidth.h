/* The bus bandwidth of a collective of two or more ranks, in each generation of SimAI. */
#pragma once

#include "simai/price.h"

/* From the bandwidth file. The rate is 0 where SimAI charges nothing. */
bool simai_manual_rate(const SimaiSetup *setup, SimaiCollective collective, Notes *notes,
                       double *rate_GiBps, GError **error);
bool simai_manual_pipeline_rate(const SimaiSetup *setup, double *rate_GiBps, GError **error);

/* From the links of a server. Always above 0. */
double simai_automatic_rate_GiBps(const SimaiSetup *setup, SimaiCollective collective,
                                  Notes *notes);
