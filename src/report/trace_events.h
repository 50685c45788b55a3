/* The text of trace events. They are gathered in a batch, which is written whole or not at all. */
#pragma once

#include "step/playback.h"

/* A stage's tracks, from the top. Each stream has one to send on, and one to receive on.
 * Only the first stage has those of the profile. */
enum {
    TRACK_PASSES,
    TRACK_COMPUTE,
    TRACK_WAITING,
    TRACK_STREAMS,
    TRACK_ARRIVALS = TRACK_STREAMS + PLAYBACK_STREAMS,
    TRACK_PROFILE_STEP = TRACK_ARRIVALS + PLAYBACK_STREAMS,
    TRACK_PROFILE_KERNELS,
    TRACK_PROFILE_STREAMS,
    TRACK_COUNT = TRACK_PROFILE_STREAMS + PLAYBACK_STREAMS,
};

typedef struct {
    uint32_t stage;
    uint32_t index;
} Track;

typedef struct {
    GString *text;          /* each event starts with a comma */
    uint64_t *named_tracks; /* by stage, a bit each */
    uint64_t arrow_count;
} TraceBatch;

TraceBatch trace_batch_new(uint32_t stages);
void trace_batch_clear(TraceBatch *batch);

/* `name` is any text, and `arguments` the members of a JSON object. The first slice of a track or a
 * stage also names it, so that a trace that is cut short pays only for what it shows. */
void trace_add_slice(TraceBatch *batch, Track track, const Slice *slice, const char *category,
                     const char *name, const char *arguments);

/* Between the slices that the two tracks have for `slice`. */
void trace_add_arrow(TraceBatch *batch, Track from, Track to, const Slice *slice);

void trace_add_memory(TraceBatch *batch, uint32_t stage, int64_t time_ns, double bytes);

/* A line across all the tracks. `name` needs no escape. */
void trace_add_mark(TraceBatch *batch, int64_t time_ns, const char *name);
