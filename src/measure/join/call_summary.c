#include "measure/join/call_summary.h"

#include <inttypes.h>
#include <string.h>

#include "base/order.h"
#include "measure/join/group_guess.h"
#include "measure/join/sightings.h"

typedef struct {
    const JoinedCall *call;
    uint64_t size_bytes;
} Entry;

static int compare_groups(const Entry *a, const Entry *b)
{
    int order = ORDER(a->call->group->kind, b->call->group->kind);
    order = order ? order : ORDER(a->call->group->ranks, b->call->group->ranks);
    order = order ? order : ORDER(a->call->group->nodes, b->call->group->nodes);
    order = order ? order : strcmp(a->call->group->name, b->call->group->name);
    /* Without their size, nothing shows that two communicators are alike. */
    return order || a->call->group->ranks ? order
                                          : ORDER(a->call->communicator, b->call->communicator);
}

static int compare_entries(const void *a_data, const void *b_data)
{
    const Entry *a = a_data;
    const Entry *b = b_data;
    int order = compare_groups(a, b);
    return order ? order : ORDER(a->size_bytes, b->size_bytes);
}

static int compare_waits(const void *a, const void *b)
{
    return ORDER(((const LateCall *)b)->wait_us, ((const LateCall *)a)->wait_us);
}

static GArray *sorted_entries(const CallLog *log, const Measurements *measurements,
                              const MeasureHints *hints, Notes *notes)
{
    GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(Entry), log->calls->len);
    for (guint i = 0; i < log->calls->len; i++) {
        const JoinedCall *call = log->calls->pdata[i];
        CallGroup *group = call->group;
        if (!group->is_settled) {
            group->is_settled = true;
            if (group->ranks == 0 && (hints->ranks == 0 || hints->are_ranks_gpus))
                sightings_find_shape(measurements->sightings, call->bytes, group);
            group_guess_shape(group, hints, notes);
        }
        const CallRecord sized = {group->kind, call->bytes,
                                  .has_whole_size = group->has_whole_size};
        g_array_append_vals(entries, &(Entry){call, call_size_bytes(&sized, group->ranks)}, 1);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static Series *add_series(Measurements *measurements, const CallLog *log, const CallGroup *group)
{
    Series *series = series_new(group->source, group->kind, group->ranks, group->nodes);
    series->log_format = log->format;
    series->group = *group->name ? g_strdup(group->name) : NULL;
    series->has_shares =
        group->ranks == 0 && collective_has_shares(group->kind) && !group->has_whole_size;
    g_ptr_array_add(measurements->series, series);
    return series;
}

static double exposed_share(const JoinedCall *call)
{
    return MAX(1 - call->hidden_us / call->sum_us, 0);
}

static void add_if_late(Measurements *measurements, const Series *series, const Entry *entry,
                        double processes)
{
    const JoinedCall *call = entry->call;
    if (!call_times_are_late(&call->times, series->kind))
        return;
    const LateCall late = {series,
                           entry->size_bytes,
                           call->sequence,
                           call->step,
                           call->times.last_rank,
                           measurements_keep(measurements, call->times.last_process),
                           call_times_wait_us(&call->times),
                           (call->sum_us - call->times.records * call->times.least_us) *
                               exposed_share(call) / processes};
    g_array_append_val(measurements->late, late);
}

/* The entries are of one series and size. */
static void add_point(Measurements *measurements, Series *series, const Entry *entries, guint count,
                      double processes)
{
    g_autoptr(GArray) times = figures_new();
    Timing point = {entries[0].size_bytes, .count = count};
    guint waits = 0;
    for (guint i = 0; i < count; i++) {
        const JoinedCall *call = entries[i].call;
        g_array_append_vals(times, &call->times.least_us, 1);
        double weight = exposed_share(call) * call->times.records / processes;
        point.rank_calls += weight;
        point.rank_total_us += weight * call->times.least_us;
        point.wait_us += call_times_wait_us(&call->times);
        waits += call->times.records > 1 || call->is_range;
        add_if_late(measurements, series, &entries[i], processes);
    }
    Spread spread = spread_of(times);
    point.time_us = spread.median;
    point.least_us = spread.least;
    point.most_us = spread.most;
    point.has_wait = waits > 0;
    point.wait_us /= MAX(waits, 1);
    g_array_append_val(series->points, point);
}

static void note_gaps(const CallLog *log, const GArray *entries, Notes *notes)
{
    guint partial = 0;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        partial += !entry->call->is_local && !entry->call->is_range &&
                   entry->call->times.records < entry->call->group->ranks;
    }
    if (partial > 0)
        notes_add(notes,
                  "%u of the %u calls lack some ranks' times, so theirs may include waiting; give "
                  "the files of all ranks",
                  partial, entries->len);
    if (log->trivial_records > 0)
        notes_add(notes, "%" PRIu64 " record%s of one rank alone or of no bytes left out",
                  log->trivial_records, plural(log->trivial_records));
    if (log->is_full)
        notes_add(notes, "later calls are left out; the limit is %d calls in %d kinds of group",
                  LIMIT_CALLS, LIMIT_CALL_GROUPS);
}

static void summarise(const CallLog *log, Measurements *measurements, const MeasureHints *hints,
                      Notes *notes)
{
    g_autoptr(GArray) list = sorted_entries(log, measurements, hints, notes);
    const Entry *entries = (const Entry *)(const void *)list->data;
    Series *series = NULL;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        if (!series || compare_groups(&entries[first - 1], &entries[first]) != 0)
            series = add_series(measurements, log, entries[first].call->group);
        while (end < list->len && compare_entries(&entries[first], &entries[end]) == 0)
            end++;
        add_point(measurements, series, entries + first, end - first,
                  g_hash_table_size(log->processes));
    }
    note_gaps(log, list, notes);
}

void call_logs_summarise(Measurements *measurements, const MeasureHints *hints, Notes *notes)
{
    for (guint i = 0; i < measurements->call_logs->len; i++)
        summarise(measurements->call_logs->pdata[i], measurements, hints, notes);
    g_ptr_array_set_size(measurements->call_logs, 0);
    g_array_sort(measurements->late, compare_waits);
}
