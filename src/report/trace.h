/* A step in Chrome's trace format, for Perfetto: a process for each stage. */
#pragma once

#include <stdio.h>

#include "job/outcome.h"

enum { TRACE_LEAST_BYTES = 4096 };

/* Streams the most detail that fits in `most_bytes`, which is at least TRACE_LEAST_BYTES: every
 * operation and rank 0's kernels, or the operations alone, or a slice for each pass, or the passes
 * up to some time. Less than all gets a note. Fails only when it is asked to stop. */
bool trace_write(FILE *out, const JobOutcome *outcome, uint64_t most_bytes, Progress *progress,
                 Notes *notes, GError **error);
