#include "measure/compare/differences.h"

#include <math.h>

#include "base/order.h"
#include "base/units.h"

/* The list ends once it has this share of all differences, or this many. */
#define ENOUGH_SHARE 0.9
#define LEAST_US 0.5
enum { MOST_DIFFERENCES = 5 };

#define TIME(time_us) units_format_time((time_us)*NS_PER_US).text

const char *const cause_names[CAUSE_COUNT] = {"compute", "collective", "overlap",    "late_rank",
                                              "idle",    "waiting",    "unexplained"};

static void clear_difference(void *difference)
{
    g_free(((Difference *)difference)->text);
}

static GArray *list_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Difference));
    g_array_set_clear_func(list, clear_difference);
    return list;
}

/* Takes `text` over. Returns the time. */
static double add(GArray *list, Cause cause, double time_us, char *text)
{
    g_array_append_vals(list, &(Difference){cause, time_us, .text = text}, 1);
    return time_us;
}

static double add_gap(GArray *list, Cause cause, const char *what, double measured_us,
                      double predicted_us)
{
    return add(list, cause, measured_us - predicted_us,
               g_strdup_printf("%s: %s, not %s", what, TIME(measured_us), TIME(predicted_us)));
}

static double share_us(const Breakdown *breakdown, int first, int end)
{
    double sum_us = 0;
    for (int share = first; share < end; share++)
        sum_us += (double)breakdown->share_ns[share] / NS_PER_US;
    return sum_us;
}

/* Experts' exchanges have a new size each time, so sizes up to twice the first count as one. */
static guint end_of_like_sizes(const Comparison *comparison, guint first)
{
    const ComparedPoint *least = comparison_point(comparison, first);
    guint end = first + 1;
    while (end < comparison->points->len &&
           comparison_point(comparison, end)->series == least->series &&
           comparison_point(comparison, end)->point->size_bytes < 2 * least->point->size_bytes)
        end++;
    return end;
}

static double add_like_sizes(GArray *list, const ComparedPoint *first, const ComparedPoint *last,
                             double steps)
{
    double calls = 0;
    double measured_us = 0;
    double predicted_us = 0;
    for (const ComparedPoint *compared = first; compared <= last; compared++) {
        calls += compared->point->rank_calls;
        measured_us += compared->point->rank_total_us;
        predicted_us += compared->predicted_us * compared->point->rank_calls;
    }
    if (predicted_us <= 0)
        return 0;
    g_autofree char *from =
        first == last
            ? g_strdup("")
            : g_strconcat(units_format_bytes(first->point->size_bytes).text, " to ", NULL);
    return add(list, CAUSE_COLLECTIVE, (measured_us - predicted_us) / steps,
               g_strdup_printf("%s of %s%s on %u ranks: %s a call on average, not %s",
                               collective_names[first->series->kind], from,
                               units_format_bytes(last->point->size_bytes).text,
                               first->series->ranks, TIME(measured_us / calls),
                               TIME(predicted_us / calls)));
}

/* A send's time holds the wait for its peer, so it says little of the link. */
static double add_collectives(GArray *list, const Comparison *comparison, const char *format,
                              double steps)
{
    double sum_us = 0;
    for (guint first = 0, end = 0; first < comparison->points->len; first = end) {
        end = end_of_like_sizes(comparison, first);
        const Series *series = comparison_point(comparison, first)->series;
        if (g_strcmp0(series->log_format, format) == 0 && series->kind != COLLECTIVE_SENDRECV)
            sum_us += add_like_sizes(list, comparison_point(comparison, first),
                                     comparison_point(comparison, end - 1), steps);
    }
    return sum_us;
}

typedef struct {
    const LateCall *worst;
    guint calls;
    double wait_us;
} Laggard;

