/* The views of one simulated step. */
#pragma once

#include "job/outcome.h"
#include "report/json.h"
#include "report/style.h"

/* One screen: the step time, where it goes, and who exposes most. */
void run_report_write_table(FILE *out, const JobOutcome *outcome, Style style);

/* A few lines on what was simulated. */
void run_report_write_job(FILE *out, const JobOutcome *outcome);

/* A line for each row of each stage. */
void run_report_write_csv(FILE *out, const Result *result);

/* Adds the times to a document. */
void run_report_add_json(json_object *document, const JobOutcome *outcome);
