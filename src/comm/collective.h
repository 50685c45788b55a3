/* Collectives, and nccl-tests' conventions for their sizes and bandwidths. */
#pragma once

#include "cluster/layout.h"

typedef enum {
    COLLECTIVE_NONE,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_SENDRECV,
    COLLECTIVE_COUNT,
} CollectiveKind;

extern const char *const collective_names[COLLECTIVE_COUNT + 1];

/* `bytes` is the whole tensor: the output of an all-gather, the input of a reduce-scatter, and
 * all that one rank sends in an all-to-all. */
typedef struct {
    CollectiveKind kind;
    Group group;
    uint64_t bytes;
} Collective;

/* Any usual spelling: all_reduce, AllReduce, all-to-all. COLLECTIVE_NONE for anything else. */
CollectiveKind collective_from_name(const char *name);

/* busbw = algbw x this. */
double collective_bus_factor(CollectiveKind kind, uint32_t ranks);

static inline bool collective_reduces(CollectiveKind kind)
{
    return kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER ||
           kind == COLLECTIVE_REDUCE;
}

/* Whether each rank gives or gets only its share of the tensor. */
static inline bool collective_has_shares(CollectiveKind kind)
{
    return kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER;
}

/* Whether every rank is busy until the last has come, so that the shortest time is the transfer. */
static inline bool collective_is_symmetric(CollectiveKind kind)
{
    return kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_ALL_GATHER ||
           kind == COLLECTIVE_REDUCE_SCATTER || kind == COLLECTIVE_ALLTOALL;
}

static inline bool collective_equal(Collective a, Collective b)
{
    return a.kind == b.kind && a.group == b.group && a.bytes == b.bytes;
}
