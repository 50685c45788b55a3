/* Every reader of measure/readers/, as far as its reports. Each has a seed, named for its format.
 */
#include "measure/compare/logged_job.h"
#include "measure/compare/runs.h"
#include "measure/join/join.h"
#include "measure/readers/readers.h"
#include "model_check.h"
#include "report/measured/findings_report.h"
#include "target.h"

static void plan_logged_job(const StepLog *log)
{
    g_autoptr(Run) run = run_new();
    g_autoptr(GHashTable) typed = g_hash_table_new(g_str_hash, g_str_equal);
    g_assert(platform_load(&run->spec, NULL, &run->platform, NULL));
    const Completion job = {log->job, typed};
    if (!logged_job_apply(job, run, NULL))
        return;
    g_autoptr(GPtrArray) missing = completion_missing(job, &run->spec);
    if (missing->len == 0 && logged_job_plan(log, job, NULL, run, NULL))
        check_memory(&run->plan);
}

static void report(const Measurements *measurements)
{
    static JobSpec spec;
    static Platform platform;
    static FILE *nowhere;
    if (!nowhere) {
        job_spec_init(&spec);
        g_assert(platform_load(&spec, NULL, &platform, NULL) &&
                 (nowhere = fopen("/dev/null", "we")));
    }
    g_autoptr(Findings) findings = findings_new(measurements, NULL, &platform.comm, NULL, NULL);
    if (!findings)
        return;
    g_autoptr(json_object) document = json_new_document();
    findings_add_json(document, findings);
    findings_write_table(nowhere, findings, (Style){0});
    findings_write_csv(nowhere, findings, document, findings_main_list(findings));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const MeasureHints hints = {.ranks = size % 2 ? 16 : 0, .ranks_per_node = 8};
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(Measurements) measurements = measurements_new();
    g_autoptr(GError) error = NULL;
    bool is_read = readers_read(reader, &hints, NULL, measurements, &error) &&
                   measurements_join(measurements, &hints, NULL, &error);
    check_outcome(is_read, error);
    if (!is_read)
        return 0;
    if (measurements->steps->len > 0)
        plan_logged_job(measurements->steps->pdata[0]);
    report(measurements);
    return 0;
}
