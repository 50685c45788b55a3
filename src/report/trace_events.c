#include "report/trace_events.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"

enum { THREADS_PER_PROCESS = 100, LONGEST_EVENT_PIECE = 512 };
G_STATIC_ASSERT(TRACK_COUNT <= 64);

TraceBatch trace_batch_new(uint32_t stages)
{
    return (TraceBatch){g_string_new(NULL), g_new0(uint64_t, stages)};
}

void trace_batch_clear(TraceBatch *batch)
{
    g_string_free(batch->text, TRUE);
    g_free(batch->named_tracks);
}

/* GString's own printf allocates for every call. */
G_GNUC_PRINTF(2, 3) static void append(TraceBatch *batch, const char *format, ...)
{
    char piece[LONGEST_EVENT_PIECE];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    g_string_append(batch->text, piece);
}

/* Viewers take id 0 for the kernel's idle task, and want a thread's id to be unique. */
static void open_event(TraceBatch *batch, char phase, Track track)
{
    uint32_t process = track.stage + 1;
    append(batch, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,", phase, process,
           process * THREADS_PER_PROCESS + track.index);
}

static void add_label(TraceBatch *batch, Track track, const char *owner, const char *name,
                      uint32_t place)
{
    open_event(batch, 'M', track);
    append(batch, "\"name\":\"%s_name\",\"args\":{\"name\":\"%s\"}}", owner, name);
    open_event(batch, 'M', track);
    append(batch, "\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%u}}", owner, place);
}

static char *track_name(uint32_t index)
{
    static const char *const names[TRACK_STREAMS] = {"passes", "compute", "waiting"};
    if (index < TRACK_STREAMS)
        return g_strdup(names[index]);
    if (index < TRACK_ARRIVALS)
        return g_strdup(playback_stream_name(index - TRACK_STREAMS));
    if (index < TRACK_PROFILE_STEP)
        return g_strconcat(playback_stream_name(index - TRACK_ARRIVALS), " in", NULL);
    if (index < TRACK_PROFILE_STREAMS)
        return g_strdup(index == TRACK_PROFILE_STEP ? "profile: step" : "profile: kernels");
    return g_strconcat("profile: ", playback_stream_name(index - TRACK_PROFILE_STREAMS), NULL);
}

static void name_track(TraceBatch *batch, Track track)
{
    uint64_t *named = &batch->named_tracks[track.stage];
    if (*named >> track.index & 1)
        return;
    if (*named == 0) {
        g_autofree char *stage = g_strdup_printf("stage %u", track.stage);
        add_label(batch, track, "process", stage, track.stage);
    }
    g_autofree char *name = track_name(track.index);
    add_label(batch, track, "thread", name, track.index);
    *named |= UINT64_C(1) << track.index;
}

void trace_add_slice(TraceBatch *batch, Track track, const Slice *slice, const char *category,
                     const char *name, const char *arguments)
{
    name_track(batch, track);
    open_event(batch, 'X', track);
    append(batch, "\"ts\":%s,\"dur\":%s,\"cat\":\"%s\",\"args\":{%s},\"name\":\"",
           units_format_us(slice->start_ns).text,
           units_format_us(slice->end_ns - slice->start_ns).text, category, arguments);
    escape_for_json_label(batch->text, name);
    g_string_append(batch->text, "\"}");
}

static void add_arrow_end(TraceBatch *batch, char phase, Track track, int64_t time_ns)
{
    open_event(batch, phase, track);
    append(batch, "\"ts\":%s,\"cat\":\"send\",\"name\":\"send\",\"id\":%" PRIu64 "%s}",
           units_format_us(time_ns).text, batch->arrow_count, phase == 'f' ? ",\"bp\":\"e\"" : "");
}

void trace_add_arrow(TraceBatch *batch, Track from, Track to, const Slice *slice)
{
    /* An end binds to the slice around it, so it keeps clear of the neighbours' edges. */
    int64_t inset_ns = (slice->end_ns - slice->start_ns) / 4;
    batch->arrow_count++;
    add_arrow_end(batch, 's', from, slice->start_ns + inset_ns);
    add_arrow_end(batch, 'f', to, slice->end_ns - inset_ns);
}

void trace_add_memory(TraceBatch *batch, uint32_t stage, int64_t time_ns, double bytes)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    open_event(batch, 'C', (Track){stage, TRACK_PASSES});
    append(batch, "\"ts\":%s,\"name\":\"memory\",\"args\":{\"GiB\":%s}}",
           units_format_us(time_ns).text,
           g_ascii_formatd(digits, sizeof digits, "%.3f", bytes / BYTES_PER_GIB));
}

void trace_add_mark(TraceBatch *batch, int64_t time_ns, const char *name)
{
    open_event(batch, 'i', (Track){0, TRACK_PASSES});
    append(batch, "\"ts\":%s,\"s\":\"g\",\"name\":\"%s\"}", units_format_us(time_ns).text, name);
}
