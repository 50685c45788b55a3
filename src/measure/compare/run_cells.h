/* The cells of a table of runs, as people fill them in. */
#pragma once

#include "base/field.h"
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

/* Whether `field` takes that text as a file's name. */
bool row_names_file(const Field *field, const char *text);

/* As row_value(), in the form that `field` reads: a semicolon may stand between a list's items, and
 * a file is first looked for in the table's folder. */
char *row_value_for(const TableRow *row, const char *column, const Field *field);

/* A flag's name with underscores. The caller frees it. */
char *row_column_of(const Field *field);

/* Sets each of `fields` whose column has a value. */
bool row_read_fields(const TableRow *row, const Field *fields, void *target, GError **error);

/* False for what people write round their runs: an average, a subheading, a footnote. */
bool row_is_run(const Table *table, guint index);

bool cell_says_out_of_memory(const char *text);

/* "failed", "TBD" and the like. */
bool cell_says_no_figure(const char *text);
