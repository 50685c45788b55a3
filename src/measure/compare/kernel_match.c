#include "measure/compare/kernel_match.h"

#include <math.h>

#include "base/names.h"
#include "base/units.h"
#include "job/kernel_times.h"

/* A class that is shorter than this share of its prediction has gone by other names. */
#define UNSEEN_SHARE 0.1

static void add_trace(KernelMatch *match, const TraceTimes *trace, double traces)
{
    TraceTimes *mean = &match->measured;
    double weight = 1 / traces / MAX(trace->steps, 1);
    mean->total_us += weight * trace->total_us;
    mean->compute_us += weight * trace->compute_us;
    mean->exposed_comm_us += weight * trace->exposed_comm_us;
    mean->idle_us += weight * trace->idle_us;
    mean->memcpy_us += weight * trace->memcpy_us;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        mean->kernels_us[id] += weight * trace->kernels_us[id];
    match->steps += MAX(trace->steps, 1) / traces;
    match->is_per_step &= trace->steps > 0;
}

/* The share of the traces that each stage has. One of no known rank counts for all alike. */
static double *stage_weights(const GArray *traces, const Layout *layout)
{
    double *weights = g_new0(double, layout->pp);
    double unknown = 0;
    for (guint i = 0; i < traces->len; i++) {
        uint32_t rank = g_array_index(traces, TraceTimes, i).rank;
        *(rank < layout->gpus ? &weights[layout_seat(layout, rank).stage] : &unknown) += 1;
    }
    for (uint32_t stage = 0; stage < layout->pp; stage++)
        weights[stage] = (weights[stage] + unknown / layout->pp) / traces->len;
    return weights;
}

static void add_stage(KernelMatch *match, const JobOutcome *outcome, uint32_t stage, double weight)
{
    const KernelTimes times = kernel_times_of_stage(outcome, stage);
    const int64_t *share_ns = outcome->result->stages[stage].breakdown.share_ns;
    double scale = weight / NS_PER_US;
    for (KernelClass id = 0; match->has_classes && id < KERNEL_CLASS_COUNT; id++) {
        match->predicted_us[id] += scale * times.part_ns[id];
        match->slowed_us[id] += scale * times.slowed_ns[id];
    }
    double copies_ns = (double)share_ns[SHARE_EXPOSED + TRAFFIC_HOST];
    double waits_ns = (double)(outcome->result->step_ns - share_ns[SHARE_COMPUTE]);
    match->compute_us += scale * (double)share_ns[SHARE_COMPUTE];
    match->launch_us += scale * times.part_ns[COMPUTE_HOST];
    match->slowest_rank_us += scale * times.part_ns[COMPUTE_SLOWEST_RANK];
    match->host_us += scale * (times.part_ns[COMPUTE_HOST] + copies_ns);
    match->exposed_comm_us += scale * (waits_ns - copies_ns + times.part_ns[COMPUTE_SLOWEST_RANK]);
}

static bool is_unseen(const KernelMatch *match, KernelClass id)
{
    return match->measured.kernels_us[id] < UNSEEN_SHARE * match->predicted_us[id];
}

static void move_pool(KernelMatch *match, KernelClass from, KernelClass to)
{
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        if (match->pool[id] == from)
            match->pool[id] = to;
}

static void choose_pools(KernelMatch *match)
{
    /* The model counts all that is bound by memory as pointwise, but for recurrent layers. */
    move_pool(match, KERNEL_COPY, KERNEL_POINTWISE);
    if (match->predicted_us[KERNEL_OTHER] <= 0)
        move_pool(match, KERNEL_OTHER, KERNEL_POINTWISE);
    /* Unless they are fused, these run as plain products and pointwise kernels. */
    if (is_unseen(match, KERNEL_EXPERTS) || match->predicted_us[KERNEL_EXPERTS] <= 0)
        move_pool(match, KERNEL_EXPERTS, KERNEL_GEMM);
    if (is_unseen(match, KERNEL_OPTIMIZER))
        move_pool(match, KERNEL_OPTIMIZER, KERNEL_POINTWISE);
    if (is_unseen(match, KERNEL_ATTENTION)) {
        move_pool(match, KERNEL_ATTENTION, KERNEL_GEMM);
        move_pool(match, KERNEL_POINTWISE, KERNEL_GEMM);
    }
}

KernelMatch kernels_match(const GArray *traces, const JobOutcome *outcome)
{
    KernelMatch match = {.is_per_step = traces->len > 0};
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        match.pool[id] = id;
    for (guint i = 0; i < traces->len; i++)
        add_trace(&match, &g_array_index(traces, TraceTimes, i), traces->len);
    if (!outcome || !match.is_per_step)
        return match;
    match.has_job = true;
    match.has_classes = job_plan_is_model(outcome->plan);
    const Layout *layout = &outcome->result->layout;
    g_autofree double *weights = stage_weights(traces, layout);
    for (uint32_t stage = 0; stage < layout->pp; stage++)
        if (weights[stage] > 0)
            add_stage(&match, outcome, stage, weights[stage]);
    if (match.has_classes)
        choose_pools(&match);
    return match;
}

double kernel_match_share(const KernelMatch *match, KernelClass id)
{
    const TraceTimes *mean = &match->measured;
    return mean->compute_us > 0 ? mean->kernels_us[id] / mean->compute_us : 0;
}

KernelPool kernel_pool_of(const KernelMatch *match, KernelClass id)
{
    KernelPool pool = {0};
    for (KernelClass member = 0; member < KERNEL_CLASS_COUNT; member++) {
        if (match->pool[member] == id) {
            pool.measured_us += match->measured.kernels_us[member];
            pool.predicted_us += match->predicted_us[member];
        }
    }
    return pool;
}

double kernel_pool_ratio(KernelPool pool)
{
    return pool.measured_us > 0 && pool.predicted_us > 0 ? pool.measured_us / pool.predicted_us
                                                         : (double)NAN;
}

char *kernel_pool_name(const KernelMatch *match, KernelClass id)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (KernelClass member = 0; member < KERNEL_CLASS_COUNT; member++)
        if (member != id && match->pool[member] == id &&
            match->measured.kernels_us[member] + match->predicted_us[member] > 0)
            g_ptr_array_add(others, g_strdup(kernel_class_names[member]));
    if (others->len == 0)
        return g_strdup(kernel_class_names[id]);
    g_autofree char *list = names_enumerate(others, "");
    return g_strdup_printf("%s (with %s)", kernel_class_names[id], list);
}
