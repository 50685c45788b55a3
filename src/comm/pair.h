/* NCCL's algorithms and protocols, and the filters NCCL_ALGO and NCCL_PROTO that choose among them.
 */
#pragma once

#include "comm/collective.h"

/* Both are in the order in which NCCL breaks ties. */
typedef enum {
    ALGORITHM_NONE,
    ALGORITHM_TREE,
    ALGORITHM_RING,
    ALGORITHM_COLLNET_DIRECT,
    ALGORITHM_COLLNET_CHAIN,
    ALGORITHM_NVLS,
    ALGORITHM_NVLS_TREE,
    ALGORITHM_PAT,
    ALGORITHM_COUNT,
} Algorithm;

typedef enum {
    PROTOCOL_NONE,
    PROTOCOL_LL,
    PROTOCOL_LL128,
    PROTOCOL_SIMPLE,
    PROTOCOL_COUNT,
} Protocol;

extern const char *const algorithm_names[ALGORITHM_COUNT + 1];
extern const char *const protocol_names[PROTOCOL_COUNT + 1];

typedef struct {
    Algorithm algorithm;
    Protocol protocol;
} Pair;

#define PAIR_NONE ((Pair){ALGORITHM_NONE, PROTOCOL_NONE})

static inline bool pair_equal(Pair a, Pair b)
{
    return a.algorithm == b.algorithm && a.protocol == b.protocol;
}

/* What one of the two variables says. Zeroed, it allows everything. */
typedef struct {
    unsigned denied[COLLECTIVE_COUNT]; /* a bit for each Algorithm, or for each Protocol */
    bool is_stated[COLLECTIVE_COUNT];  /* an entry applies to the collective */
} NameFilter;

typedef struct {
    NameFilter algorithms;
    NameFilter protocols;
} PairFilter;

/* Whether NCCL chooses a pair for it. All-to-all and send/receive have no choice. */
bool collective_is_tuned(CollectiveKind kind);

/* Reads entries `[collective:][^]name,name` between semicolons. `names` is algorithm_names or
 * protocol_names. Errors call the text `shown_as`, such as "--algo". */
bool name_filter_parse(const char *text, const char *const *names, const char *shown_as,
                       NameFilter *filter, GError **error);

bool pair_filter_allows(const PairFilter *filter, CollectiveKind kind, Pair pair);

/* "NCCL_ALGO=Ring NCCL_PROTO=^LL", for the caller to free; NULL where all is allowed. */
char *pair_filter_describe(const PairFilter *filter, CollectiveKind kind);
