/* What NCCL knows of a communicator when it prices a collective. */
#pragma once

#include "cluster/layout.h"
#include "comm/nccl_graph.h"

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
