/*
 * A table as people and spreadsheets save it: cells between commas, semicolons, tabs or bars,
 * with quotes, decimal commas, a title above the header, # comments and empty rows. In a first
 * column of labels, a # that touches its text starts a label, as in #12.
 */
#pragma once

#include "base/text_reader.h"

typedef struct Table Table;

enum { NO_COLUMN = -1 };

/* The header is the first line that names two of `known`, a list that ends in NULL. */
Table *table_read(TextReader *reader, const char *const *known, GError **error);
Table *table_load(const char *path, const char *const *known, GError **error);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Whether a line would be taken as the header. */
bool table_is_header(const char *line, const char *const *known);

guint table_row_count(const Table *table);

/* The header's names, ending in NULL; borrowed. */
const char *const *table_columns(const Table *table);

/* Names match as names_match() has it. */
int table_column(const Table *table, const char *name);

/* Trimmed, and "" where there is no such cell; borrowed. */
const char *table_cell(const Table *table, guint row, int column);

/* A cell in the notation that number.h reads, as far as the whole table shows what its commas and
 * points mean. What stays in doubt is left for that reader to refuse. The caller frees it. */
char *table_number(const Table *table, guint row, int column);

/* The number that starts a cell such as "1.71 s", as table_number() has it. `unit` is what follows,
 * or else the column's; the caller frees both. Marks of footnotes and a ± part are left out. */
char *table_quantity(const Table *table, guint row, int column, char **unit);

/* Gives a column the name by which it is asked for, and the unit of its bare numbers. */
void table_rename(Table *table, int column, const char *name, const char *unit);

/* Of uint64_t: the lines that are comments, but look like rows; borrowed. */
const GArray *table_commented_lines(const Table *table);

Place table_place(const Table *table, guint row);
Place table_header_place(const Table *table);
