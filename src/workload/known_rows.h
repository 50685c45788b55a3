/* A file repeats its rows for each layer and micro-batch. Columns that were read before are known
 * by their text, and need not be taken apart again. */
#pragma once

#include "workload/file_parts.h"

typedef struct KnownRows KnownRows;

KnownRows *known_rows_new(void);
void known_rows_free(KnownRows *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownRows, known_rows_free)

/* Fills in the columns of `row`, if the first line of `text` is known to hold them, and the name
 * that they had then. */
bool known_rows_recall(KnownRows *known, const char *text, FileRow *row);

/* The line that was last asked for in vain holds the columns of `row`, and nothing else. */
void known_rows_learn(KnownRows *known, const FileRow *row);
