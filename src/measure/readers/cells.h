/* A line of a CSV file whose rows are too irregular for base/table.h, also as a spreadsheet saves
 * it again. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GStrv texts; /* trimmed, and without quotes */
    guint count;
    char separator;
} Cells;

/* The separator that a header has most of. */
char cells_separator(const char *header);

/* A separator inside brackets or quotes parts nothing. */
Cells cells_split(const char *line, char separator);
void cells_clear(Cells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cells, cells_clear)

/* "" where there is no such cell. */
const char *cells_text(const Cells *cells, int index);

/* The first of that name, or -1. */
int cells_find(const Cells *cells, const char *name);

/* A figure of 0 or more, which may be followed by a remark in brackets. */
bool cells_figure(const Cells *cells, int index, double *figure);
