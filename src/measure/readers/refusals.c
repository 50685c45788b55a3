#include "measure/readers/refusals.h"

#include <string.h>

#include "base/byte_source.h"

#define RECORD_COUNTERS                                                                            \
    "counters of one moment show no rate; expected a recording of `stepsim watch --record FILE`, " \
    "or of rdmatop"
#define USE_PROFILER                                                                               \
    "this is a report of Nsight Systems or another database; expected a trace of torch.profiler, " \
    "from export_chrome_trace()"

bool refusals_check_file(const char *path, GError **error)
{
    static const char *const binaries[][2] = {
        {"SQLite format 3", USE_PROFILER},
        {"NVIDIA Tegra Profiler", USE_PROFILER},
        {"PK\x03\x04",
         "this is a zip archive or a workbook; expected its files unpacked, or a CSV"},
    };
    bool is_file = byte_source_can_be_reread(path);
    g_autoptr(ByteSource) source = is_file ? byte_source_open(path, NULL, NULL) : NULL;
    guint8 start[32] = {0};
    if (!source || byte_source_read(source, start, sizeof start - 1, NULL) <= 0)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(binaries); i++)
        if (g_str_has_prefix((const char *)start, binaries[i][0]))
            return fail_at(error, ((Place){path, 1}), "%s", binaries[i][1]);
    return true;
}

static bool has_folder(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

bool refusals_check_folder(const char *path, GError **error)
{
    bool holds_counters = has_folder(path, "class/infiniband") || has_folder(path, "ports/1");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && !holds_counters && (name = g_dir_read_name(folder));) {
        g_autofree char *device = g_build_filename(path, name, NULL);
        holds_counters = has_folder(device, "ports/1");
    }
    return !holds_counters || fail_at(error, ((Place){path, 0}), RECORD_COUNTERS);
}

const char *refusals_reason(const char *start)
{
    static const char *const reasons[][2] = {
        {"comm_latency_mean", "this is a summary of TraceLens, without the calls; expected the "
                              "profiler traces that it was made from"},
        {"hta_compute_us", "these are figures of Holistic Trace Analysis; expected the profiler "
                           "traces that they were made from"},
        {"rdma_read_bytes", RECORD_COUNTERS},
        {"port_xmit_data", RECORD_COUNTERS},
        {"| comm group: ", "this is what AICB prints, with rounded sizes; expected its "
                           "results/comm_logs/NAME_log.csv"},
        {"model_parallel_NPU_group", "this is a workload, with nothing measured; expected it after "
                                     "--workload, or after `stepsim run`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (strstr(start, reasons[i][0]))
            return reasons[i][1];
    return "no table of times was found, nor any step or collective; expected a log of "
           "Megatron-LM, Megatron-Bridge, NeMo, "
           "torchtitan, nccl-tests, NCCL or RCCL, a PyTorch trace, results of AICB or SimAI, a "
           "recording of NIC traffic, or a table of runs with columns such as model, gpus and "
           "global_batch";
}
