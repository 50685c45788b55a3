/* The chain of compute and transfers, over all stages, that the step is as long as. */
#pragma once

#include "step/playback.h"

/* All on the path that has one name, phase and share. */
typedef struct {
    const char *name; /* borrowed as the workload's are */
    Phase phase;
    uint32_t share; /* SHARE_COMPUTE, or SHARE_EXPOSED + the Traffic */
    int64_t time_ns;
} PathPart;

/* Each of the three adds up to the step. */
typedef struct {
    Breakdown breakdown; /* it has no bubble */
    GArray *parts;       /* of PathPart, the longest first */
    int64_t *stage_ns;
} CriticalPath;

/* "compute", "tp" and so on. */
static inline const char *critical_path_kind_name(uint32_t share)
{
    return share == SHARE_COMPUTE ? share_names[share] : traffic_names[share - SHARE_EXPOSED];
}

/* Whether finding it takes a few seconds at most. */
static inline bool critical_path_is_quick(const Playback *playback)
{
    return playback_estimate_slices(playback, DETAIL_OPERATIONS) <= 30000000;
}

/* Simulates every operation of the step. Fails only when it is asked to stop. */
CriticalPath *critical_path_find(const Playback *playback, Progress *progress, GError **error);
void critical_path_free(CriticalPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CriticalPath, critical_path_free)
