#include "measure/readers/readers.h"

#include <string.h>

#include "measure/readers/flight_recorder.h"
#include "measure/readers/reader.h"
#include "measure/readers/refusals.h"

/* Each NAME is a NAME_reader, in NAME.c. Where several find something, the first names the
 * source. */
#define READERS(ROW)                                                                               \
    ROW(runs_table)                                                                                \
    ROW(bridge)                                                                                    \
    ROW(nemo)                                                                                      \
    ROW(megatron)                                                                                  \
    ROW(torchtitan)                                                                                \
    ROW(hf_trainer)                                                                                \
    ROW(deepspeed_log)                                                                             \
    ROW(nccl_tests_json)                                                                           \
    ROW(recording)                                                                                 \
    ROW(kineto)                                                                                    \
    ROW(recorded_calls)                                                                            \
    ROW(flight_recorder)                                                                           \
    ROW(ncclx)                                                                                     \
    ROW(inspector)                                                                                 \
    ROW(colltrace)                                                                                 \
    ROW(aicb)                                                                                      \
    ROW(simai)                                                                                     \
    ROW(nccl_tests)                                                                                \
    ROW(nccl_debug)

#define DECLARE(name) extern const Reader name##_reader;
#define ADDRESS(name) &name##_reader,

READERS(DECLARE)
static const Reader *const readers[] = {READERS(ADDRESS)};

enum { READER_COUNT = G_N_ELEMENTS(readers) };

/* One pass of all the readers of logs over a file. */
typedef struct {
    Reading reading;
    void *states[READER_COUNT];
    uint64_t taken[READER_COUNT];
    uint64_t known[READER_COUNT]; /* damaged lines too */
    Source source;
} Pass;

static void pass_clear(Pass *pass)
{
    for (size_t i = 0; i < READER_COUNT; i++) {
        if (pass->states[i] && readers[i]->clear)
            readers[i]->clear(pass->states[i]);
        g_free(pass->states[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static void add_source(const Reading *reading, size_t index, Source source)
{
    Measurements *measurements = reading->measurements;
    source.file = reading->place.source;
    source.format = readers[index]->format;
    g_array_append_val(measurements->sources, source);
    for (size_t i = 0; i < index; i++)
        if (readers[i]->format == measurements->format)
            return;
    measurements->format = readers[index]->format;
    measurements->subject = readers[index]->subject;
}

static void offer_line(Pass *pass, const char *line)
{
    LineKind kind = LINE_OTHER;
    for (size_t i = 0; i < READER_COUNT; i++) {
        if (!readers[i]->take ||
            (kind != LINE_OTHER && !(kind == LINE_KNOWN && readers[i]->shares_lines)))
            continue;
        pass->reading.format = readers[i]->format;
        LineKind verdict = readers[i]->take(&pass->reading, pass->states[i], line);
        pass->taken[i] += verdict == LINE_TAKEN;
        pass->known[i] += verdict != LINE_OTHER;
        kind = verdict == LINE_OTHER ? kind : verdict;
    }
    pass->source.other_lines += kind == LINE_OTHER && line[strspn(line, " \t,;")] != '\0';
    pass->source.damaged_lines += kind == LINE_DAMAGED;
}

/* READER_COUNT where all the counts are 0. */
static size_t first_with(const uint64_t counts[READER_COUNT])
{
    size_t index = 0;
    while (index < READER_COUNT && counts[index] == 0)
        index++;
    return index;
}

/* A job that is killed leaves half a gzip file. */
static bool read_lines(Pass *pass, TextReader *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *line = NULL;
    while (text_reader_line(text, &line, &cause) == READ_ITEM) {
        pass->reading.place.line = text_reader_place(text).line;
        log_strip_colour(line);
        offer_line(pass, line);
    }
    if (!cause)
        return true;
    if (cause->code != ERROR_INPUT || first_with(pass->taken) == READER_COUNT) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    notes_add(pass->reading.notes, "%s. Its first %" G_GUINT64_FORMAT " lines are used",
              cause->message, pass->reading.place.line);
    return true;
}

static bool read_log(const Reading *reading, TextReader *text, const char *start, GError **error)
{
    g_auto(Pass) pass = {*reading};
    for (size_t i = 0; i < READER_COUNT; i++) {
        pass.states[i] = g_malloc0(readers[i]->state_size);
        if (readers[i]->start)
            readers[i]->start(pass.states[i]);
    }
    if (!read_lines(&pass, text, error))
        return false;
    size_t first = first_with(pass.taken);
    if (first == READER_COUNT) {
        if (!text_reader_forbid_holes(text, error))
            return false;
        size_t knower = first_with(pass.known);
        const char *advice = knower < READER_COUNT ? readers[knower]->no_records : NULL;
        return fail_at(error, reading->place, "%s", advice ? advice : refusals_reason(start));
    }
    for (size_t i = first; i < READER_COUNT; i++) {
        pass.reading.format = readers[i]->format;
        if (pass.taken[i] > 0 && readers[i]->finish &&
            !readers[i]->finish(&pass.reading, pass.states[i], error))
            return false;
    }
    if (text_reader_holes(text) > 0)
        notes_add(reading->notes, "%s has zero bytes in it, where lines may be lost",
                  reading->place.source);
    add_source(reading, first, readers[first]->notes_own_skips ? (Source){0} : pass.source);
    return true;
}

bool readers_read(TextReader *text, const MeasureHints *hints, Notes *notes,
                  Measurements *measurements, GError **error)
{
    text_reader_allow_holes(text);
    g_autofree char *start = g_strdup(text_reader_peek(text, error));
    if (!start)
        return false;
    Place top = {measurements_keep(measurements, text_reader_place(text).source), 1};
    Reading reading = {top, NULL, hints, notes, measurements};
    for (size_t i = 0; i < READER_COUNT; i++) {
        if (!readers[i]->knows || !readers[i]->knows(start))
            continue;
        reading.format = readers[i]->format;
        if (!text_reader_forbid_holes(text, error) || !readers[i]->read(&reading, text, error))
            return false;
        add_source(&reading, i, (Source){0});
        return true;
    }
    return read_log(&reading, text, start, error);
}

bool readers_read_pickle(ByteSource *source, const MeasureHints *hints, Notes *notes,
                         Measurements *measurements, GError **error)
{
    size_t index = 0;
    while (readers[index] != &flight_recorder_reader)
        index++;
    Place top = {measurements_keep(measurements, byte_source_name(source)), 1};
    const Reading reading = {top, readers[index]->format, hints, notes, measurements};
    if (!flight_recorder_read_pickle(&reading, source, error))
        return false;
    add_source(&reading, index, (Source){0});
    return true;
}
