/* Tables of runs, as far as their rules and blocks. */
#include "measure/compare/runs.h"
#include "measure/data/run_columns.h"
#include "model_check.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_read(reader, run_columns, &error);
    /* These columns may name files, which a fuzzer must not open. */
    if (!table || table_column(table, "model") != NO_COLUMN ||
        table_column(table, "cluster") != NO_COLUMN)
        return 0;
    JobSpec options;
    job_spec_init(&options);
    const RunContext context = {.cluster = "dgx-h100", .comm = &options.comm};
    g_autoptr(GPtrArray) runs = run_list_new();
    bool is_read = runs_add_table(runs, table, &context, NULL, &error);
    check_outcome(is_read, error);
    for (guint i = 0; is_read && i < runs->len; i++)
        check_memory(&((const Run *)runs->pdata[i])->plan);
    job_spec_clear(&options);
    return 0;
}
