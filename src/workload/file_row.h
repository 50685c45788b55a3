/* The columns of one row of a workload file. */
#pragma once

#include "workload/file_parts.h"
#include "workload/words.h"

enum { ROW_COLUMNS = 12 };

/* Whether the next words are the start of a row: a name, two numbers and a word. */
bool file_row_is_next(Words *words);

/* Reads the twelve columns, and the thirteenth under HYBRID_CUSTOMIZED. `row->policy` must be the
 * file's. The name is copied to `name`, and `row->name` is left alone. */
bool file_row_read(Words *words, Word *name, FileRow *row, GError **error);

/* The token for a collective: ALLGATHER_DP_EP. The caller frees it. */
char *file_row_token(CollectiveKind kind, TokenSuffix suffix);
