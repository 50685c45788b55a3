/* A table of runs, which is kept as it is until the flags can be applied to its rows. */
#include "base/json_text.h"
#include "base/table.h"
#include "measure/data/run_columns.h"
#include "measure/readers/reader.h"

static bool knows(const char *start)
{
    enum { LINES = 100 };
    if (json_text_starts_object(start))
        return false;
    g_auto(GStrv) lines = g_strsplit(start, "\n", LINES + 1);
    for (size_t i = 0; i < LINES && lines[i]; i++)
        if (table_is_header(lines[i], run_columns))
            return true;
    return false;
}

static bool read_table(const Reading *reading, TextReader *text, GError **error)
{
    Table *table = table_read(text, run_columns, error);
    if (!table)
        return false;
    run_columns_rename(table, reading->notes);
    g_ptr_array_add(reading->measurements->tables, table);
    return true;
}

const Reader runs_table_reader = {"runs", SUBJECT_RUNS, knows, read_table};
