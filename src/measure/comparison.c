#include "measure/comparison.h"

Comparison *comparison_new(const GPtrArray *series, const Comm *comm, Notes *notes, GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    comparison->points = g_array_new(FALSE, FALSE, sizeof(ComparedPoint));
    for (guint s = 0; s < series->len; s++) {
        ComparedPoint compared = {series->pdata[s]};
        GroupShape shape;
        if (!series_shape(compared.series, comm->cluster, &shape, error))
            return NULL;
        for (guint i = 0; i < compared.series->points->len; i++) {
            compared.point = &g_array_index(compared.series->points, Timing, i);
            compared.predicted_us =
                series_predict_us(compared.series, shape, compared.point, comm, notes);
            size_errors_add(&comparison->errors, compared.point, compared.predicted_us);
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
    return (errors->sum[SIZES_SMALL] + errors->sum[SIZES_LARGE]) / MAX(comparison->points->len, 1);
}
