/* What a simulated step took. Every output is a view of this. */
#pragma once

#include "engine/op.h"
#include "workload/workload.h"

/* The parts of a step's time, which add up to it. Exposed time has one for each Traffic. */
enum {
    SHARE_COMPUTE,
    SHARE_EXPOSED,
    SHARE_BUBBLE = SHARE_EXPOSED + TRAFFIC_COUNT,
    SHARE_COUNT,
};

/* The kinds of Traffic that take SMs and HBM bandwidth from compute. */
enum { SLOWING_TRAFFIC_COUNT = TRAFFIC_PP + 1 };

extern const char *const share_names[SHARE_COUNT];

typedef struct {
    int64_t share_ns[SHARE_COUNT];
    int64_t slowed_ns[SLOWING_TRAFFIC_COUNT]; /* the part of compute that each adds beside it */
} Breakdown;

typedef struct {
    Collective comm; /* of one call */
    Tally tally;     /* over the whole step */
} Cell;

/* A row of a stage, summed over the micro-batches. */
typedef struct {
    const char *name; /* borrowed as the workload's are */
    uint64_t count;   /* how often it runs */
    Cell cells[PHASE_COUNT];
} Line;

typedef struct {
    Line *lines;
    uint32_t line_count;
    Breakdown breakdown;
} StageResult;

typedef struct {
    int64_t step_ns;
    Breakdown breakdown; /* the mean over the stages */
    Layout layout;
    uint32_t chunks;
    uint32_t micro_batches;
    /* Where slow ranks make lanes differ (see lanes.h), the stages are those of the busiest. */
    uint32_t lane;
    uint32_t lane_count;
    StageResult *stages;
} Result;

/* With each line's name, count and collectives, but no times. */
Result *result_new(const Workload *workload);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* Gives a stage its times. `tallies` has one for each phase of each line, and of the PP_LINES. */
void result_fill_stage(Result *result, uint32_t stage, const Tally *tallies, int64_t bubble_ns);

/* Once every stage is filled. */
void result_finish(Result *result, int64_t step_ns);

/* Bytes over time; false where the cell has no collective that took time. */
bool cell_bandwidths(const Cell *cell, const Layout *layout, double *algbw_GBps,
                     double *busbw_GBps);
