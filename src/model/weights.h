/* What parameters take on a rank and on the wire, by how they are trained and stored. */
#pragma once

#include "model/training.h"
#include "workload/workload.h"

/* Parameters on a rank, before any ZeRO sharding. */
typedef struct {
    double all; /* adapters included */
    double trainable;
    double in_layers;  /* the layers' matrices, which fp8 casts and QLoRA quantises */
    double orthogonal; /* the trainable ones of those, which Muon updates */
} Weights;

static inline void weights_add(Weights *sum, const Weights *weights, double copies)
{
    sum->all += copies * weights->all;
    sum->trainable += copies * weights->trainable;
    sum->in_layers += copies * weights->in_layers;
    sum->orthogonal += copies * weights->orthogonal;
}

/* Of a value that has been cast for a product in fp8 or nvfp4. */
double narrow_value_bytes(const Recipe *recipe);

/* Whether a rank keeps fp8 or nvfp4 copies of its matrices for the whole step. */
bool weights_keep_casts(const Training *training);

/* The ranks over which ZeRO shards that set; 1 without it. */
double weights_shards(const Training *training, WeightSet set);

/* What lasts from step to step, wherever it is kept. */
typedef struct {
    double weight_bytes;
    double gradient_bytes;
    double optimizer_bytes;
} WeightStates;

WeightStates weights_states(const Training *training, const Weights *weights, WeightSet set);

/* The whole buffer of their all-gather, or of their gradients' reduction; 0 where there is none. */
double weights_flow_bytes(const Training *training, const Weights *weights, Flow flow);

/* The collective of that flow among the shards, or without ZeRO among all of DP. */
Collective weights_collective(const Training *training, const Weights *weights, WeightSet set,
                              Flow flow);

/* What follows that reduction where several shard groups each hold a copy; else it has no bytes. */
Collective weights_among_replicas(const Training *training, Collective reduce, WeightSet set);
