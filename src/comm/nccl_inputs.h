/* What NCCL knows of a communicator when it prices a collective. */
#pragma once

#include "cluster/layout.h"

/* The kinds of path between two devices, nearest first. */
typedef enum {
    PATH_LOC,
    PATH_NVL,
    PATH_NVB,
    PATH_C2C,
    PATH_PIX,
    PATH_PXB,
    PATH_P2C,
    PATH_PXN,
    PATH_PHB,
    PATH_SYS,
} PathKind;

typedef enum {
    GRAPH_RING,
    GRAPH_TREE,
    GRAPH_NVLS,
    GRAPH_DIRECT,
    GRAPH_CHAIN,
    GRAPH_COUNT
} GraphKind;

/* The outcome of NCCL's topology search for one family of algorithms. Rates are per channel. */
typedef struct {
    uint32_t channels; /* 0 where there is no such graph */
    double intra_GBps;
    double inter_GBps;
    PathKind intra_path; /* the worst from GPU to GPU */
    PathKind inter_path; /* the worst from GPU to NIC */
} Graph;

/* Compute capabilities, times ten. */
enum { CC_PASCAL = 60, CC_VOLTA = 70, CC_AMPERE = 80, CC_HOPPER = 90, CC_BLACKWELL = 100 };

typedef enum {
    GENERATION_VOLTA,
    GENERATION_AMPERE,
    GENERATION_HOPPER,
    GENERATION_BLACKWELL,
    GENERATION_COUNT,
} Generation;

typedef struct {
    uint32_t ranks;
    uint32_t nodes; /* NVLink domains: an NVL72 rack is one */
    uint32_t max_local_ranks;
    uint32_t min_cc;
    uint32_t max_cc;
    Cpu cpu;
    double nic_latency_us;
    uint32_t coll_channels;
    uint32_t pipe_ops; /* grouped calls on each channel; 1 for a lone call */
    bool has_nvswitch;
    bool has_nvls;
    bool has_collnet;
    bool has_collnet_chain;
    bool has_collnet_gather; /* all-gather and reduce-scatter */
    uint32_t collnet_heads;  /* GPUs of a node that own a NIC */
    bool has_net_offload;
    bool rings_share_order;
    bool tree_has_one_nic_gpu; /* one GPU carries all of a channel's NIC traffic */
    Graph graphs[GRAPH_COUNT];
} NcclInputs;

/* What NCCL's search would find for a group of two or more ranks on adjacent GPUs. */
NcclInputs nccl_inputs_derive(const Cluster *cluster, GroupShape shape);

static inline Generation nccl_generation(uint32_t cc)
{
    return cc >= CC_BLACKWELL ? GENERATION_BLACKWELL
           : cc >= CC_HOPPER  ? GENERATION_HOPPER
           : cc >= CC_AMPERE  ? GENERATION_AMPERE
                              : GENERATION_VOLTA;
}
