#include "network/tally.h"

#include "base/order.h"

double tally_commonest(GArray *values)
{
    g_array_sort(values, order_doubles);
    double commonest = 0;
    for (guint i = 0, first = 0, most = 0; i < values->len; i++) {
        double value = g_array_index(values, double, i);
        if (value > g_array_index(values, double, first))
            first = i;
        if (i - first >= most) {
            most = i - first;
            commonest = value;
        }
    }
    return commonest;
}

void extent_add(Extent *extent, double value)
{
    extent->least = extent->count > 0 ? MIN(extent->least, value) : value;
    extent->most = extent->count > 0 ? MAX(extent->most, value) : value;
    extent->count++;
}
