/* Measured times of one collective on one group of ranks, by size. */
#pragma once

#include "comm/pair.h"

typedef struct {
    uint64_t size_bytes;
    double time_us; /* the median over the calls; 0 where the log has no times */
    uint32_t count;
    bool is_spike; /* other measurements show that it was a stall */
    double least_us;
    double most_us;
    bool has_wait;  /* it takes two ranks' times to show one */
    double wait_us; /* the mean over the calls of the longest time less the shortest */
    /* Over the whole log, as means over the ranks that wrote one. A call counts as far as it held
     * compute up, where a trace shows that. */
    double rank_calls;
    double rank_total_us;
    Pair pair; /* what NCCL chose, where a debug log says */
} Timing;

typedef struct {
    char *source;
    CollectiveKind kind; /* this and the next are 0 where a job's log does not show them */
    uint32_t ranks;
    uint32_t nodes;
    uint32_t gpus_per_thread;
    GArray *points; /* of Timing */
    /* The format of the job's log that it comes from; NULL for a benchmark. */
    const char *log_format;
    char *group;       /* what the job calls its communicators; may be NULL */
    bool has_shares;   /* the sizes are one rank's share, as the ranks are unknown */
    char *forced;      /* the choices that a benchmark was held to, in words; NULL for none */
    PairFilter filter; /* those of them that its prediction follows */
} Series;

Series *series_new(const char *source, CollectiveKind kind, uint32_t ranks, uint32_t nodes);

/* An empty list that owns its series. */
GPtrArray *series_list_new(void);

/* The list's series of the source, kind, shape and forced choices of `wanted`, which is added if it
 * is not there. */
Series *series_list_get(GPtrArray *list, const Series *wanted);

/* Once all points are in: sorts them, joins those of one size, and marks the spikes. */
void series_finish(Series *series);

static inline bool series_is_predictable(const Series *series)
{
    return series->kind != COLLECTIVE_NONE && series->ranks > 0;
}