static char *describe_laggard(const Laggard *laggard)
{
    const LateCall *worst = laggard->worst;
    g_autofree char *file = g_path_get_basename(worst->process);
    g_autofree char *who = worst->rank == NO_RANK
                               ? g_strdup_printf("a rank of %s", file)
                               : g_strdup_printf("rank %u (%s)", worst->rank, file);
    return g_strdup_printf("%s came late to %u call%s, by up to %s", who, laggard->calls,
                           plural(laggard->calls), TIME(worst->wait_us));
}

/* A trace's figures are means over the ranks, the late one included. Elsewhere the wait itself is
 * what the others lose. */
static double add_laggards(GArray *list, const GArray *late, const char *format, double steps)
{
    g_autoptr(GHashTable) by_process = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) laggards = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < late->len; i++) {
        const LateCall *call = &g_array_index(late, LateCall, i);
        if (!g_str_equal(call->series->log_format, format))
            continue;
        Laggard *laggard = g_hash_table_lookup(by_process, call->process);
        if (!laggard) {
            laggard = g_memdup2(&(Laggard){call}, sizeof *laggard);
            g_hash_table_insert(by_process, g_strdup(call->process), laggard);
            g_ptr_array_add(laggards, laggard);
        }
        laggard->calls++;
        laggard->wait_us += g_str_equal(format, TRACE_FORMAT) ? call->rank_wait_us : call->wait_us;
    }
    double sum_us = 0;
    for (guint i = 0; i < laggards->len; i++) {
        const Laggard *laggard = laggards->pdata[i];
        sum_us += add(list, CAUSE_LATE_RANK, laggard->wait_us / steps, describe_laggard(laggard));
    }
    return sum_us;
}

static void add_kernels(GArray *list, const KernelMatch *match)
{
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++) {
        KernelPool pool = kernel_pool_of(match, id);
        if (pool.measured_us + pool.predicted_us <= 0)
            continue;
        g_autofree char *name = kernel_pool_name(match, id);
        double ratio = kernel_pool_ratio(pool);
        g_autofree char *what = isfinite(ratio) ? g_strdup_printf("%s takes %.*f times as long",
                                                                  name, ratio < 0.1 ? 4 : 2, ratio)
                                                : g_strdup(name);
        add_gap(list, CAUSE_COMPUTE, what, pool.measured_us, pool.predicted_us);
    }
}

/* A wait for the host shows as idle time, or as communication where some runs meanwhile. */
static void add_waits(GArray *list, const KernelMatch *match, double explained_us)
{
    const TraceTimes *mean = &match->measured;
    double exposed_us = MAX(mean->exposed_comm_us - explained_us, 0);
    double beside_us =
        MAX(MIN(match->host_us - mean->idle_us, exposed_us - match->exposed_comm_us), 0);
    add_gap(list, CAUSE_IDLE,
            mean->memcpy_us > mean->idle_us / 2
                ? "no kernel ran, mostly while memory was copied"
                : "no kernel ran, as the host, the data loader or the profiler held the GPU up",
            mean->idle_us, match->host_us - beside_us);
    add_gap(list, CAUSE_OVERLAP, "other communication that ran beside no compute", exposed_us,
            match->exposed_comm_us + beside_us);
}

/* Returns whether they are of one step: a trace that marks none is taken as a whole. */
static bool add_from_traces(GArray *list, const Findings *findings)
{
    const KernelMatch *match = &findings->kernels;
    const TraceTimes *mean = &match->measured;
    double explained_us =
        add_collectives(list, findings->collectives, TRACE_FORMAT, match->steps) +
        add_laggards(list, findings->measurements->late, TRACE_FORMAT, match->steps);
    if (!match->has_job) {
        add(list, CAUSE_IDLE, mean->idle_us - mean->memcpy_us,
            g_strdup("the GPU had nothing to run: the host, the data loader or the profiler held "
                     "it up"));
        add(list, CAUSE_IDLE, mean->memcpy_us, g_strdup("memory was copied, and no kernel ran"));
        return match->is_per_step;
    }
    if (match->has_classes)
        add_kernels(list, match);
    else
        add_gap(list, CAUSE_COMPUTE, "compute", mean->compute_us, match->compute_us);
    add_waits(list, match, explained_us);
    add(list, CAUSE_UNEXPLAINED, findings->step_us.median - mean->total_us,
        g_strdup("the median step, less the mean of the steps in the trace"));
    return true;
}

