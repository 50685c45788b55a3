#include "measure/join/sightings.h"

#include "base/order.h"
#include "measure/join/group_guess.h"

void sightings_find_shape(const GArray *sightings, uint64_t bytes, CallGroup *group)
{
    const Sighting *found = NULL;
    for (guint i = 0; i < sightings->len && !group->has_whole_size; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        if (sighting->kind != group->kind || sighting->bytes != bytes || sighting->ranks == 0)
            continue;
        if (found && (found->ranks != sighting->ranks || found->nodes != sighting->nodes))
            return;
        found = sighting;
    }
    if (found) {
        group->ranks = found->ranks;
        group->nodes = found->nodes;
    }
}

static int compare_groups(const Sighting *a, const Sighting *b)
{
    int order = ORDER(a->kind, b->kind);
    order = order ? order : ORDER(a->ranks, b->ranks);
    return order ? order : ORDER(a->nodes, b->nodes);
}

static int compare_sightings(const void *a_data, const void *b_data)
{
    const Sighting *a = a_data;
    const Sighting *b = b_data;
    int order = compare_groups(a, b);
    return order ? order : ORDER(a->bytes, b->bytes);
}

/* Every rank logs the same calls, so the one that logged most has the count. */
static void join_ranks(GArray *sightings)
{
    g_array_sort(sightings, compare_sightings);
    guint count = 0;
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *next = &g_array_index(sightings, Sighting, i);
        Sighting *kept = count > 0 ? &g_array_index(sightings, Sighting, count - 1) : NULL;
        if (!kept || compare_sightings(kept, next) != 0) {
            g_array_index(sightings, Sighting, count++) = *next;
            continue;
        }
        kept->count = MAX(kept->count, next->count);
        if (next->pair.algorithm != ALGORITHM_NONE)
            kept->pair = next->pair;
    }
    g_array_set_size(sightings, count);
}

static int compare_sizes(const void *a, const void *b)
{
    return ORDER(((const Timing *)a)->size_bytes, ((const Timing *)b)->size_bytes);
}

/* Whether one of the series has timed it. */
static bool give_to_timed(const Sighting *sighting, const GPtrArray *list)
{
    bool is_timed = false;
    for (guint i = 0; i < list->len; i++) {
        const Series *series = list->pdata[i];
        const CallRecord call = {series->kind, sighting->bytes};
        const Timing wanted = {call_size_bytes(&call, series->ranks)};
        guint at = 0;
        if ((sighting->kind && sighting->kind != series->kind) ||
            (sighting->ranks && sighting->ranks != series->ranks) ||
            (sighting->nodes && sighting->nodes != series->nodes) ||
            !g_array_binary_search(series->points, &wanted, compare_sizes, &at))
            continue;
        if (sighting->pair.algorithm != ALGORITHM_NONE &&
            pair_filter_allows(&series->filter, series->kind, sighting->pair))
            g_array_index(series->points, Timing, at).pair = sighting->pair;
        is_timed = true;
    }
    return is_timed;
}

static void guess_shape(Sighting *sighting, const MeasureHints *hints, Notes *notes)
{
    CallGroup group = {sighting->kind, sighting->ranks, sighting->nodes};
    group_guess_shape(&group, hints, notes);
    sighting->ranks = group.ranks;
    sighting->nodes = group.nodes;
    sighting->kind = sighting->kind ? sighting->kind : hints->kind;
    if (sighting->kind == COLLECTIVE_NONE)
        notes_add(notes, "older releases of NCCL do not log which collective a choice is for; add "
                         "--collective NAME, or record with NCCL_DEBUG_SUBSYS=INIT,COLL,TUNING");
}

static void add_series(GPtrArray *list, const GArray *sightings)
{
    Series *series = NULL;
    for (guint i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        if (!series || compare_groups(sighting - 1, sighting) != 0) {
            series = series_new(sighting->file, sighting->kind, sighting->ranks, sighting->nodes);
            series->log_format = DEBUG_LOG_FORMAT;
            series->has_shares = sighting->ranks == 0 && collective_has_shares(sighting->kind);
            g_ptr_array_add(list, series);
        }
        const CallRecord call = {sighting->kind, sighting->bytes};
        const Timing point = {call_size_bytes(&call, sighting->ranks), .count = sighting->count,
                              .pair = sighting->pair};
        g_array_append_val(series->points, point);
    }
}

void sightings_merge(Measurements *measurements, const MeasureHints *hints, Notes *notes)
{
    GPtrArray *list = measurements->series;
    /* What else a benchmark calls is its own set-up. */
    bool is_benchmark = list->len > 0 && !((const Series *)list->pdata[0])->log_format;
    g_autoptr(GArray) untimed = g_array_new(FALSE, FALSE, sizeof(Sighting));
    join_ranks(measurements->sightings);
    for (guint i = 0; i < measurements->sightings->len; i++) {
        Sighting sighting = g_array_index(measurements->sightings, Sighting, i);
        if (give_to_timed(&sighting, list) || is_benchmark)
            continue;
        guess_shape(&sighting, hints, notes);
        g_array_append_val(untimed, sighting);
    }
    join_ranks(untimed);
    add_series(list, untimed);
}
