#include "comm/busbw_table.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    BusbwTable table;
    bool is_read = busbw_table_read(reader, &table, &error);
    check_outcome(is_read, error);
    return 0;
}
