#include "measure/join/join.h"

#include <inttypes.h>

#include "measure/join/call_summary.h"
#include "measure/join/hangs.h"
#include "measure/join/recorded.h"
#include "measure/join/sightings.h"
#include "measure/readers/flight_recorder.h"
#include "measure/readers/recorded_stream.h"

static void note_skipped_lines(const GArray *sources, Notes *notes)
{
    Source sum = {0};
    guint files = 0;
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        if (source->other_lines + source->damaged_lines == 0)
            continue;
        sum.file = files++ == 0 ? source->file : sum.file;
        sum.other_lines += source->other_lines;
        sum.damaged_lines += source->damaged_lines;
    }
    if (files == 0)
        return;
    uint64_t lines = sum.other_lines + sum.damaged_lines;
    g_autofree char *others =
        files > 1 ? g_strdup_printf(" and %u more file%s", files - 1, plural(files - 1))
                  : g_strdup("");
    g_autofree char *damage =
        sum.damaged_lines
            ? g_strdup_printf("; %" PRIu64 " cut off or mixed with other output", sum.damaged_lines)
            : g_strdup(", with nothing to measure");
    notes_add(notes, "%s%s: %" PRIu64 " line%s skipped%s", sum.file, others, lines, plural(lines),
              damage);
}

static bool check_not_empty(const Measurements *measurements, GError **error)
{
    const StepLog *log = measurements->steps->len > 0 ? measurements->steps->pdata[0] : NULL;
    if ((log && (step_log_is_timed(log) || step_log_died_early(log))) ||
        measurements->series->len + measurements->hangs->len > 0 ||
        measurements->tables->len + measurements->traces->len + measurements->layers->len +
                measurements->ports->len >
            0)
        return true;
    if (log)
        return fail_at(error, ((Place){log->job->values->source, 1}),
                       "the log reports no step after warm-up; expected three reports of the step "
                       "time or more, which Megatron-LM's last rank prints");
    const Source *source = &g_array_index(measurements->sources, Source, 0);
    const Place place = {source->file, 1};
    if (g_str_equal(source->format, RECORDED_FORMAT))
        return fail_at(
            error, place,
            "the recording shows no timed call between two ranks, and no wait as long as "
            "--hang-after; expected a job that has run a collective, with the GPU's times on");
    if (g_str_equal(source->format, FLIGHT_RECORDER_FORMAT))
        return fail_at(error, place,
                       "Flight Recorder's dumps show no hang, and no duration of a collective that "
                       "stepsim models; expected the dumps of all ranks, each with its rank in its "
                       "name, or a run with TORCH_NCCL_ENABLE_TIMING=1");
    return fail_at(error, place,
                   "none of the collectives is one that stepsim models; expected all_reduce, "
                   "all_gather, reduce_scatter, alltoall, broadcast, reduce or sendrecv, on two "
                   "ranks or more");
}

static void join_standings(Measurements *measurements, const MeasureHints *hints, Notes *notes)
{
    const Standings *standings = measurements->standings;
    guint unjoined = 0;
    for (guint i = 0; i < measurements->call_logs->len; i++) {
        CallLog *log = measurements->call_logs->pdata[i];
        if (g_str_equal(log->format, RECORDED_FORMAT))
            unjoined = call_log_keep_fullest(log);
    }
    recorded_note_gaps(standings, unjoined, notes);
    g_ptr_array_unref(measurements->hangs);
    measurements->hangs = hangs_find(standings, hints->hang_after_s);
    if (measurements->hangs->len == 0)
        hangs_note_doubt(standings, hints->hang_after_s, notes);
}

bool measurements_join(Measurements *measurements, const MeasureHints *hints, Notes *notes,
                       GError **error)
{
    note_skipped_lines(measurements->sources, notes);
    for (guint i = 0; i < measurements->series->len; i++)
        series_finish(measurements->series->pdata[i]);
    join_standings(measurements, hints, notes);
    call_logs_summarise(measurements, hints, notes);
    sightings_merge(measurements, hints, notes);
    step_logs_pool(measurements->steps, notes);
    return check_not_empty(measurements, error);
}
