/* The views of measured collectives beside their predictions. */
#pragma once

#include "measure/compare/comparison.h"
#include "report/json.h"
#include "report/style.h"

/* A table for each series of a benchmark, one for all those of a job's logs, and the mean error. */
void comparison_write_table(FILE *out, const Comparison *comparison, Style style);

/* Adds `collectives`. */
void comparison_add_json(json_object *document, const Comparison *comparison);

/* The mean errors, as members of `parent`. */
void comparison_add_errors_json(json_object *parent, const Comparison *comparison);

/* "4.1% from 1 MiB (52 points), 12.0% below (30)". The caller frees it. */
char *comparison_describe_errors(const Comparison *comparison);
