#include "measure/readers/readers.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(Measurements) measurements = measurements_new();
    g_autoptr(GError) error = NULL;
    ReadStatus status =
        nccl_tests_read(reader, &(MeasureHints){.ranks_per_node = 8}, NULL, measurements, &error);
    check_outcome(status != READ_FAILED, error);
    for (guint i = 0; i < measurements->series->len; i++)
        series_finish(measurements->series->pdata[i]);
    return 0;
}
