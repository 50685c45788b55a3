/* What a piece of work does not have, so that a setting about it can be known to do nothing. */
#pragma once

#include "job/plan.h"

typedef enum {
    /* Of the cost model and the network. */
    LACK_FITTED_MODEL, /* also as a stand-in for another */
    LACK_NCCL_MODEL,
    LACK_TORCH_MODEL,
    LACK_ALGORITHMS,
    LACK_LINKS,
    LACK_SLOWDOWN,
    LACK_FOOTPRINTS,
    LACK_TUNER_PLUGIN,
    LACK_POD_SIZE,
    LACK_SITES,
    LACK_OVERSUBSCRIPTION,
    LACK_NARROWS,
    LACK_CHANCE,
    /* Of the ranks. */
    LACK_OTHER_RANKS,
    LACK_OTHER_NODES,
    LACK_NETWORK,
    LACK_SPINE,
    LACK_PODS,
    LACK_RACKS,
    /* Of a step. */
    LACK_STEP,
    LACK_MODEL,
    LACK_BACKWARD_PASS,
    LACK_TP,
    LACK_CP,
    LACK_EP,
    LACK_DP,
    LACK_STAGES,
    LACK_OTHER_ORDER,
    LACK_CHUNKS,
    LACK_PAIRED_PASSES,
    LACK_EXPERTS,
    LACK_LORA,

    LACK_SELECTIVE_RECOMPUTE,
    LACK_FULL_RECOMPUTE,
    LACK_OFFLOAD,
    LACK_OFFLOADED_OPTIMIZER,
    LACK_OFFLOADED_ACTIVATIONS,
    LACK_ZERO,
    LACK_SHARDED_GRADIENTS,
    LACK_KEPT_CASTS,
    LACK_SOFTMAX,
    LACK_LATENT_ATTENTION,
    LACK_DENSE_MLP,
    LACK_SHARED_EXPERTS,
    LACK_IMAGES,
    LACK_FP8,
    LACK_FLASH_ATTENTION,
    LACK_UNFUSED_ATTENTION,
    LACK_ALL_GATHERS,
    LACK_FAULTS,
    LACK_WHOLE_RUN,
    /* Of a command, which adds these itself. */
    LACK_SUMMARY,
    LACK_SEARCH,
    LACK_RANKING,
    LACK_MEASURED_COLLECTIVES,
    LACK_LOGGED_MODEL,
    LACK_TRACES,
    LACK_PORTS,
    LACK_BENCHMARK,
    LACK_PROCESS,
    LACK_SIZE_RANGE,
    LACK_EVEN_STEPS,
    LACK_ROOT,
    LACK_REDUCTION,
    LACK_CLUSTER_PROTOCOLS,
    LACK_SIMAI_LINKS,
    LACK_SIMAI_GPU,
    LACK_SIMAI_NIC,
    LACK_CHART,
    LACK_JOB_ON_NETWORK,
    LACK_OPEN_SIZE,
    LACK_HASHES,
    LACK_COUNT,
} Lack;

/* Zeroed, nothing is lacking. In doubt a thing is not, since a wrong note is worse than none. */
typedef struct {
    bool of[LACK_COUNT];
    const char *only_stack; /* static; NULL where there may be several, or none */
} Lacks;

/* What the keys of a network of that many hosts lack; 0 where their number is open. */
void lacks_set_network(Lacks *lacks, const Cluster *cluster, const NetworkOptions *options,
                       uint32_t hosts);

/* Where lacks_of_both() starts from. */
Lacks lacks_of_no_work(void);

static inline bool lacks_has(Lacks lacks, Lack lack)
{
    return lacks.of[lack];
}

static inline void lacks_set(Lacks *lacks, Lack lack, bool is_lacking)
{
    lacks->of[lack] = is_lacking;
}

/* Of single collectives of that kind among those ranks. COLLECTIVE_NONE stands for any kind, and
 * NULL for any ranks. */
Lacks lacks_of_collectives(const Comm *comm, CollectiveKind kind, const GroupShape *ranks);

Lacks lacks_of_plan(const JobPlan *plan);

/* Of every layout of a job that has no larger sizes than these; 0 stands for any size. */
Lacks lacks_of_layouts(JobInputs job, ParallelOptions most);

/* What neither has. */
Lacks lacks_of_both(Lacks a, Lacks b);
