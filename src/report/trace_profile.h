/* Rank 0's step as PyTorch's profiler would record it, so that `compare` can read the trace. */
#pragma once

#include "job/outcome.h"
#include "report/json.h"
#include "report/trace_events.h"

typedef struct TraceProfile TraceProfile;

TraceProfile *trace_profile_new(const JobOutcome *outcome);
void trace_profile_free(TraceProfile *profile);

/* Adds the kernels of a slice, of which most have none. */
void trace_profile_add(TraceProfile *profile, const Slice *slice, TraceBatch *batch);

/* What a profile has beside its events, as members of the file's object. */
json_object *trace_profile_facts(const JobOutcome *outcome);
