/* One call of a collective, as one rank or one host logged it. */
#pragma once

#include "comm/collective.h"

#define NO_RANK UINT32_MAX

typedef struct {
    CollectiveKind kind;
    uint64_t bytes; /* one rank's share of an all-gather or reduce-scatter; see call_size_bytes() */
    uint32_t ranks; /* of its group; 0 where the log does not say */
    uint32_t nodes; /* likewise */
    uint32_t rank;  /* NO_RANK where the log does not say */
    uint64_t communicator;
    /* With `communicator` and `kind`, it names the call on every rank, unless `is_local`. */
    uint64_t sequence;
    bool is_local;
    double time_us;            /* where the record covers several ranks, the shortest of theirs */
    double longest_us;         /* and then the longest; otherwise 0 */
    char group[LABEL_BYTES];   /* what the program calls the communicator; may be "" */
    char process[LABEL_BYTES]; /* HOST:PID; may be "" */
} CallRecord;

static inline bool collective_has_shares(CollectiveKind kind)
{
    return kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER;
}

/* The size of the whole tensor, as a Collective has it, in a group of that many ranks. */
uint64_t call_size_bytes(const CallRecord *call, uint32_t ranks);

/* From the names of NCCL, PyTorch and AICB: AllGather, nccl:_all_gather_base, isend.
 * COLLECTIVE_NONE for what stepsim does not model. */
CollectiveKind call_kind_named(const char *name);

/* From the names of NCCL and PyTorch: ncclBfloat16, Float. 0 for an unknown type. */
uint32_t call_element_bytes(const char *type);

/* The nodes under `ranks` ranks that are `stride` apart, the first being a node's first. */
uint32_t call_nodes_spanned(uint32_t ranks, uint32_t stride, uint32_t ranks_per_node);
