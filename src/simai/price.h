/* What SimAI-Analytical charges for one collective. */
#pragma once

#include "simai/bandwidth.h"

/* The token decides the group, but the column decides how many ranks it has. */
SimaiCollective simai_collective_of(const SimaiSetup *setup, const FileRow *row, Phase phase);

/* Whole nanoseconds. A double, so that a time past the limit can be refused and cannot wrap. */
bool simai_price(const SimaiSetup *setup, const FileRow *row, Phase phase, Notes *notes,
                 double *time_ns, GError **error);

/* All the transfers between stages in one step, before overlap. */
bool simai_price_pipeline(const SimaiSetup *setup, Notes *notes, double *time_ns, GError **error);
