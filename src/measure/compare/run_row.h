/* What the columns of a table of runs mean. docs/compare.md lists them. */
#pragma once

#include "base/table.h"
#include "measure/compare/run.h"

/* Fails for a column that looks like a slip, and notes other unknown ones. */
bool run_row_check_columns(const Table *table, Notes *notes, GError **error);

/* Fills and plans a run that has its default options. */
bool run_row_read(const Table *table, guint row, const RunContext *context, Notes *notes, Run *run,
                  GError **error);
