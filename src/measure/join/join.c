#include "measure/join/join.h"

#include <inttypes.h>

#include "measure/join/call_summary.h"
#include "measure/join/sightings.h"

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
        measurements->series->len > 0 ||
        measurements->tables->len + measurements->traces->len + measurements->layers->len +
                measurements->ports->len >
            0)
        return true;
    if (log)
        return fail_at(error, ((Place){log->job->values->source, 1}),
                       "the log reports no step after warm-up; expected three reports of the step "
                       "time or more, which Megatron-LM's last rank prints");
    return fail_at(error, ((Place){g_array_index(measurements->sources, Source, 0).file, 1}),
                   "none of the collectives is one that stepsim models; expected all_reduce, "
                   "all_gather, reduce_scatter, alltoall, broadcast, reduce or sendrecv, on two "
                   "ranks or more");
}

bool measurements_join(Measurements *measurements, const MeasureHints *hints, Notes *notes,
                       GError **error)
{
    note_skipped_lines(measurements->sources, notes);
    for (guint i = 0; i < measurements->series->len; i++)
        series_finish(measurements->series->pdata[i]);
    call_logs_summarise(measurements, hints, notes);
    sightings_merge(measurements, hints, notes);
    step_logs_pool(measurements->steps, notes);
    return check_not_empty(measurements, error);
}
