/* The machine: a kind of node, its GPUs, and the fabric between nodes. A plain value to copy. */
#pragma once

#include "base/field.h"

/* How a node's GPUs reach each other. */
typedef enum { SCALE_UP_SWITCH, SCALE_UP_MESH, SCALE_UP_PCIE } ScaleUp;

/* CPU_MIXED is x86 of both makers. */
typedef enum { CPU_INTEL, CPU_AMD, CPU_MIXED, CPU_ARM, CPU_POWER, CPU_COUNT } Cpu;
extern const char *const cpu_names[CPU_COUNT + 1];

typedef struct {
    char name[LABEL_BYTES];
    double bf16_tflops;
    double fp8_tflops; /* 0 where the GPU has no fp8 */
    double memory_gib;
    double hbm_GBps;
    uint32_t sms;
    double compute_capability;
    int scale_up;       /* ScaleUp */
    double nvlink_GBps; /* a GPU's scale-up port, one direction */
    double nvlink_efficiency;
    double launch_us;
    double nvlink_hop_us;
    double overlap_slowdown;
} Gpu;

typedef struct {
    char name[LABEL_BYTES];
    uint32_t nvlink_domain; /* GPUs; 0 where NVLink ends at the node */
    double nic_efficiency;
    double network_hop_us;
} Fabric;

typedef struct {
    char name[LABEL_BYTES];
    char description[LABEL_BYTES];
    uint32_t gpus_per_node;
    uint32_t nics_per_node;
    double nic_gbps;
    int cpu; /* Cpu */
    char product[LABEL_BYTES];
    double nic_latency_us;
    bool collnet;
    char nccl_proto[LABEL_BYTES];
    double intra_node_bw_GiBps;
    double inter_node_bw_GiBps;
    Gpu gpu;
    Fabric fabric;
} Cluster;

/* The keys of a cluster file, by what they describe. All are offsets into Cluster. */
typedef enum { PART_NODE, PART_GPU, PART_FABRIC, PART_COUNT } ClusterPart;
extern const Field *const cluster_fields[PART_COUNT];

/* NULL for an unknown key. `part` may be NULL. */
const Field *cluster_find_field(const char *key, ClusterPart *part);

/* One GPU's share of its node's NICs, at line rate. */
double cluster_nic_share_GBps(const Cluster *cluster);
