/* Sweep files, and the JSON of shards. */
#include "report/sweep_report.h"
#include "sweep/merge.h"
#include "target.h"

static void read_shard(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(SweepOutcome) outcome = sweep_outcome_read(reader, NULL, &error);
    check_outcome(outcome != NULL, error);
    FILE *out = outcome ? fopen("/dev/null", "w") : NULL;
    if (!out)
        return;
    ranking_settle(outcome->ranking);
    sweep_report_write_table(out, outcome, false, (Style){0});
    sweep_report_write_table(out, outcome, true, (Style){0});
    sweep_report_write_csv(out, outcome, SWEEP_RESULTS);
    sweep_report_write_csv(out, outcome, SWEEP_JOB_FRONTS);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_shard(data, size);
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(SweepSpec) spec = sweep_spec_new();
    uint32_t top = 0;
    bool is_read = sweep_spec_read(spec, reader, &top, &error);
    check_outcome(is_read, error);
    g_free(sweep_spec_format(spec, top));
    return 0;
}
