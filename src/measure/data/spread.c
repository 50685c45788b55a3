#include "measure/data/spread.h"

#include <math.h>

#include "base/order.h"

GArray *figures_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

Spread spread_of(GArray *figures)
{
    guint count = figures->len;
    if (count == 0)
        return (Spread){0};
    g_array_sort(figures, order_doubles);
    const double *sorted = &g_array_index(figures, double, 0);
    Spread spread = {count, (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                     sorted[count - 1]};
    for (guint i = 0; i < count; i++)
        spread.sum += sorted[i];
    double squares = 0;
    for (guint i = 0; i < count; i++)
        squares += pow(sorted[i] - spread.sum / count, 2);
    spread.deviation = sqrt(squares / MAX(count - 1, 1));
    return spread;
}
