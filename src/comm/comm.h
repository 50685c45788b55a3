/* What one collective costs when it runs alone. Every cost model sits behind this interface. */
#pragma once

#include "comm/busbw_table.h"
#include "comm/element.h"
#include "comm/pair.h"

typedef enum { LINK_NVLINK, LINK_NIC, LINK_COUNT } Link;

typedef struct {
    double latency_ns;   /* holds no link */
    double transfer_ns;  /* with `link` to itself */
    Link link;           /* the one that bounds it */
    Algorithm algorithm; /* none where the model or the collective has no such choice */
    Protocol protocol;
} CommCost;

typedef struct {
    Collective collective;
    GroupShape shape;
    Element element;
} CommCall;

/* The order of the table of models in comm.c. */
typedef enum { COMM_FITTED, COMM_BUSBW, COMM_MODEL_COUNT } CommModel;

typedef struct {
    int model; /* CommModel */
    char *busbw;
    char *algo;
    char *proto;
} CommOptions;

extern const Field comm_fields[];

/* A cost model, set up for a cluster. It is only read, so threads may share it. */
typedef struct {
    const Cluster *cluster; /* borrowed */
    CommModel model;
    BusbwTable busbw;
    PairFilter filter;
} Comm;

/* Fills in the options that were left open. */
bool comm_init(Comm *comm, CommOptions *options, const Cluster *cluster, GError **error);

/* A call with one rank or no bytes is free. Where the model lacks the collective, the default
 * model stands in, with a note. Fails, as NCCL does, where the filter leaves the call no pair. */
bool comm_try_cost(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost,
                   GError **error);

/* The same, but a call that the filter leaves no pair is priced without it, with a note. */
CommCost comm_cost(const Comm *comm, const CommCall *call, Notes *notes);

/* Whether --algo and --proto let a model use the pair. */
static inline bool comm_allows(const Comm *comm, CollectiveKind kind, Algorithm algorithm,
                               Protocol protocol)
{
    return pair_filter_allows(&comm->filter, kind, (Pair){algorithm, protocol});
}

/* The share of its speed that compute loses beside a collective. */
double comm_overlap_slowdown(const Comm *comm);
