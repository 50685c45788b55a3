/* Logs that a job is still writing. */
#pragma once

#include "measure/data/measurements.h"
#include "watch/latencies.h"
#include "watch/recorded_job.h"
#include "watch/tail.h"

enum { FOLLOWER_FILES = 256, FOLLOWER_TRAINING_BYTES = 256 << 20 };

typedef struct {
    Latencies *latencies; /* borrowed */
    GPtrArray *paths;     /* of char *, borrowed: files, and folders of *.log, *.jsonl, *.calls */
    GPtrArray *logs;
    uint64_t line_count;
    uint64_t damaged_count; /* records that were cut off, or mixed with other output */
    uint64_t other_count;   /* lines that are no records of calls, as a training log's are */
    RecordedJob *recorded;
} Follower;

/* Reads what the logs already hold. */
Follower *follower_new(GPtrArray *paths, Latencies *latencies);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* A block of each log, so that ranks keep in step. False where there was nothing new. */
bool follower_read(Follower *follower);

/* Looks for new files in the folders. */
void follower_scan(Follower *follower);

/* With those of recorded calls. */
static inline uint64_t follower_damaged_count(const Follower *follower)
{
    return follower->damaged_count + follower->recorded->damaged_count;
}

/* Reads the logs that have other lines than records from their start, as `compare` does, and keeps
 * the steps of each one's latest run. */
Measurements *follower_measure(const Follower *follower, Notes *notes);

/* Adds the notes that only the end can give. */
void follower_add_last_notes(const Follower *follower, bool has_steps);

/* "waiting for PATH: why" for the first log that cannot be read, or NULL. The caller frees it. */
char *follower_problem(const Follower *follower);
