/* All that describes a job, as tables of fields. */
#pragma once

#include "cluster/allocation.h"
#include "comm/comm.h"
#include "step/options.h"

/* 0 where it is left to the workload or a default. */
typedef struct {
    uint32_t tp;
    uint32_t pp;
    uint32_t vpp;
    uint32_t ep;
    uint32_t etp;
} ParallelOptions;

extern const Field parallel_fields[];

typedef enum { GATHER_SIZE_WHOLE, GATHER_SIZE_SHARD } GatherSize;

typedef struct {
    uint64_t pp_bytes;
    int gather_size; /* GatherSize */
    bool repair;
} FileOptions;

extern const Field file_fields[];

typedef struct {
    AllocationOptions allocation;
    CommOptions comm;
    ParallelOptions parallel;
    StepOptions step;
    FileOptions file;
} JobOptions;
