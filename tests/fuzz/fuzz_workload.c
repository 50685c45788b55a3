/* The text layer, the workload reader, and all that `run` does with what it reads. */
#include "job/simulate.h"
#include "target.h"

/* Larger jobs are legal, but would spend the fuzzer's time on simulating. */
static bool is_quick(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(WorkloadFile) file = workload_file_read(reader, NULL, NULL);
    return !file || file->header.value[KEY_PP] <= 64;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static JobSpec spec;
    static Platform platform;
    if (!platform.comm.cluster) {
        job_spec_init(&spec);
        g_assert(platform_load(&spec, NULL, &platform, NULL));
    }
    if (!is_quick(data, size))
        return 0;
    spec.file.repair = size % 2 == 1;
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(JobSource) source = job_source_read_file(reader, notes, &error);
    g_auto(JobPlan) plan = {0};
    g_autoptr(JobOutcome) outcome = NULL;
    if (source && job_plan_settle((JobInputs){&spec, &platform, source}, notes, &plan, &error))
        outcome = job_simulate(&plan, NULL, notes, &error);
    check_outcome(outcome != NULL, error);
    for (uint32_t stage = 0; outcome && stage < plan.layout.pp; stage++) {
        int64_t left_ns = outcome->result->step_ns;
        for (size_t share = 0; share < SHARE_COUNT; share++)
            left_ns -= outcome->result->stages[stage].breakdown.share_ns[share];
        g_assert(left_ns == 0);
    }
    return 0;
}
