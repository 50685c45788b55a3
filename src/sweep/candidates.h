/* What a survey is asked, and the layouts that it keeps or drops. */
#pragma once

#include "launch/launcher.h"
#include "sweep/layouts.h"
#include "sweep/scenario.h"

typedef enum {
    DROP_GPUS,
    DROP_BATCH,
    DROP_RULES,
    DROP_MEGATRON,
    DROP_LAUNCHER,
    DROP_MEMORY,
    DROP_COUNT
} Drop;

typedef struct {
    uint32_t index;
    uint32_t count;
} Shard;

typedef struct {
    Choice choice;
    uint32_t scenario;
    uint64_t order;
    uint64_t peak_memory_bytes;
    double least_score;
    bool has_closest_bound;
} Candidate;

typedef struct {
    GArray *feasible; /* of Candidate */
    uint64_t dropped[DROP_COUNT];
    char *first_refusal;         /* the error of the first layout that cannot run, or NULL */
    const char *first_objection; /* likewise, of the plan's launcher */
    Candidate closest;           /* of those that do not fit */
    double closest_excess_bytes; /* 0 where there is none */
    uint64_t batch_count;        /* so far, which places the next scenario in the enumeration */
} Survey;

typedef struct {
    const Scenarios *scenarios;
    const LayoutLists *lists;
    Shard shard;
    guint threads;
    Progress *progress;
    RankBy rank_by;
    const Launcher *launcher; /* that must take each layout; may be NULL */
} SurveyPlan;
