/* A file repeats its rows for each layer and micro-batch. Columns that were read before are known
 * by their text, and need not be taken apart again. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct KnownRows KnownRows;

KnownRows *known_rows_new(void);
void known_rows_free(KnownRows *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownRows, known_rows_free)

/* Gives the id of a row whose columns the first line of `text` is known to hold. */
bool known_rows_recall(KnownRows *known, const char *text, uint32_t *row_id);

/* The line that was last asked for in vain holds the columns of that row, and nothing else. */
void known_rows_learn(KnownRows *known, uint32_t row_id);
