/* The machine: a kind of node, its GPUs, and the fabric between nodes. A plain value to copy. */
#pragma once

#include "base/field.h"

typedef struct {
    char name[LABEL_BYTES];
    double bf16_tflops;
    double fp8_tflops; /* 0 where the GPU has no fp8 */
    double memory_gib;
    double hbm_GBps;
    uint32_t sms;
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
