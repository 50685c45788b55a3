#include "measure/data/series.h"

#include <math.h>

#include "base/order.h"

/* A size that takes this much longer than a larger one met a stall. */
#define SPIKE_RATIO 1.5

Series *series_new(const char *source, CollectiveKind kind, uint32_t ranks, uint32_t nodes)
{
    Series *series = g_new(Series, 1);
    *series = (Series){
        g_strdup(source), kind, ranks, nodes, 1, g_array_new(FALSE, FALSE, sizeof(Timing))};
    return series;
}

static void series_free(Series *series)
{
    g_array_unref(series->points);
    g_free(series->source);
    g_free(series->group);
    g_free(series->forced);
    g_free(series);
}

GPtrArray *series_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
}

Series *series_list_get(GPtrArray *list, const Series *wanted)
{
    for (guint i = list->len; i > 0; i--) {
        Series *series = list->pdata[i - 1];
        if (series->kind == wanted->kind && series->ranks == wanted->ranks &&
            series->nodes == wanted->nodes && !series->log_format &&
            g_str_equal(series->source, wanted->source) &&
            g_strcmp0(series->forced, wanted->forced) == 0)
            return series;
    }
    Series *series = series_new(wanted->source, wanted->kind, wanted->ranks, wanted->nodes);
    series->forced = g_strdup(wanted->forced);
    series->filter = wanted->filter;
    g_ptr_array_add(list, series);
    return series;
}

static int compare_points(const void *a_data, const void *b_data)
{
    const Timing *a = a_data;
    const Timing *b = b_data;
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes < b->size_bytes ? -1 : 1;
    return ORDER(a->time_us, b->time_us);
}

void series_finish(Series *series)
{
    g_array_sort(series->points, compare_points);
    Timing *points = &g_array_index(series->points, Timing, 0);
    guint kept = 0;
    for (guint first = 0, end = 0; first < series->points->len; first = end) {
        while (end < series->points->len && points[end].size_bytes == points[first].size_bytes)
            end++;
        Timing median = points[(first + end - 1) / 2];
        median.time_us = (median.time_us + points[(first + end) / 2].time_us) / 2;
        median.count = end - first;
        median.least_us = points[first].time_us;
        median.most_us = points[end - 1].time_us;
        points[kept++] = median;
    }
    g_array_set_size(series->points, kept);
    double fastest_larger_us = HUGE_VAL;
    for (guint i = kept; i > 0; i--) {
        points[i - 1].is_spike |= points[i - 1].time_us > SPIKE_RATIO * fastest_larger_us;
        fastest_larger_us = MIN(fastest_larger_us, points[i - 1].time_us);
    }
}
