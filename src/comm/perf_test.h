/* The rows that a program of nccl-tests would print, with predicted times. */
#pragma once

#include "comm/comm.h"

enum { LIMIT_PERF_ROWS = 100000 };

typedef struct {
    uint64_t min_bytes;
    uint64_t max_bytes;
    uint64_t step_bytes;
    uint32_t step_factor; /* above 1, it takes the place of step_bytes */
} SizeSteps;

typedef struct {
    CollectiveKind kind;
    GroupShape shape;
    SizeSteps sizes;
    int types;  /* a bit for each DataType */
    int redops; /* a bit for each Redop */
    uint32_t root;
} PerfTest;

typedef struct {
    uint64_t size_bytes; /* after rounding */
    uint64_t count;      /* elements; of one rank's share where the size is split */
    Element element;
    double time_us;
    double algbw_GBps; /* 0 for a call that takes no time */
    double busbw_GBps;
    Pair pair;
} PerfRow;

/* A collective in any usual spelling, or its program: ./build/all_reduce_perf. */
bool perf_test_parse_collective(const char *text, CollectiveKind *kind, GError **error);

/* An array of PerfRow. */
GArray *perf_test_run(const PerfTest *test, const Comm *comm, Notes *notes, GError **error);
