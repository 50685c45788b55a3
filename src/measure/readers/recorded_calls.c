/* The files of `stepsim record`: one for each process, or several parts. */
#include <inttypes.h>
#include <string.h>

#include "measure/readers/reader.h"
#include "measure/readers/recorded_stream.h"

static bool knows(const char *start)
{
    start += strspn(start, " \t\n");
    return g_str_has_prefix(start, RECORD_LINE_HEAD) &&
           g_ascii_isspace(start[strlen(RECORD_LINE_HEAD)]);
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    Measurements *measurements = reading->measurements;
    const char *source = reading->place.source;
    g_autoptr(RecordedStream) stream = recorded_stream_new(
        measurements->standings, measurements_call_log(measurements, reading->format), source);
    g_autoptr(GError) cause = NULL;
    uint64_t damaged = 0;
    LineKind kind = LINE_KNOWN;
    text_reader_allow_holes(text);
    for (char *line = NULL; text_reader_line(text, &line, &cause) == READ_ITEM;) {
        /* The last line may be half written. */
        damaged += kind == LINE_DAMAGED;
        kind = recorded_stream_take(stream, line);
        if (recorded_stream_problem(stream))
            return fail_at(error, text_reader_place(text), "%s", recorded_stream_problem(stream));
    }
    recorded_stream_finish(stream);
    if (cause && cause->code != ERROR_INPUT) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (cause)
        notes_add(reading->notes, "%s. The lines before that are used", cause->message);
    if (damaged > 0)
        notes_add(reading->notes,
                  "%s: %" PRIu64 " line%s skipped, as damaged or of a rank that another file has",
                  source, damaged, plural(damaged));
    return true;
}

const Reader recorded_calls_reader = {RECORDED_FORMAT, SUBJECT_COLLECTIVES, knows, read_file};
