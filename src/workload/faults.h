/* Known faults of AICB's generator: how to see them in a file, and how to mend those of traffic. */
#pragma once

#include "workload/file.h"

typedef enum {
    FAULT_NORM_CARRIES_WEIGHTS,
    FAULT_NO_BACKWARD_TP,
    FAULT_GATHER_ON_TP,
    FAULT_COUNT,
} TrafficFault;

typedef struct {
    unsigned traffic; /* a bit for each TrafficFault */
    bool has_placeholder_times;
    bool has_sample_profile; /* the times are those of the profile that AICB ships */
    int64_t leftover_ns;     /* the largest weight-gradient time of an embedding_layer row */
    uint64_t gradient_bytes; /* the largest weight-gradient collective of a grad_* row */
    uint64_t expert_bytes[COLLECTIVE_COUNT]; /* of the moe_grad_* rows */
} Faults;

Faults faults_find(const WorkloadFile *file, const Layout *layout, bool is_forward_only);

/* What is wrong, as the start of a note. */
const char *fault_description(TrafficFault fault);

/* Mends those of `repairs`, a bit for each TrafficFault, that `source` has; false if it has none.
 */
bool faults_repair(const Faults *faults, unsigned repairs, const FileRow *source, Row *row);
