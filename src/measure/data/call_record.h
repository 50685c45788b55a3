/* One call of a collective, as one rank or one host logged it. */
#pragma once

#include "comm/call_names.h"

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
    bool has_whole_size; /* `bytes` is the whole tensor after all */
    uint32_t stride;     /* between its group's ranks in the job; 0 where the log does not say */
    double time_us;      /* where the record covers several ranks, the shortest of theirs */
    double longest_us;   /* and then the longest; otherwise 0 */
    double hidden_us;    /* the part of `time_us` that held no compute up */
    uint32_t step;       /* 1 more than the number of its training step; 0 where unknown */
    char group[LABEL_BYTES];   /* what the program calls the communicator; may be "" */
    char process[LABEL_BYTES]; /* HOST:PID; may be "" */
} CallRecord;

/* The size of the whole tensor, as a Collective has it, in a group of that many ranks. */
uint64_t call_size_bytes(const CallRecord *call, uint32_t ranks);

/* Takes its group's shape from PyTorch's list, "[0, 8, 16]", which "..." may cut short. */
void call_take_members(CallRecord *call, const char *members, uint32_t ranks_per_node);

/* Gives it its group's name, unless that is one that says nothing. */
void call_name_group(CallRecord *call, const char *name);

/* Makes it a send between two of its group's ranks, which no other rank's record is joined with. */
void call_narrow_to_pair(CallRecord *call);

/* Likewise, where the other rank is known: that shows whether the two share a node. */
void call_narrow_to_peer(CallRecord *call, uint32_t peer);

/* The last number after "rank" in a file's name, or else its last number; NO_RANK for none. */
uint32_t call_rank_in_name(const char *path);

/* The nodes under `ranks` ranks that are `stride` apart, the first being a node's first. */
uint32_t call_nodes_spanned(uint32_t ranks, uint32_t stride, uint32_t ranks_per_node);
