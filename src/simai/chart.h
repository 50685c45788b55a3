/* chart.html: one page that needs no network and no script. */
#pragma once

#include <stdio.h>

#include "simai/estimate.h"

void simai_chart_write(FILE *out, const SimaiEstimate *estimate, const char *run_name,
                       SimaiLanguage language, const Notes *notes);

/* "64 GPUs: TP 8 x PP 2 x DP 4, EP 1". The caller frees it. */
char *simai_describe_layout(const SimaiSetup *setup);

/* For people: "exposed TP". */
const char *simai_term_label(SimaiTerm term, SimaiLanguage language);
