/* One layout of a sweep: a value on each axis. */
#pragma once

#include "step/schedule.h"

/* In the order of the search. An open axis takes only values that suit the axes before it. */
typedef enum {
    AXIS_TP,
    AXIS_CP,
    AXIS_PP,
    AXIS_EP,
    AXIS_ETP,
    AXIS_RANK_ORDER, /* 1 more than a RankOrder; 0 leaves the job's own */
    AXIS_MICRO_BATCH,
    AXIS_SEQUENCE_PARALLEL,
    AXIS_OVERLAP, /* a bit for each Overlap that is added to the default */
    AXIS_ZERO,
    AXIS_SHARD_GROUP, /* here and in the last three, 0 leaves the job's own value */
    AXIS_VPP,
    AXIS_SCHEDULE,
    AXIS_BALANCED, /* 1 where the layers are split by time, and not by count */
    AXIS_RECOMPUTE,
    AXIS_MODULES,
    AXIS_RECOMPUTE_LAYERS,
    AXIS_LOSS_CHUNKS,
    AXIS_COUNT,
} LayoutAxis;

/* Layouts that agree before the first have the same groups of ranks, and before the second the same
 * blocks for each way to save memory. From the third on, the values follow from what fits: see
 * ladder.h. */
enum {
    AXIS_AFTER_GROUPS = AXIS_MICRO_BATCH,
    AXIS_AFTER_BLOCKS = AXIS_ZERO,
    AXIS_FIRST_SAVING = AXIS_RECOMPUTE
};

typedef struct {
    uint32_t of[AXIS_COUNT];
} Choice;

/* On AXIS_SCHEDULE: the default, which goes by the number of chunks. */
#define SCHEDULE_BY_CHUNKS ((uint32_t)SCHEDULE_COUNT)
