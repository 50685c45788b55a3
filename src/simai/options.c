#include "simai/options.h"

#include "base/bounds.h"

#define AT(member) offsetof(SimaiOptions, member)
#define SLOWEST_GiBps 1e-6
#define FASTEST_GiBps 1e9

const char *const simai_language_names[LANGUAGE_COUNT + 1] = {"en", "ja", NULL};

const Field simai_job_fields[] = {
    {"workload", FIELD_TEXT, AT(workload), .alias = "w", .value_name = "FILE",
     .help = "the workload file; - is standard input"},
    {"gpus", FIELD_COUNT, AT(gpus), 1, LIMIT_GPUS, .alias = "g", .value_name = "N",
     .help = "GPUs, which decide DP (default: the header's all_gpus)"},
    {"gpus-per-server", FIELD_COUNT, AT(gpus_per_server), 1, LIMIT_GPUS, .alias = "g_p_s",
     .value_name = "N", .help = "GPUs in a server (default: 8)"},
    {0},
};

const Field simai_bandwidth_fields[] = {
    {"bus-bandwidth", FIELD_TEXT, AT(busbw_path), .alias = "busbw", .value_name = "FILE",
     .help = "a busbw.yaml, in place of the five flags below"},
    {"nvlink", FIELD_REAL, AT(nvlink_GiBps), SLOWEST_GiBps, FASTEST_GiBps, .alias = "nv",
     .value_name = "X", .help = "NVLink bandwidth of one GPU", .plausible = {8, 4000}},
    {"nic_busbw", FIELD_REAL, AT(nic_GiBps), SLOWEST_GiBps, FASTEST_GiBps, .alias = "nic",
     .value_name = "X", .help = "bandwidth of one NIC", .plausible = {1, 400}},
    {"nic_per_server", FIELD_COUNT, AT(nics_per_server), 1, LIMIT_GPUS, .alias = "n_p_s",
     .value_name = "N", .help = "NICs in a server (default: one for each GPU)"},
    {"gpu_type", FIELD_TEXT, AT(gpu_type), .alias = "g_type", .value_name = "NAME",
     .help = "without -nv: H100 (default), H20, H800, A100 or A800"},
    {"nic_type", FIELD_TEXT, AT(nic_type), .alias = "nic_t", .value_name = "NAME",
     .help = "without -nic: cx7 (default), cx6 or bf3"},
    {0},
};

const Field simai_overlap_fields[] = {
    {"dp_overlap", FIELD_REAL, AT(overlap.dp), 0, 1, "0", .alias = "dp_o", .value_name = "X",
     .help = "weight-gradient collectives"},
    {"tp_overlap", FIELD_REAL, AT(overlap.tp), 0, 1, "0", .alias = "tp_o", .value_name = "X",
     .help = "TP collectives"},
    {"ep_overlap", FIELD_REAL, AT(overlap.ep), 0, 1, "0", .alias = "ep_o", .value_name = "X",
     .help = "EP collectives"},
    {"pp_overlap", FIELD_REAL, AT(overlap.pp), 0, 1, "1", .alias = "pp_o", .value_name = "X",
     .help = "transfers between stages"},
    {0},
};

const Field simai_output_fields[] = {
    {"result", FIELD_TEXT, AT(prefix), .alias = "r", .value_name = "PREFIX",
     .help = "write ./results/<PREFIX>EndToEnd.csv"},
    {"result_folder", FIELD_TEXT, AT(folder), .alias = "r_f", .value_name = "DIR",
     .help = "a folder for it, below ./results/"},
    {"visual", FIELD_SWITCH, AT(wants_chart), .alias = "v", .value_name = "[0|1]",
     .help = "also write <PREFIX>chart.html"},
    {"lang", FIELD_CHOICE, AT(language), .fallback = "en", .choices = simai_language_names,
     .alias = "l", .value_name = "en|ja", .help = "the chart's language"},
    {0},
};
