/* Measured times of one collective on one group of ranks, by size. */
#pragma once

#include "comm/comm.h"

typedef struct {
    uint64_t size_bytes;
    double time_us; /* the median, where a size was measured more than once */
    uint32_t count;
    bool is_spike; /* other measurements show that it was a stall */
} Timing;

typedef struct {
    char *source;
    CollectiveKind kind;
    uint32_t ranks;
    uint32_t nodes;
    uint32_t gpus_per_thread;
    GArray *points; /* of Timing */
} Series;

Series *series_new(const char *source, CollectiveKind kind, uint32_t ranks, uint32_t nodes);
void series_free(Series *series);

/* An empty list that owns its series. */
GPtrArray *series_list_new(void);

/* The list's series of that source, kind and shape, which is added if it is not there. */
Series *series_list_get(GPtrArray *list, const char *source, CollectiveKind kind, uint32_t ranks,
                        uint32_t nodes);

/* Once all points are in: sorts them, joins those of one size, and marks the spikes. */
void series_finish(Series *series);

/* Where the series' ranks sit on a cluster. Fails where they cannot. */
bool series_shape(const Series *series, const Cluster *cluster, GroupShape *shape, GError **error);

double series_predict_us(const Series *series, GroupShape shape, const Timing *point,
                         const Comm *comm, Notes *notes);

/* Sums of absolute errors, on either side of 1 MiB. Starts zeroed. */
typedef struct {
    double sum[2];
    uint32_t count[2];
} SizeErrors;

enum { SIZES_SMALL, SIZES_LARGE };

static inline int size_class(uint64_t size_bytes)
{
    return size_bytes >= UINT64_C(1) << 20 ? SIZES_LARGE : SIZES_SMALL;
}

void size_errors_add(SizeErrors *errors, const Timing *point, double predicted_us);

/* Not finite where there is no such point. */
double size_errors_mean(const SizeErrors *errors, int sizes);
