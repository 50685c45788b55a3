#include "measure/readers/runs_table.h"

#include "base/table.h"
#include "measure/readers/reader.h"

const char *const run_columns[] = {"gpus",  "global_batch", "seq_len", "seq", "step_time_s",
                                   "model", "layers",       "hidden",  "tp",  NULL};

static bool knows(const char *start)
{
    enum { LINES = 100 };
    g_auto(GStrv) lines = g_strsplit(start, "\n", LINES + 1);
    for (size_t i = 0; i < LINES && lines[i]; i++)
        if (table_is_header(lines[i], run_columns))
            return true;
    return false;
}

static bool read_table(const Reading *reading, TextReader *text, GError **error)
{
    Table *table = table_read(text, run_columns, error);
    if (table)
        g_ptr_array_add(reading->measurements->tables, table);
    return table != NULL;
}

const Reader runs_table_reader = {"runs", SUBJECT_RUNS, knows, read_table};
