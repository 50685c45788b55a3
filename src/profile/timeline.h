/* The GPU's events over all streams, and the time that each kind of them covers. */
#pragma once

#include "profile/contents.h"

typedef struct Timeline Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* What a GPU event does. The first are the classes of compute. */
typedef enum { GPU_WORK_COMM = KERNEL_CLASS_COUNT, GPU_WORK_MEMCPY, GPU_WORK_COUNT } GpuWork;

/* In any order. Compute that is not counted still hides the collectives beside it. */
void timeline_add(Timeline *timeline, GpuWork work, int64_t start_ns, int64_t duration_ns,
                  bool is_counted);

/* Once, after the last event. It also sets `exposed_ns` of each ProfileCollective. */
ProfileFigures timeline_measure(Timeline *timeline, GArray *collectives);