static void add_from_shares(GArray *list, const Findings *findings)
{
    const double *measured_us = findings->measurements->shares_us;
    for (int share = 0; share < SHARE_COUNT; share++) {
        Cause cause = share == SHARE_COMPUTE  ? CAUSE_COMPUTE
                      : share == SHARE_BUBBLE ? CAUSE_WAITING
                                              : CAUSE_COLLECTIVE;
        add_gap(list, cause, share_names[share], measured_us[share],
                share_us(&findings->outcome->result->breakdown, share, share + 1));
    }
}

/* Megatron's timers for the passes hold the collectives inside a layer. */
static void add_from_step(GArray *list, const Findings *findings)
{
    double step_us = findings->step_us.median;
    double busy_us = spread_of(findings->log->busy_us).median;
    if (busy_us <= 0 || busy_us > step_us) {
        add(list, CAUSE_UNEXPLAINED, step_us - findings->predicted_step_us,
            g_strdup("a step time alone does not show where; add the job's profiler traces"));
        return;
    }
    const Result *result = findings->outcome->result;
    double predicted_us = share_us(&result->stages[result->layout.pp - 1].breakdown, SHARE_COMPUTE,
                                   SHARE_EXPOSED + TRAFFIC_DP);
    add_gap(list, CAUSE_COMPUTE, "the last stage's passes and optimizer, with their TP traffic",
            busy_us, predicted_us);
    add_gap(list, CAUSE_WAITING, "its waits for other stages and for gradients", step_us - busy_us,
            findings->predicted_step_us - predicted_us);
}

static int compare_sizes(const void *a, const void *b)
{
    return ORDER(fabs(((const Difference *)b)->time_us), fabs(((const Difference *)a)->time_us));
}

static void keep_largest(GArray *kept, GArray *list, bool is_per_step)
{
    g_array_sort(list, compare_sizes);
    double total_us = 0;
    for (guint i = 0; i < list->len; i++)
        total_us += fabs(g_array_index(list, Difference, i).time_us);
    double share = 0;
    for (guint i = 0; i < MIN(list->len, MOST_DIFFERENCES) && share < ENOUGH_SHARE; i++) {
        Difference difference = g_array_index(list, Difference, i);
        if (fabs(difference.time_us) < LEAST_US)
            break;
        difference.share = fabs(difference.time_us) / total_us;
        difference.is_per_step = is_per_step;
        difference.text = g_strdup(difference.text);
        g_array_append_val(kept, difference);
        share += difference.share;
    }
    g_array_set_size(list, 0);
}

/* Two formats would count the same calls twice. */
static const char *first_timed_format(const GPtrArray *list)
{
    for (guint i = 0; i < list->len; i++) {
        const char *format = ((const Series *)list->pdata[i])->log_format;
        if (format && !g_str_equal(format, DEBUG_LOG_FORMAT))
            return format;
    }
    return NULL;
}

GArray *differences_find(const Findings *findings)
{
    const Measurements *measurements = findings->measurements;
    GArray *kept = list_new();
    g_autoptr(GArray) list = list_new();
    if (measurements->traces->len > 0) {
        keep_largest(kept, list, add_from_traces(list, findings));
        return kept;
    }
    if (findings->outcome && findings->step_us.count > 0)
        (measurements->has_shares ? add_from_shares : add_from_step)(list, findings);
    keep_largest(kept, list, true);
    const char *format = first_timed_format(measurements->series);
    if (format) {
        add_collectives(list, findings->collectives, format, 1);
        add_laggards(list, measurements->late, format, 1);
    }
    keep_largest(kept, list, false);
    return kept;
}
