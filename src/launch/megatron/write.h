/* A job as Megatron-LM takes it. `megatron_launcher` writes it; see launch/launcher.h. */
#pragma once

#include "job/plan.h"

/* The settings that can have a part in Megatron's refusal of a job. */
typedef enum {
    BLAME_TP,
    BLAME_CP,
    BLAME_PP,
    BLAME_EP,
    BLAME_ETP,
    BLAME_RANK_ORDER,
    BLAME_VPP,
    BLAME_SEQUENCE_PARALLEL,
    BLAME_OVERLAP,
    BLAME_ZERO,
    BLAME_SHARD_GROUP,
    BLAME_RECOMPUTE,
    BLAME_MODULES,
    BLAME_COUNT
} Blame;

/* A bit for each that has, in a settled job. */
unsigned megatron_blame(const JobPlan *plan);
