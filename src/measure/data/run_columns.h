/* The headings and units under which people keep a table of runs. */
#pragma once

#include "base/notes.h"
#include "base/table.h"

/* Two of these make a table's header. */
extern const char *const run_columns[];

/* Renames headings such as "Step time (ms)" to the columns that they mean. */
void run_columns_rename(Table *table, Notes *notes);

/* What one `unit` is in the column's own; 0 where it is none of that column's. */
double run_column_scale(const char *column, const char *unit);
