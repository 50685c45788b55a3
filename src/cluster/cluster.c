#include "cluster/cluster.h"

#include "base/units.h"

#define AT(member) offsetof(Cluster, member)

const char *const cpu_names[CPU_COUNT + 1] = {"intel", "amd", "mixed", "arm", "power", NULL};

static const char *const scale_up_names[] = {"switch", "mesh", "pcie", NULL};

static const Field node_fields[] = {
    {"name", FIELD_LABEL, AT(name), .help = "what results call this cluster"},
    {"description", FIELD_LABEL, AT(description), .help = "a line for people"},
    {"gpu", FIELD_LABEL, AT(gpu.name), .help = "a GPU of `stepsim list`"},
    {"gpus_per_node", FIELD_COUNT, AT(gpus_per_node), 1, 1024, .help = "GPUs in one host"},
    {"fabric", FIELD_LABEL, AT(fabric.name), .help = "a fabric of `stepsim list`"},
    {"nics_per_node", FIELD_COUNT, AT(nics_per_node), 0, 1024,
     .help = "NICs that carry GPU traffic, in one host"},
    {"nic_gbps", FIELD_REAL, AT(nic_gbps), 0, 1e6, .help = "line rate of one NIC, in Gb/s"},
    {"cpu", FIELD_CHOICE, AT(cpu), .fallback = "intel", .help = "maker of the host's CPUs",
     .choices = cpu_names},
    {"product", FIELD_LABEL, AT(product), .fallback = "none",
     .help = "the EC2 instance type, for the AWS tuner"},
    {"nic_latency_us", FIELD_REAL, AT(nic_latency_us), 0, 1e4, "0",
     "--comm nccl: the latency that the network plugin reports"},
    {"collnet", FIELD_SWITCH, AT(collnet), .help = "--comm nccl: the network reduces (SHARP)"},
    {"nccl_proto", FIELD_LABEL, AT(nccl_proto), .fallback = "all",
     .help = "--comm nccl: the NCCL_PROTO in force without --proto"},
    {"intra_node_bw", FIELD_REAL, AT(intra_node_bw_GiBps), 0.001, 1e6, "300",
     "--comm torch: Inductor's setting, in GiB/s"},
    {"inter_node_bw", FIELD_REAL, AT(inter_node_bw_GiBps), 0.001, 1e6, "25",
     "--comm torch: Inductor's setting, in GiB/s"},
    {0},
};

static const Field gpu_fields[] = {
    {"bf16_tflops", FIELD_REAL, AT(gpu.bf16_tflops), 1, 1e6, .help = "dense 16-bit peak"},
    {"fp8_tflops", FIELD_REAL, AT(gpu.fp8_tflops), 0, 1e6, "0", "dense fp8 peak; 0 for none"},
    {"memory_gib", FIELD_REAL, AT(gpu.memory_gib), 1, 1e6, .help = "memory of one GPU"},
    {"hbm_GBps", FIELD_REAL, AT(gpu.hbm_GBps), 1, 1e7, .help = "peak memory bandwidth"},
    {"sms", FIELD_COUNT, AT(gpu.sms), 1, 1e5, .help = "streaming multiprocessors"},
    {"compute_capability", FIELD_REAL, AT(gpu.compute_capability), 1, 99, "9",
     "CUDA's number for the generation: 8 for A100"},
    {"scale_up", FIELD_CHOICE, AT(gpu.scale_up), .fallback = "switch",
     .help = "what joins a node's GPUs", .choices = scale_up_names},
    {"nvlink_GBps", FIELD_REAL, AT(gpu.nvlink_GBps), 0.1, 1e6,
     .help = "scale-up bandwidth of one GPU, in one direction"},
    {"nvlink_efficiency", FIELD_REAL, AT(gpu.nvlink_efficiency), 0.01, 1, "0.8",
     "share of nvlink_GBps that a large ring reaches"},
    {"launch_us", FIELD_REAL, AT(gpu.launch_us), 0, 1e4, "8", "fixed cost of a collective"},
    {"nvlink_hop_us", FIELD_REAL, AT(gpu.nvlink_hop_us), 0, 1e4, "1", "one step over NVLink"},
    {"overlap_slowdown", FIELD_REAL, AT(gpu.overlap_slowdown), 0, 0.9, "0.2",
     "share of its speed that compute loses beside a collective"},
    {0},
};

static const Field fabric_fields[] = {
    {"nvlink_domain", FIELD_COUNT, AT(fabric.nvlink_domain), 0, 1024, "0",
     "GPUs that NVLink joins across nodes; 0 where it ends at the node"},
    {"nic_efficiency", FIELD_REAL, AT(fabric.nic_efficiency), 0.01, 1, "0.95",
     "share of line rate that a large transfer reaches"},
    {"network_hop_us", FIELD_REAL, AT(fabric.network_hop_us), 0, 1e4, "5",
     "one step between nodes"},
    {0},
};

const Field *const cluster_fields[PART_COUNT] = {node_fields, gpu_fields, fabric_fields};

const Field *cluster_find_field(const char *key, ClusterPart *part)
{
    for (ClusterPart candidate = 0; candidate < PART_COUNT; candidate++) {
        const Field *field = fields_find(cluster_fields[candidate], key);
        if (field && part)
            *part = candidate;
        if (field)
            return field;
    }
    return NULL;
}

double cluster_nic_share_GBps(const Cluster *cluster)
{
    return cluster->nic_gbps / BITS_PER_BYTE * cluster->nics_per_node / cluster->gpus_per_node;
}
