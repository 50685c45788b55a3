/* One step of a job, stage by stage: what a file or a model becomes, and what a step runs. */
#pragma once

#include <math.h>

#include "base/span.h"
#include "comm/collective.h"
#include "workload/placement.h"

typedef enum { PHASE_FORWARD, PHASE_INPUT_GRAD, PHASE_WEIGHT_GRAD, PHASE_COUNT } Phase;
extern const char *const phase_names[PHASE_COUNT];

typedef enum {
    START_AFTER, /* the phase's compute */
    /* Before the row's compute in that direction, so that it can run beside it. For the weight
     * gradient, that is beside the input gradient's compute. */
    START_EARLY,
    START_BEHIND, /* after the compute, which then waits only for the one before it on its stream */
} Start;

/* Compute, and a collective. */
typedef struct {
    int64_t compute_ns;
    Collective comm;
    Start start : 8;
    uint8_t held_sms; /* by a kernel of its own that moves the collective; 0 for NCCL's */
    /* The share of the collective's transfer that is saved, by sending once what several ranks of
     * a node want. */
    float saved_share;
} Work;

/* Parameters are synchronised in two sets: over DP, and over expert DP. */
typedef enum { WEIGHTS_DENSE, WEIGHTS_EXPERT, WEIGHTS_COUNT } WeightSet;

/* Weights are gathered, and their gradients reduced. */
typedef enum { FLOW_GATHER, FLOW_REDUCE, FLOW_COUNT } Flow;

typedef struct {
    const char *name; /* borrowed from whatever made the workload */
    Work work[PHASE_COUNT];
    int64_t delay_ns; /* lengthens each of its collectives */
    /* Rows of its stage whose forward work runs again before this row's backward work. */
    Span replay;
    /* Above 0 where a bucket of parameters starts: its size beside the stage's other buckets. */
    float bucket[FLOW_COUNT][WEIGHTS_COUNT];
    /* Its line in the stage's results, which the same row of other micro-batches shares. */
    uint32_t line;
    /* A once-a-step row whose DP collectives are the step's parameter or gradient traffic. */
    bool syncs_weights;
    WeightSet set : 8; /* whose traffic that is, where the group does not tell */
    /* A wait for the host depends on how much communication is hidden. So compute changes by this
     * where the input gradient is a pass of its own, and where two passes run as a pair. */
    int64_t when_split_ns;
    int64_t when_paired_ns[PHASE_WEIGHT_GRAD];
} Row;

static inline bool work_equal(const Work *a, const Work *b)
{
    return a->compute_ns == b->compute_ns && collective_equal(a->comm, b->comm) &&
           a->start == b->start && a->held_sms == b->held_sms &&
           !islessgreater(a->saved_share, b->saved_share);
}

/* Whether two rows take the same by themselves. Every member that bears on that must be here. */
static inline bool rows_work_alike(const Row *a, const Row *b)
{
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (!work_equal(&a->work[phase], &b->work[phase]) ||
            (phase < PHASE_WEIGHT_GRAD && a->when_paired_ns[phase] != b->when_paired_ns[phase]))
            return false;
    return a->delay_ns == b->delay_ns && a->syncs_weights == b->syncs_weights &&
           a->when_split_ns == b->when_split_ns;
}

typedef struct {
    GArray *rows;   /* of Row; the spans below are parts of it */
    GArray *chunks; /* of Span, for each variant and then each chunk */
    Span frame;     /* forward work at the step's start, backward work after the last pass */
    Span loss;      /* after the last forward pass */
    Span optimizer; /* after the barrier */
    uint32_t line_count;
} Stage;

/* How many times as long a rank's GPU, and its NIC, take. */
typedef struct {
    uint32_t rank;
    double gpu_factor;
    double nic_factor;
} SlowRank;

typedef struct {
    Layout layout;
    uint32_t chunks; /* on each stage */
    bool is_folded;  /* see Placement */
    uint32_t micro_batches;
    /* Micro-batches that differ are held once for each variant. */
    uint32_t variant_count;
    const uint32_t *variant_of; /* by micro-batch; borrowed; NULL where there is one variant */
    uint64_t pp_bytes;          /* of one message between stages */
    bool is_forward_only;
    bool reduces_every_pass; /* ZeRO-2 and 3: gradients leave in every micro-batch */
    bool gathers_every_pass; /* FSDP: parameters are fetched for every forward pass, a bucket ahead
                              */
    bool gathers_backward;   /* and for every backward pass */
    bool reduces_replicas_once; /* a step, even if shards are reduced in every pass */
    double tp_hidden_share;     /* the most of a collective that `tp` overlap hides */
    GArray *slow_ranks;         /* of SlowRank; may be NULL */
    Stage *stages;
} Workload;

/* With empty stages. */
Workload *workload_new(const Layout *layout, uint32_t chunks, uint32_t micro_batches);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* See Placement. */
uint32_t workload_position_count(const Workload *workload);
uint32_t workload_position(const Workload *workload, uint32_t stage, uint32_t chunk);
uint32_t workload_stage_at(const Workload *workload, uint32_t position);

static inline uint32_t workload_variant(const Workload *workload, uint32_t micro_batch)
{
    return workload->variant_of ? workload->variant_of[micro_batch] : 0;
}

static inline Span workload_chunk(const Workload *workload, const Stage *stage, uint32_t variant,
                                  uint32_t chunk)
{
    return g_array_index(stage->chunks, Span, variant * workload->chunks + chunk);
}

static inline const Row *stage_row(const Stage *stage, uint32_t index)
{
    return &g_array_index(stage->rows, Row, index);
}

/* How many micro-batches each variant stands for, in an array that the caller frees. */
uint32_t *workload_variant_runs(const Workload *workload);

/* The compute that the micro-batches give the busiest stage, replays aside. */
double workload_busiest_compute_ns(const Workload *workload);

/* How many of `layers` a part gets when they are split as evenly as possible. The short parts are
 * those at the ends, the last one first, since the ends also hold the embedding and the head. */
uint32_t workload_even_share(uint32_t layers, uint32_t parts, uint32_t part);
