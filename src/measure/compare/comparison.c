#include "measure/compare/comparison.h"

#include <math.h>

static void predict(Comparison *comparison, GroupShape shape, const Comm *comm, Notes *notes,
                    ComparedPoint *compared)
{
    const Timing *point = compared->point;
    compared->predicted_us = series_predict_us(compared->series, shape, point, comm, notes);
    CommCost cost = series_cost(compared->series, shape, point, comm, NULL);
    compared->predicted_pair = (Pair){cost.algorithm, cost.protocol};
    if (point->time_us > 0)
        size_errors_add(&comparison->errors, point, compared->predicted_us);
    if (point->pair.algorithm != ALGORITHM_NONE && cost.algorithm != ALGORITHM_NONE) {
        comparison->choices++;
        comparison->other_choices += !pair_equal(point->pair, compared->predicted_pair);
    }
}

Comparison *comparison_new(const GPtrArray *series, const Comm *comm, Notes *notes, GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    comparison->points = g_array_new(FALSE, FALSE, sizeof(ComparedPoint));
    for (guint s = 0; s < series->len; s++) {
        ComparedPoint compared = {series->pdata[s]};
        bool is_predictable = series_is_predictable(compared.series);
        GroupShape shape = {0};
        if (is_predictable && !series_shape(compared.series, comm, &shape, error))
            return NULL;
        for (guint i = 0; i < compared.series->points->len; i++) {
            compared.point = &g_array_index(compared.series->points, Timing, i);
            if (is_predictable)
                predict(comparison, shape, comm, notes, &compared);
            g_array_append_val(comparison->points, compared);
        }
    }
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->points);
    g_free(comparison);
}

double comparison_mean_error(const Comparison *comparison)
{
    const SizeErrors *errors = &comparison->errors;
    uint32_t count = comparison_scored_points(comparison);
    return count ? (errors->sum[SIZES_SMALL] + errors->sum[SIZES_LARGE]) / count : (double)NAN;
}

double relative_error(double predicted, double measured)
{
    return predicted > 0 && measured > 0 ? predicted / measured - 1 : (double)NAN;
}
