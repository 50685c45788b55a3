/* Gathers a trace's events, and then finds the launch and the step of each GPU event. */
#pragma once

#include "profile/contents.h"
#include "profile/event.h"

typedef struct Activity Activity;

/* It fills in the steps, collectives and figures of `profile`, which must outlive it. */
Activity *activity_new(Profile *profile);
void activity_free(Activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)

void activity_add(Activity *activity, const TraceEvent *event);

bool activity_has_gpu_events(const Activity *activity);

/* Once, after the last event. False if no GPU event belongs to a counted step. */
bool activity_finish(Activity *activity, bool include_last_step, Notes *notes);
