/* What every source becomes. A part that no source speaks of stays empty. */
#pragma once

#include "measure/data/call_log.h"
#include "measure/data/hints.h"
#include "measure/data/series.h"
#include "measure/data/step_log.h"
#include "step/result.h"
#include "workload/kernel_class.h"

#define TRACE_FORMAT "kineto"
#define DEBUG_LOG_FORMAT "nccl-debug"

/* What a format is mainly about. */
typedef enum {
    SUBJECT_RUNS,
    SUBJECT_STEP,
    SUBJECT_COLLECTIVES,
    SUBJECT_LAYERS,
    SUBJECT_PORTS,
} Subject;

typedef struct {
    const char *file;
    const char *format;
    uint64_t other_lines;   /* skipped, as they are of no format */
    uint64_t damaged_lines; /* skipped, as they are cut off or mixed with other output */
} Source;

/* Calls that a debug log names, without their times. */
typedef struct {
    CollectiveKind kind; /* this and the next two are 0 where the log does not say */
    uint32_t ranks;
    uint32_t nodes;
    uint64_t bytes; /* as in a CallRecord */
    uint32_t count; /* on one rank */
    Pair pair;
    const char *file;
} Sighting;

/* A call that the other ranks had to wait for. */
typedef struct {
    const Series *series;
    uint64_t size_bytes; /* as in its series */
    uint64_t call;
    uint32_t step;       /* as in a CallRecord */
    uint32_t rank;       /* NO_RANK where the source does not say */
    const char *process; /* that rank's host and pid, or its file */
    double wait_us;
    double rank_wait_us; /* counted as a Timing's rank_total_us is */
} LateCall;

/* Where the time of one rank's GPU went. */
typedef struct {
    const char *file;
    uint32_t rank;       /* may be NO_RANK */
    uint32_t world_size; /* 0 where unknown */
    uint32_t first_step;
    uint32_t steps;  /* that the figures cover; 0 where the trace marks none */
    double span_us;  /* from their first kernel to their last */
    double total_us; /* what they took: the next three add up to it */
    double compute_us;
    double exposed_comm_us;
    double idle_us;
    double kernels_us[KERNEL_CLASS_COUNT]; /* these add up to compute */
    double memcpy_us; /* the part of idle time in which memory was copied or set, by no kernel */
    double comm_us;
    double overlap; /* the share of communication that ran beside compute */
} TraceTimes;

/* A row of SimAI's results. */
typedef struct {
    const char *name;
    double compute_us;
    double comm_us;
    double exposed_us;
} LayerTimes;

typedef struct {
    const char *file;
    const char *name; /* DEVICE:PORT */
    uint32_t samples;
    double duration_s;
    double tx_Gbps; /* means over the duration */
    double rx_Gbps;
    double peak_tx_Gbps;
    double peak_rx_Gbps;
    double drops;
} PortTraffic;

typedef struct {
    const char *format; /* of the source that says most */
    Subject subject;    /* likewise */
    GArray *sources;    /* of Source */
    GPtrArray *tables;  /* of Table *, each of runs */
    GPtrArray *steps;   /* of StepLog *; in the end, one for each job */
    GPtrArray *series;
    GArray *late;     /* of LateCall, the longest wait first */
    GPtrArray *hangs; /* of Hang *, the causes first */
    GArray *traces;   /* of TraceTimes */
    GArray *layers;   /* of LayerTimes */
    GArray *ports;    /* of PortTraffic */
    bool has_shares;
    double shares_us[SHARE_COUNT]; /* of a step, as another simulator gave them */
    char *gpu;                     /* as the first log that names one has it; may be NULL */

    /* These become series in the end. */
    GPtrArray *call_logs;        /* of CallLog * */
    GArray *sightings;           /* of Sighting */
    struct Standings *standings; /* and these, hangs */
    GStringChunk *texts;
} Measurements;

Measurements *measurements_new(void);
void measurements_free(Measurements *measurements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurements, measurements_free)

/* A copy that lasts as long as the measurements. */
const char *measurements_keep(Measurements *measurements, const char *text);

CallLog *measurements_call_log(Measurements *measurements, const char *format);
