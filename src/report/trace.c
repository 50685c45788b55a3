#include "report/trace.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "report/json.h"
#include "report/trace_memory.h"
#include "report/trace_profile.h"
#include "report/turn_names.h"

/* The room kept for the file's head and tail, and less than any slice takes. */
enum { FRAME_BYTES = 1024, LEAST_SLICE_BYTES = 50, LONGEST_LABEL = 200 };

typedef struct {
    const JobOutcome *outcome;
    Progress *progress;
    Detail detail;
    FILE *out; /* NULL to measure only */
    uint64_t room_bytes;
    TraceBatch batch;
    TraceMemory *memory;    /* NULL for a workload file */
    TraceProfile *profile;  /* NULL where there is no room for it */
    uint64_t profile_bytes; /* that it would take, while measuring */
    bool has_events;
    bool is_cut;
    int64_t cut_ns; /* all that ends before it is there */
} Tracer;

static void clear_tracer(Tracer *tracer)
{
    trace_batch_clear(&tracer->batch);
    g_clear_pointer(&tracer->memory, trace_memory_free);
    g_clear_pointer(&tracer->profile, trace_profile_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracer, clear_tracer)

static Tracer start_tracer(const JobOutcome *outcome, Progress *progress, Detail detail, FILE *out,
                           uint64_t most_bytes)
{
    return (Tracer){outcome,
                    progress,
                    detail,
                    out,
                    most_bytes - FRAME_BYTES,
                    trace_batch_new(outcome->result->layout.pp),
                    job_plan_is_model(outcome->plan) ? trace_memory_new(outcome) : NULL};
}

static void add_turn(Tracer *tracer, const Slice *slice)
{
    const Turn *turn = slice->turn;
    const Pass *first = &turn->passes[0];
    const Pass *second = &turn->passes[1];
    const char *activity = activity_names[turn_activity(turn)];
    char name[LONGEST_LABEL];
    char arguments[LONGEST_LABEL] = "";
    if (turn->part != PART_OF_PASSES) {
        g_strlcpy(name, activity, sizeof name);
    } else if (turn->pass_count == 1) {
        g_snprintf(name, sizeof name, "%s %u", activity, first->micro_batch);
        g_snprintf(arguments, sizeof arguments, "\"chunk\":%u", first->chunk);
    } else {
        g_snprintf(name, sizeof name, "%s %u + %s %u", activity, first->micro_batch,
                   activity_names[second->kind], second->micro_batch);
        g_snprintf(arguments, sizeof arguments, "\"chunk\":%u,\"second_chunk\":%u", first->chunk,
                   second->chunk);
    }
    trace_add_slice(&tracer->batch, (Track){slice->stage, TRACK_PASSES}, slice, "pass", name,
                    arguments);
    if (tracer->memory)
        trace_memory_add_turn(tracer->memory, slice, &tracer->batch);
}

/* A slice that counts towards a cell of layers.csv. */
static void add_charged(Tracer *tracer, Track track, const Slice *slice, const char *category)
{
    const Line *line = &tracer->outcome->result->stages[slice->stage].lines[slice->line];
    const Collective *comm = &line->cells[slice->phase].comm;
    char arguments[LONGEST_LABEL];
    int length = g_snprintf(arguments, sizeof arguments, "\"layer\":%u,\"phase\":\"%s\"",
                            slice->line, phase_names[slice->phase]);
    if (track.index >= TRACK_STREAMS)
        g_snprintf(arguments + length, sizeof arguments - (size_t)length,
                   ",\"collective\":\"%s\",\"bytes\":%" PRIu64, collective_names[comm->kind],
                   comm->bytes);
    trace_add_slice(&tracer->batch, track, slice, category, line->name, arguments);
}

static void add_message(Tracer *tracer, const Slice *slice)
{
    Track from = {slice->from_stage, TRACK_STREAMS + slice->stream};
    Track to = {slice->stage, TRACK_ARRIVALS + slice->stream};
    /* The arrow needs a slice to start from, where the playback gives no transfer. */
    if (tracer->detail == DETAIL_TURNS || slice->end_ns == slice->start_ns)
        trace_add_slice(&tracer->batch, from, slice, "send", "pp_send", "");
    add_charged(tracer, to, slice, "comm");
    trace_add_arrow(&tracer->batch, from, to, slice);
}

static void add_slice(Tracer *tracer, const Slice *slice)
{
    switch (slice->kind) {
    case SLICE_TURN:
        add_turn(tracer, slice);
        break;
    case SLICE_MESSAGE:
        add_message(tracer, slice);
        break;
    case SLICE_COMPUTE:
        add_charged(tracer, (Track){slice->stage, TRACK_COMPUTE}, slice, "compute");
        break;
    case SLICE_EXPOSED:
        add_charged(tracer, (Track){slice->stage, TRACK_WAITING}, slice, "exposed");
        break;
    case SLICE_BUBBLE:
        trace_add_slice(&tracer->batch, (Track){slice->stage, TRACK_WAITING}, slice, "bubble",
                        "bubble", "");
        break;
    case SLICE_TRANSFER:
        add_charged(tracer, (Track){slice->stage, TRACK_STREAMS + slice->stream}, slice, "comm");
        break;
    }
}

static void flush_batch(Tracer *tracer)
{
    /* The first event has no comma before it. */
    if (tracer->out)
        fputs(tracer->batch.text->str + !tracer->has_events, tracer->out);
    tracer->has_events = true;
}

static bool take_slice(void *context, const Slice *slice)
{
    Tracer *tracer = context;
    GString *text = g_string_truncate(tracer->batch.text, 0);
    if (tracer->profile)
        trace_profile_add(tracer->profile, slice, &tracer->batch);
    /* A dry run counts the profile apart, since the rest may fit without it. */
    if (!tracer->out) {
        tracer->profile_bytes += text->len;
        g_string_truncate(text, 0);
    }
    add_slice(tracer, slice);
    if (text->len > tracer->room_bytes) {
        tracer->is_cut = true;
        tracer->cut_ns = slice->end_ns;
        return false;
    }
    tracer->room_bytes -= text->len;
    flush_batch(tracer);
    return !tracer->out || !ferror(tracer->out);
}

static bool play(Tracer *tracer, GError **error)
{
    Playback playback = job_outcome_playback(tracer->outcome);
    return playback_run(&playback, tracer->detail, take_slice, tracer, tracer->progress, error);
}

/* A stream cannot be taken back, so the size of the full trace is found by a dry run. */
static bool choose_detail(const JobOutcome *outcome, Progress *progress, uint64_t most_bytes,
                          Detail *detail, bool *has_profile, GError **error)
{
    Playback playback = job_outcome_playback(outcome);
    *detail = DETAIL_TURNS;
    if (playback_estimate_slices(&playback, DETAIL_OPERATIONS) > most_bytes / LEAST_SLICE_BYTES)
        return true;
    g_auto(Tracer) trial = start_tracer(outcome, progress, DETAIL_OPERATIONS, NULL, most_bytes);
    trial.profile = trace_profile_new(outcome);
    if (!play(&trial, error))
        return false;
    *detail = trial.is_cut ? DETAIL_TURNS : DETAIL_OPERATIONS;
    *has_profile = !trial.is_cut && trial.profile_bytes + FRAME_BYTES <= trial.room_bytes;
    return true;
}

/* NULL where nothing is left out. */
static char *describe_loss(const Tracer *tracer, uint64_t most_bytes)
{
    if (tracer->is_cut)
        return g_strdup_printf("to stay within %s, trace.json has only the passes of the first %s; "
                               "--trace-size allows more",
                               units_format_bytes(most_bytes).text,
                               units_format_time((double)tracer->cut_ns).text);
    if (tracer->profile)
        return NULL;
    if (tracer->detail == DETAIL_OPERATIONS)
        return g_strdup_printf("to stay within %s, trace.json lacks the kernels that `compare` "
                               "reads; --trace-size allows more",
                               units_format_bytes(most_bytes).text);
    return g_strdup_printf("to stay within %s, trace.json has a slice for each pass, not for each "
                           "operation; --trace-size allows more",
                           units_format_bytes(most_bytes).text);
}

static void write_ending(Tracer *tracer, const char *loss)
{
    g_autoptr(json_object) ending =
        tracer->profile ? trace_profile_facts(tracer->outcome) : json_object_new_object();
    json_object *facts = json_new_document();
    json_add_text(ending, "displayTimeUnit", "ms");
    json_object_object_add(ending, "otherData", facts);
    json_add_us(facts, "step_us", tracer->outcome->result->step_ns);
    json_add_text(facts, "detail", tracer->detail == DETAIL_TURNS ? "passes" : "operations");
    json_add_text(facts, "note", loss);
    json_add_text(facts, "cut_at_us", NULL);
    if (tracer->is_cut) {
        json_add_us(facts, "cut_at_us", tracer->cut_ns);
        g_string_truncate(tracer->batch.text, 0);
        trace_add_mark(&tracer->batch, tracer->cut_ns, "the trace is cut here");
        flush_batch(tracer);
    }
    /* The file's object is open already, so this one's first brace is left out. */
    fputs("\n],", tracer->out);
    escape_write_json(tracer->out,
                      json_object_to_json_string_ext(ending, JSON_C_TO_STRING_PLAIN) + 1);
    fputc('\n', tracer->out);
}

bool trace_write(FILE *out, const JobOutcome *outcome, uint64_t most_bytes, Progress *progress,
                 Notes *notes, GError **error)
{
    Detail detail = DETAIL_TURNS;
    bool has_profile = false;
    if (!choose_detail(outcome, progress, most_bytes, &detail, &has_profile, error))
        return false;
    g_auto(Tracer) tracer = start_tracer(outcome, progress, detail, out, most_bytes);
    tracer.profile = has_profile ? trace_profile_new(outcome) : NULL;
    fputs("{\"traceEvents\":[", out);
    if (!play(&tracer, error))
        return false;
    g_autofree char *loss = describe_loss(&tracer, most_bytes);
    write_ending(&tracer, loss);
    if (loss)
        notes_add(notes, "%s", loss);
    return true;
}
