/* The files that `stepsim record` is still writing: their calls, joined, and the job's hangs. */
#pragma once

#include "measure/readers/recorded_stream.h"
#include "watch/latencies.h"

typedef struct {
    Latencies *latencies; /* borrowed */
    double hang_after_s;
    GPtrArray *hangs; /* of Hang *, as of the latest interval */
    uint64_t line_count;
    uint64_t damaged_count;

    Standings *standings;
    CallLog *log;      /* the calls that still lack a rank */
    uint64_t unjoined; /* those that were given up */
    GPtrArray *processes;
    GHashTable *paths; /* the set of those that have been looked at */
    bool has_backlog;
} RecordedJob;

RecordedJob *recorded_job_new(Latencies *latencies);
void recorded_job_free(RecordedJob *job);

/* `paths` are all its files just now. A later job takes the place of an earlier one. */
void recorded_job_scan(RecordedJob *job, const GPtrArray *paths);

/* A block of each process, so that ranks keep in step. False where there was nothing new, and from
 * then until the next scan, since there may be thousands of files on a shared disk. */
bool recorded_job_read(RecordedJob *job);

/* Looks for hangs, unless the files are still being caught up with. */
void recorded_job_end_interval(RecordedJob *job);

void recorded_job_add_last_notes(const RecordedJob *job);
