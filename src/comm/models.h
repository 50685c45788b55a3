/* The cost models, one file each. A model returns false for a call that it does not cover, or for
 * which comm_allows() leaves it no pair. With no filter, the fitted model covers every call. */
#pragma once

#include "comm/busbw_table.h"
#include "comm/tuner.h"

typedef enum { LINK_NVLINK, LINK_NIC, LINK_TO_HOST, LINK_FROM_HOST, LINK_COUNT } Link;

typedef struct {
    double latency_ns;   /* holds no link */
    double transfer_ns;  /* with `link` to itself */
    Link link;           /* the NIC, if the group leaves its NVLink domain */
    Algorithm algorithm; /* none where the model or the collective has no such choice */
    Protocol protocol;
    bool is_nvlink_bound; /* where the model can tell: a somewhat slower NIC costs it little */
    bool goes_by_sites;   /* see call_site_legs() */
} CommCost;

typedef enum { LEG_WHOLE, LEG_IN_SITES, LEG_ACROSS_SITES } Leg;

typedef struct {
    Collective collective;
    GroupShape shape;
    Element element;
    Leg leg;
} CommCall;

/* The table of cost models: id, name, and the function that its own file defines. */
#define COMM_MODELS(ROW)                                                                           \
    ROW(COMM_FITTED, "fitted", fitted_cost)                                                        \
    ROW(COMM_NCCL, "nccl", nccl_cost)                                                              \
    ROW(COMM_TORCH, "torch", torch_cost)                                                           \
    ROW(COMM_BUSBW, "busbw", busbw_cost)

#define COMM_MODEL_ID(id, name, cost) id,
typedef enum { COMM_MODELS(COMM_MODEL_ID) COMM_MODEL_COUNT } CommModel;

/* A cost model, set up for a cluster. It is only read, so threads may share it. */
typedef struct {
    const Cluster *cluster; /* borrowed */
    struct Wiring *wiring;  /* likewise; NULL for a full fat tree */
    CommModel model;
    BusbwTable busbw;
    PairFilter filter;
    Tuner tuner;
    int free_traffic; /* a bit for each Traffic that takes no time */
} Comm;

/* Whether --algo and --proto let a model use the pair. */
static inline bool comm_allows(const Comm *comm, CollectiveKind kind, Algorithm algorithm,
                               Protocol protocol)
{
    return pair_filter_allows(&comm->filter, kind, (Pair){algorithm, protocol});
}

/* NCCL's table for a call of two or more ranks, whatever its size. */
void comm_nccl_table(const Comm *comm, const CommCall *call, NcclTable *table);

typedef bool CostFunc(const Comm *comm, const CommCall *call, CommCost *cost);

#define COMM_MODEL_DECLARATION(id, name, cost) CostFunc cost;
COMM_MODELS(COMM_MODEL_DECLARATION)
