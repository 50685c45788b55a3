/* EndToEnd.csv, laid out as SimAI has it. */
#pragma once

#include <stdio.h>

#include "simai/estimate.h"

/* `run_name` fills the summary's first cell. It fails only if it is asked to stop. */
bool simai_csv_write(FILE *out, const SimaiEstimate *estimate, const char *run_name,
                     Progress *progress, GError **error);
