/* What one collective costs when it runs alone. Every cost model sits behind this interface. */
#pragma once

#include "comm/models.h"
#include "comm/wiring.h"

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

/* Fills in the options that were left open. */
bool comm_init(Comm *comm, CommOptions *options, const Cluster *cluster, GError **error);

static inline bool comm_is_free(const Comm *comm, Group group)
{
    return comm->free_traffic != 0 && comm->free_traffic & 1 << group_traffic(group);
}

/* As layout_group_shape() and layout_pair_shape(), with the way through the network. The pair's is
 * from `stage` to the other. */
GroupShape comm_group_shape(const Comm *comm, const Layout *layout, Group group, uint32_t stage);
GroupShape comm_pair_shape(const Comm *comm, const Layout *layout, uint32_t stage,
                           uint32_t other_stage);

/* A call with one rank or no bytes is free. Where the model lacks the collective, the default
 * model stands in, with a note. Fails, as NCCL does, where the filter leaves the call no pair. */
bool comm_try_cost(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost,
                   GError **error);

/* The same, but a call that the filter leaves no pair is priced without it, with a note. */
CommCost comm_cost(const Comm *comm, const CommCall *call, Notes *notes);

/* Sets the error of a call that the filter leaves no pair, and is false. */
bool comm_fail_as_unserved(const Comm *comm, const CommCall *call, GError **error);
