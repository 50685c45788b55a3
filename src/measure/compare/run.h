/* One training run: a job, and perhaps what was measured of it. */
#pragma once

#include "job/plan.h"
#include "model/memory.h"

typedef struct {
    JobSpec spec;
    Platform platform; /* a fit changes its cluster between simulations */
    JobSource *source;
    JobPlan plan; /* of those three */
    Place place;
    Ini *site_keys; /* what its row states of the cluster, and no fit moves; may be NULL */
    /* Labels, which no prediction depends on. Their texts are the table's. */
    char *id;
    const char *suite;
    bool is_low_trust;
    double measured_s;            /* 0 where the row has none */
    double measured_memory_bytes; /* likewise */
    bool is_memory_allocated;     /* the kind that stepsim predicts */
    bool ran_out_of_memory;
    /* Once it is simulated. */
    double predicted_s;
    Memory memory; /* without its stages */
} Run;

/* What rows start from, and what overrides them. */
typedef struct {
    const char *cluster;  /* for rows that name none */
    bool overrides_rows;  /* and for those that do */
    const Ini *overrides; /* may be NULL */
    const Ini *fitted;    /* may be NULL, for the starting values */
    const CommOptions *comm;
} RunContext;

static inline JobInputs run_inputs(const Run *run)
{
    return (JobInputs){&run->spec, &run->platform, run->source};
}

static inline double run_error(const Run *run)
{
    return run->predicted_s / run->measured_s - 1;
}

static inline bool run_is_predicted_to_fit(const Run *run)
{
    return memory_excess_bytes(&run->memory) <= 0;
}

/* Whether the measurement shows if it fits. */
static inline bool run_has_outcome(const Run *run)
{
    return run->ran_out_of_memory || run->measured_s > 0;
}
