/* What one collective costs when it runs alone. Every cost model sits behind this interface. */
#pragma once

#include "comm/busbw_table.h"
#include "comm/tuner.h"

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

/* The table of cost models: id, name, and the function that its own file defines (see models.h). */
#define COMM_MODELS(ROW)                                                                           \
    ROW(COMM_FITTED, "fitted", fitted_cost)                                                        \
    ROW(COMM_NCCL, "nccl", nccl_cost)                                                              \
    ROW(COMM_TORCH, "torch", torch_cost)                                                           \
    ROW(COMM_BUSBW, "busbw", busbw_cost)

#define COMM_MODEL_ID(id, name, cost) id,
typedef enum { COMM_MODELS(COMM_MODEL_ID) COMM_MODEL_COUNT } CommModel;
extern const char *const comm_model_names[COMM_MODEL_COUNT + 1];

typedef struct {
    int model; /* CommModel */
    char *busbw;
    char *algo;
    char *proto;
    int tuner; /* TunerKind */
    char product[LABEL_BYTES];
} CommOptions;

extern const Field comm_fields[];

/* From this row on, the fields are about the choice of algorithm and protocol alone. */
enum { COMM_FIRST_CHOICE_FIELD = 2 };

/* A cost model, set up for a cluster. It is only read, so threads may share it. */
typedef struct {
    const Cluster *cluster; /* borrowed */
    CommModel model;
    BusbwTable busbw;
    PairFilter filter;
    Tuner tuner;
    const char *unused_flags; /* given, but nothing to this model; NULL for none */
    int free_traffic;         /* a bit for each Traffic that takes no time */
} Comm;

/* Fills in the options that were left open. */
bool comm_init(Comm *comm, CommOptions *options, const Cluster *cluster, GError **error);

static inline bool comm_is_free(const Comm *comm, Group group)
{
    return comm->free_traffic != 0 && comm->free_traffic & 1 << group_traffic(group);
}

/* A call with one rank or no bytes is free. Where the model lacks the collective, the default
 * model stands in, with a note. Fails, as NCCL does, where the filter leaves the call no pair. */
bool comm_try_cost(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost,
                   GError **error);

/* The same, but a call that the filter leaves no pair is priced without it, with a note. */
CommCost comm_cost(const Comm *comm, const CommCall *call, Notes *notes);

/* Sets the error of a call that the filter leaves no pair, and is false. */
bool comm_fail_as_unserved(const Comm *comm, const CommCall *call, GError **error);

/* Whether --algo and --proto let a model use the pair. */
static inline bool comm_allows(const Comm *comm, CollectiveKind kind, Algorithm algorithm,
                               Protocol protocol)
{
    return pair_filter_allows(&comm->filter, kind, (Pair){algorithm, protocol});
}

/* NCCL's table for a call of two or more ranks, whatever its size. */
void comm_nccl_table(const Comm *comm, const CommCall *call, NcclTable *table);

/* The share of its speed that compute loses beside a collective. */
double comm_overlap_slowdown(const Comm *comm);
