#include "measure/series.h"

#include <math.h>

#include "base/units.h"
#include "comm/fitted.h"

/* A size that takes this much longer than a larger one met a stall. */
#define SPIKE_RATIO 1.5

Series *series_new(const char *source, CollectiveKind kind, uint32_t ranks, uint32_t nodes)
{
    Series *series = g_new(Series, 1);
    *series = (Series){
        g_strdup(source), kind, ranks, nodes, 1, g_array_new(FALSE, FALSE, sizeof(Timing))};
    return series;
}

void series_free(Series *series)
{
    g_array_unref(series->points);
    g_free(series->source);
    g_free(series->group);
    g_free(series);
}

GPtrArray *series_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
}

Series *series_list_get(GPtrArray *list, const char *source, CollectiveKind kind, uint32_t ranks,
                        uint32_t nodes)
{
    for (guint i = list->len; i > 0; i--) {
        Series *series = list->pdata[i - 1];
        if (series->kind == kind && series->ranks == ranks && series->nodes == nodes &&
            !series->log_format && g_str_equal(series->source, source))
            return series;
    }
    g_ptr_array_add(list, series_new(source, kind, ranks, nodes));
    return list->pdata[list->len - 1];
}

static int compare_points(const void *a_data, const void *b_data)
{
    const Timing *a = a_data;
    const Timing *b = b_data;
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes < b->size_bytes ? -1 : 1;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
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

bool series_shape(const Series *series, const Cluster *cluster, GroupShape *shape, GError **error)
{
    uint32_t ranks_per_node = (series->ranks + series->nodes - 1) / series->nodes;
    Layout layout = {series->ranks, ranks_per_node, 1, 1, 1, 1, 1};
    if (ranks_per_node > cluster->gpus_per_node)
        return fail_at(error, ((Place){series->source, 0}),
                       "the group has %u ranks a node, but %s has %u GPUs; expected the cluster "
                       "that it ran on, or --set gpus_per_node=%u",
                       ranks_per_node, cluster->name, cluster->gpus_per_node, ranks_per_node);
    if (!layout_check_network(&layout, cluster, error)) {
        error_locate(error, (Place){series->source, 0});
        return false;
    }
    *shape = layout_group_shape(&layout, cluster, GROUP_DP, 0);
    return true;
}

CommCost series_cost(const Series *series, GroupShape shape, const Timing *point, const Comm *comm,
                     Notes *notes)
{
    CommCall call = {{series->kind, GROUP_DP, point->size_bytes}, shape};
    return comm_cost(comm, &call, notes);
}

double series_predict_us(const Series *series, GroupShape shape, const Timing *point,
                         const Comm *comm, Notes *notes)
{
    CommCost cost = series_cost(series, shape, point, comm, notes);
    return MAX(cost.latency_ns + cost.transfer_ns,
               fitted_thread_floor_ns(comm, series->gpus_per_thread)) /
           NS_PER_US;
}

void size_errors_add(SizeErrors *errors, const Timing *point, double predicted_us)
{
    errors->sum[size_class(point->size_bytes)] += fabs(predicted_us / point->time_us - 1);
    errors->count[size_class(point->size_bytes)]++;
}

double size_errors_mean(const SizeErrors *errors, int sizes)
{
    return errors->count[sizes] ? errors->sum[sizes] / errors->count[sizes] : (double)NAN;
}
