#include "base/table.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_read(reader, (const char *const[]){"a", "b", NULL}, &error);
    check_outcome(table != NULL, error);
    for (guint row = 0; table && row < table_row_count(table); row++)
        g_free(table_number(table, row, table_column(table, "a")));
    return 0;
}
