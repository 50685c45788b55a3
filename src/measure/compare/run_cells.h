/* The cells of a table of runs, as people fill them in. */
#pragma once

#include "base/table.h"

typedef struct {
    const Table *table;
    guint index;
    Place place;
} TableRow;

/* "" for a missing value; borrowed. */
const char *row_text(const TableRow *row, const char *column);

/* In the column's own unit, for the caller to free. NULL for an empty cell. */
char *row_value(const TableRow *row, const char *column);

/* False for what people write round their runs: an average, a subheading, a footnote. */
bool row_is_run(const Table *table, guint index);

bool cell_says_out_of_memory(const char *text);

/* "failed", "TBD" and the like. */
bool cell_says_no_figure(const char *text);
