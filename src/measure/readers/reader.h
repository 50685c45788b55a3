/* What reads one format. To add one, write a file with a Reader, and list it in readers.c. */
#pragma once

#include "base/text_reader.h"
#include "measure/data/log_text.h"
#include "measure/data/measurements.h"

typedef struct {
    Place place; /* its source lasts as long as the measurements */
    const char *format;
    const MeasureHints *hints;
    Notes *notes;
    Measurements *measurements;
} Reading;

typedef struct {
    const char *format;
    Subject subject;

    /* A document, which is known by its start and has a file to itself. */
    bool (*knows)(const char *start);
    bool (*read)(const Reading *reading, TextReader *text, GError **error);

    /* Or a log, which may share its file with others and with any output. It is offered each line
     * that no reader before it wants, without colour codes. Only `take` is required. */
    size_t state_size; /* the state starts zeroed */
    void (*start)(void *state);
    LineKind (*take)(const Reading *reading, void *state, const char *line);
    bool (*finish)(const Reading *reading, void *state, GError **error); /* if it took a line */
    void (*clear)(void *state);
    const char *no_records; /* the error for a file in which it knew lines, but took none */
    bool notes_own_skips;
    bool shares_lines; /* it is also offered those that a reader before it only knows */
} Reader;

static inline void reading_add_call(const Reading *reading, const CallRecord *call)
{
    call_log_add(measurements_call_log(reading->measurements, reading->format), call,
                 reading->place.source);
}
