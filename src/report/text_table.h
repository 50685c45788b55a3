/* Rows of text, written as aligned columns for people or as CSV. Every cell stays text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct TextTable TextTable;

/* One letter a column: l for text, set left; r for figures, set right. It is borrowed. */
TextTable *text_table_new(const char *alignments);
void text_table_free(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_free)

/* Cells fill a row from the left, and then start the next. */
void text_table_add(TextTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Several cells, such as the headings, ending in NULL. */
void text_table_add_all(TextTable *table, const char *const *cells);

void text_table_write(const TextTable *table, FILE *out, const char *indent);
void text_table_write_csv(const TextTable *table, FILE *out);

/* Like fprintf() with a newline after it, but nothing in the text can steer a terminal. */
void text_write_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
