/* The views of a table of runs beside its predictions. */
#pragma once

#include "measure/compare/run_summary.h"
#include "report/json.h"
#include "report/style.h"

void runs_report_write_table(FILE *out, const GPtrArray *runs, Style style);
void runs_report_write_csv(FILE *out, const GPtrArray *runs);

/* Adds `runs` and `summary`. */
void runs_report_add_json(json_object *document, const GPtrArray *runs);

/* As members of `parent`. */
void runs_report_add_summary(json_object *parent, const RunSummary *summary);
