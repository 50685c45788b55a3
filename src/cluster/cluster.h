/* The machine: a kind of node, its GPUs, and the fabric between nodes. A plain value to copy. */
#pragma once

#include "cluster/stack.h"

/* How a node's GPUs reach each other. */
typedef enum { SCALE_UP_SWITCH, SCALE_UP_MESH, SCALE_UP_PCIE } ScaleUp;

/* CPU_MIXED is x86 of both makers. */
typedef enum { CPU_INTEL, CPU_AMD, CPU_MIXED, CPU_ARM, CPU_POWER, CPU_COUNT } Cpu;
extern const char *const cpu_names[CPU_COUNT + 1];

typedef enum { VENDOR_NVIDIA, VENDOR_AMD } Vendor;

/* How a switch chooses among equal paths: for each packet, or by a hash for each flow. */
typedef enum { ROUTING_ADAPTIVE, ROUTING_ECMP } Routing;
extern const char *const routing_names[];

/* The kernels of recurrent layers. */
typedef enum { SCAN_DELTA_RULE, SCAN_CHANNEL_DECAY, SCAN_STATE_SPACE, SCAN_COUNT } ScanKind;

typedef struct {
    char name[LABEL_BYTES];
    int vendor; /* Vendor */
    double bf16_tflops;
    double fp8_tflops; /* 0 where the GPU has no fp8 */
    double fp4_tflops; /* likewise */
    double memory_gib;
    double hbm_GBps;
    double host_link_GBps; /* what copies to or from the host reach, one direction */
    uint32_t sms;
    double compute_capability;
    int scale_up;             /* ScaleUp */
    double nvlink_GBps;       /* a GPU's scale-up port, one direction */
    char family[LABEL_BYTES]; /* whose fitted constants it takes */
    double nvlink_efficiency;
    double nvlink_ramp_mib;
    double launch_us;
    double thread_launch_us;
    double ll_hop_us;
    double ll_efficiency;
    double ll_limit_mib;
    double ll128_efficiency;
    double simple_hop_us;
    double setup_us;
    double local_copy_share;
    double tree_efficiency;
    double nvls_efficiency;
    double nvls_tree_efficiency;
    double p2p_channel_GBps;
    double p2p_serial_mib;
    double channel_GBps;
    uint32_t most_channels;
    double channel_hbm_passes;
    double overlap_slowdown;         /* negative where it is not given */
    char kernel_family[LABEL_BYTES]; /* likewise, for the constants of compute */
    char architecture[LABEL_BYTES];  /* and for those that GPUs of one design share */
    double reserve_gib;
    double rated_watts;
    double power_watts; /* 0 for the rated power */
    double sustained_clock;
    double kernel_us;
    double hbm_efficiency;
    double sm_GBps;
    double gemm_efficiency;
    double fp8_share;
    double fp4_share;
    double spare_power_share;
    double sustained_fp4;
    double gemm_depth;
    double wave_share;
    double misaligned_share;
    double expert_us;
    double expert_share;
    double attention_efficiency;
    double attention_fa2_efficiency;
    double attention_ramp_tokens;
    double attention_tail;
    double attention_backward_share;
    double softmax_share;
    double sink_keys;
    double scan_share[SCAN_COUNT];
    double scan_chunk_us;
    double deepep_GBps;
    double hybridep_GBps;
    double router_spread;
    double speed_spread;
} Gpu;

typedef struct {
    char name[LABEL_BYTES];
    bool has_gpu_driven_rdma;
    int routing;            /* Routing */
    uint32_t nvlink_domain; /* GPUs; 0 where NVLink ends at the node */
    char family[LABEL_BYTES];
    double nic_efficiency;
    double nic_ramp_mib;
    double net_ll_hop_us;
    double net_ll_GBps;
    double net_simple_hop_us;
    double net_ll_step_us;
    double net_simple_step_us;
    double net_p2p_efficiency;
    double net_peer_us;
    double net_channel_GBps;
    double domain_nics;
} Fabric;

typedef struct {
    char name[LABEL_BYTES];
    char description[LABEL_BYTES];
    char caveat[LABEL_BYTES];
    uint32_t gpus_per_node;
    uint32_t nics_per_node;
    double nic_gbps;
    uint32_t nodes_per_leaf; /* 0 for a usual leaf; see cluster_leaf_nodes() */
    double oversubscription;
    bool rails;
    uint32_t nodes_per_pod; /* 0 for two tiers */
    double pod_oversubscription;
    uint32_t sites;
    double site_gbps; /* 0 where it is no limit */
    double site_latency_us;
    bool states_routing; /* itself, rather than by its fabric */
    double host_adam_Gweights;
    double gpu_hour_price; /* 0 where it is not known */
    int cpu;               /* Cpu */
    char product[LABEL_BYTES];
    double nic_latency_us;
    bool collnet;
    char nccl_proto[LABEL_BYTES];
    double intra_node_bw_GiBps;
    double inter_node_bw_GiBps;
    Gpu gpu;
    Fabric fabric;
    Stack stacks[STACK_COUNT];
} Cluster;

/* The keys of a cluster file, by what they describe. All are offsets into Cluster. */
typedef enum { PART_NODE, PART_GPU, PART_FABRIC, PART_STACKS, PART_COUNT } ClusterPart;
extern const Field *const cluster_fields[PART_COUNT];

/* NULL for an unknown key. `part` may be NULL. */
const Field *cluster_find_field(const char *key, ClusterPart *part);

/* One GPU's share of its node's NICs, at line rate. */
double cluster_nic_share_GBps(const Cluster *cluster);

/* The nodes under one leaf, or with rails under one leaf of each: as stated, or as is usual. */
uint32_t cluster_leaf_nodes(const Cluster *cluster);

static inline Routing cluster_routing(const Cluster *cluster)
{
    return (Routing)cluster->fabric.routing;
}
