/* What a sweep, or a shard of one, has found. */
#pragma once

#include "job/lacks.h"
#include "sweep/ranking.h"
#include "sweep/survey.h"

/* One scenario. Its layouts are in the ranking. */
typedef struct {
    Ini *varied;     /* the flags and cluster keys that differ between the jobs */
    Entry *baseline; /* the launch files' own layout; may be NULL */
} SweepJob;

typedef struct {
    uint64_t candidates;
    uint64_t feasible;
    uint64_t simulated;
    uint64_t dropped[DROP_COUNT];
    Shard shard;
    uint32_t top;
    int rank_by; /* RankBy */
    uint32_t scenario_count;
    bool is_partial;
    char *fingerprint; /* equal for the shards of one sweep */
    char *job_flags;   /* those that all layouts share, quoted for a shell */
    char *definition;  /* as a sweep file */
    int precision;     /* Precision, where all of its jobs have the same; else unset */
    int attention;     /* likewise */

    /* Where nothing fits: */
    char *closest_flags;
    uint64_t closest_excess_bytes;
    uint32_t fewest_gpus;
    /* With launch files, how to get from their layout to the best; each is NULL for nothing: */
    char *changes;     /* flags of `run` */
    char *launch_sets; /* their framework's flags; see launch/edits.h */
    char *launch_removes;
    Ranking *ranking;
    Entry *baseline;     /* their layout, in the best one's job; may be NULL */
    Notes *not_modelled; /* in any of its jobs; see JobSource */
    Lacks lacks;         /* of all its layouts; none after a merge */
    GPtrArray *jobs; /* of SweepJob *, by scenario; empty after a merge of release 1.0.0's shards */
} SweepOutcome;

/* All before `ranking`, for writing an outcome and reading it back. */
extern const Field outcome_fields[];

SweepOutcome *sweep_outcome_new(void);
void sweep_outcome_free(SweepOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepOutcome, sweep_outcome_free)

/* Appends a job with nothing varied, and lends it. */
SweepJob *sweep_outcome_add_job(SweepOutcome *outcome);
