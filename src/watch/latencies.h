/* The recent calls of each collective in a log, beside what the cost model says of it. */
#pragma once

#include "cluster/allocation.h"
#include "comm/comm.h"
#include "measure/data/call_times.h"

enum { LATENCY_ROWS = 512, LATENCY_CALLS = 2048, RECENT_CALLS = 100 };

/* One call, over the ranks that have reported it so far. */
typedef struct {
    uint64_t communicator;
    uint64_t sequence;
    uint32_t first_reporter;
    CallTimes times; /* its process is HOST:PID, or "" */
} LiveCall;

/* The calls of one kind, size and group. */
typedef struct {
    CollectiveKind kind;
    uint32_t ranks; /* 0 where it is unknown */
    uint32_t nodes;
    uint64_t bytes;      /* the whole tensor; one rank's share where that needs unknown `ranks` */
    double predicted_us; /* 0 where there is none */
    uint64_t count;
    uint64_t interval_count; /* the calls that came in the latest interval */
    uint64_t earlier_count;  /* and those up to its end */
    double total_us;
    GArray *calls; /* a ring of LiveCall */
} LatencyRow;

typedef struct {
    double median_us;
    double least_us;
    double most_us;
    double wait_us;       /* the mean */
    const LiveCall *late; /* the one with the longest wait, if a rank came late to it; or NULL */
} LatencySummary;

typedef struct {
    const Allocation *allocation; /* these three are borrowed */
    const Comm *comm;
    Notes *notes;
    uint32_t ranks;  /* of a group whose log does not say; may be 0 */
    GPtrArray *rows; /* of LatencyRow; after an interval, those that took most time come first */
    GStringChunk *processes;
} Latencies;

Latencies *latencies_new(const Allocation *allocation, const Comm *comm, uint32_t ranks,
                         Notes *notes);
void latencies_free(Latencies *latencies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Latencies, latencies_free)

/* Records of one call join if they are from different reporters: ranks, or hosts. */
void latencies_add(Latencies *latencies, const CallRecord *record, uint32_t reporter);

void latencies_end_interval(Latencies *latencies);

/* 0 is the latest; NULL beyond the oldest that is kept. */
const LiveCall *latency_row_call(const LatencyRow *row, uint64_t age);

/* Of the last `calls`, which must be 1 or more. */
LatencySummary latency_row_summary(const LatencyRow *row, uint64_t calls);

static inline bool latency_row_has_size(const LatencyRow *row)
{
    return row->ranks > 0 || !collective_has_shares(row->kind);
}
