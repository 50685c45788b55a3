/* Simulates a step again, and tells what happens when. Nothing is kept, so any job can be played.
 */
#pragma once

#include "step/program.h"
#include "step/result.h"

typedef enum {
    /* A stage's turns follow each other. Between them it waits for other stages. */
    SLICE_TURN,
    /* A message on its way to the stage, from `from_stage`, where it was on `stream`. Messages with
     * the same stream do not overlap. They add up to pp_recv's comm time. */
    SLICE_MESSAGE,
    /* The rest come only with DETAIL_OPERATIONS. The next three fill a stage's compute stream from
     * 0 to the step's end, and add up to its cells' compute and exposed times and to its bubble. */
    SLICE_COMPUTE,
    SLICE_EXPOSED,
    SLICE_BUBBLE,
    /* A collective, a piece of one, or a send, on `stream`. They add up to the cells' comm times.
     */
    SLICE_TRANSFER,
} SliceKind;

typedef struct {
    SliceKind kind;
    uint32_t stage;
    int64_t start_ns;
    int64_t end_ns; /* above the start, but for turns and messages */
    /* That the stage is in; for a transfer, when it ends. Borrowed for the call. */
    const Turn *turn;
    /* Its cell in the stage's result; not for a turn or a bubble. */
    uint32_t line;
    Phase phase;
    uint32_t stream; /* below PLAYBACK_STREAMS */
    uint32_t from_stage;
} Slice;

enum { PLAYBACK_STREAMS = GROUP_COUNT + 1 };

typedef enum { DETAIL_TURNS, DETAIL_OPERATIONS } Detail;

/* False to hear no more; the playback then ends soon, and still succeeds. */
typedef bool SliceFunc(void *context, const Slice *slice);

/* A step that has been simulated. */
typedef struct {
    const Workload *workload;
    const Comm *comm;
    const StepOptions *options;
    const Result *result;
} Playback;

/* Slices come in the order of their ends, but for a bubble, which comes when the stage goes on.
 * Fails only when it is asked to stop. */
bool playback_run(const Playback *playback, Detail detail, SliceFunc *take, void *context,
                  Progress *progress, GError **error);

/* About how many slices there are, at no cost. A million take about a tenth of a second. */
uint64_t playback_estimate_slices(const Playback *playback, Detail detail);

/* "tp", "dp" and so on; "pp" and "pp_back" for sends to the next stage and to the one before. */
const char *playback_stream_name(uint32_t stream);
