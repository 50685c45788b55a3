/* aws-ofi-nccl's model tuner: its own latencies and bandwidths for all-reduce. */
#pragma once

#include "comm/nccl_table.h"

typedef struct {
    double net_us;
    double rail_GiBps;
    uint32_t rails; /* 0 for a platform with no model */
    bool prefers_nvls_at_16_nodes;
} AwsModel;

/* PAIR_NONE where it defers. Like the plugin, it does not check that NCCL can use the pair. */
Pair aws_model_choose(const AwsModel *model, const NcclTable *table, uint64_t bytes);

/* Appends to `sizes`, of uint64_t, those at which its times stop being straight lines. */
void aws_model_add_cuts(GArray *sizes);
