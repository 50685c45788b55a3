/* What `compare` and `calibrate` share: the flags for measurements, and reading those. */
#pragma once

#include "cli/command.h"
#include "cluster/allocation.h"
#include "measure/measurements.h"
#include "measure/runs.h"

typedef struct {
    char *collective;
    uint32_t ranks;
} LogOptions;

extern const Field log_fields[];

/* The measurements that the invocation's arguments name. */
Measurements *measured_load(const Invocation *invocation, const LogOptions *options,
                            const Allocation *allocation, Progress *progress, GError **error);

/* The runs of their tables, planned. `comm` is as it was typed. */
GPtrArray *measured_runs(const Invocation *invocation, const Measurements *measurements,
                         const AllocationOptions *allocation, const CommOptions *comm,
                         GError **error);
