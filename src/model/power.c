#include "model/power.h"

#include <math.h>

#include "base/quadrature.h"
#include "model/operator_time.h"

static bool draws_full_power(const Operators *ops, const Operator *op, const Launch *launch)
{
    return launch->is_product ||
           (op->kind == OPERATOR_ATTENTION && ops->training->recipe.attention == ATTENTION_FLASH);
}

double power_mixed_clock(const Operators *ops, const Kernels *kernels)
{
    const Gpu *gpu = kernels->gpu;
    double lost_share = 1 - kernels_clock(gpu);
    if (lost_share <= 0)
        return gpu->sustained_clock;
    double arithmetic_ns = 0;
    double other_ns = 0;
    for (const Operator *op = ops->list; op < ops->list + ops->count; op++) {
        Launches launches;
        operator_launches(op, ops->training, kernels, &launches);
        for (const Launch *one = launches.list; one < launches.list + launches.count; one++)
            *(draws_full_power(ops, op, one) ? &arithmetic_ns : &other_ns) += one->time_ns;
    }
    if (arithmetic_ns <= 0)
        return gpu->sustained_clock;
    /* About the lesser of the two is won back, so arithmetic never passes its speed in a burst. */
    double lost_ns = lost_share * arithmetic_ns;
    double spare_ns = gpu->spare_power_share * other_ns;
    double regained_ns = lost_ns * spare_ns / in_quadrature(lost_ns, spare_ns);
    return gpu->sustained_clock * arithmetic_ns / (arithmetic_ns - regained_ns);
}
