/* The text layer, the workload reader, and all that `run` does with what it reads. */
#include "job/job.h"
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
    static Allocation allocation;
    if (allocation.ranks_per_node == 0) {
        g_assert(cluster_load("dgx-h100", NULL, NULL, &allocation.cluster, NULL));
        allocation.ranks_per_node = allocation.cluster.gpus_per_node;
    }
    if (!is_quick(data, size))
        return 0;
    JobOptions options = {0};
    fields_init(comm_fields, &options.comm);
    fields_init(step_fields, &options.step);
    fields_init(file_fields, &options.file);
    options.file.repair = size % 2 == 1;
    g_autoptr(Notes) notes = notes_new();
    g_auto(Job) job = {.options = &options, .notes = notes, .allocation = allocation};
    g_assert(comm_init(&job.comm, &options.comm, &job.allocation.cluster, NULL));
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    bool has_run = job_run_file(&job, reader, &error);
    check_outcome(has_run, error);
    for (uint32_t stage = 0; has_run && stage < job.result->layout.pp; stage++) {
        int64_t left_ns = job.result->step_ns;
        for (size_t share = 0; share < SHARE_COUNT; share++)
            left_ns -= job.result->stages[stage].breakdown.share_ns[share];
        g_assert(left_ns == 0);
    }
    return 0;
}
