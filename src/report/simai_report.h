/* What `simai` prints. The files that SimAI itself writes are made in simai/. */
#pragma once

#include "report/json.h"
#include "simai/estimate.h"

void simai_report_write_table(FILE *out, const SimaiEstimate *estimate);
void simai_report_write_csv(FILE *out, const SimaiEstimate *estimate);
void simai_report_add_json(json_object *document, const SimaiEstimate *estimate);

/* What the flags left open, and the workload or a default filled in. */
void simai_report_add_settings(json_object *settings, const SimaiSetup *setup);
