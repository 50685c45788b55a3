/* What `compare` and `calibrate` share: the flags for measurements, and reading those. */
#pragma once

#include "cli/command.h"
#include "cluster/allocation.h"
#include "measure/measurements.h"

typedef struct {
    char *collective;
    uint32_t ranks;
} LogOptions;

extern const Field log_fields[];

/* The measurements that the invocation's arguments name. */
Measurements *measured_load(const Invocation *invocation, const LogOptions *options,
                            const Allocation *allocation, Progress *progress, GError **error);
