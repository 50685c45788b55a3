/* The lines of one process's recorded calls, as they come, into standings and a log of calls. */
#pragma once

#include "measure/data/call_log.h"
#include "measure/data/log_text.h"
#include "measure/data/standings.h"

#define RECORDED_FORMAT "stepsim-record"

typedef struct RecordedStream RecordedStream;

/* All three are borrowed. */
RecordedStream *recorded_stream_new(Standings *standings, CallLog *log, const char *source);
void recorded_stream_free(RecordedStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedStream, recorded_stream_free)

/* It cuts the text up. Calls reach the log at the next tick, when their groups are whole. */
LineKind recorded_stream_take(RecordedStream *stream, char *text);

/* Why the lines since the last first line are not read, or NULL. */
const char *recorded_stream_problem(const RecordedStream *stream);

/* At a file's end: adds the calls since its last tick. Sends that may lack their group stay held.
 */
void recorded_stream_finish(RecordedStream *stream);
