/* The flags that say which cluster a job runs on, and how much of it the job takes. */
#pragma once

#include "cluster/cluster_file.h"

typedef struct {
    char *cluster;
    GPtrArray *overrides;
    uint32_t gpus;
    uint32_t gpus_per_node;
    uint32_t nodes;
} AllocationOptions;

extern const Field allocation_fields[];

typedef struct {
    Cluster cluster;
    uint32_t gpus; /* 0 where the flags leave it to the job */
    uint32_t ranks_per_node;
    uint32_t nodes; /* 0 likewise */
} Allocation;

/* The `--set` flags as overrides. */
Ini *allocation_overrides(const AllocationOptions *options, GError **error);

bool allocation_resolve(const AllocationOptions *options, Notes *notes, Allocation *allocation,
                        GError **error);

/* The last step of that, for an allocation that has its cluster. */
bool allocation_place(const AllocationOptions *options, Allocation *allocation, GError **error);
