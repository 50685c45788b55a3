#include "network/transfers.h"

#include <math.h>

#include "base/order.h"

/* Flows that would end within this share of their duration of each other end together. */
#define ROUNDING 1e-9

typedef struct {
    Transfer *transfers;
    double now_ns;
    uint32_t count; /* of the flows that are running, and so of each array */
    uint32_t *flows;
    double *bytes_left;
    double *rates_GBps;
} Running;

static int compare_starts(gconstpointer left, gconstpointer right, gpointer all)
{
    const Transfer *transfers = all;
    const double a = transfers[*(const uint32_t *)left].start_ns;
    const double b = transfers[*(const uint32_t *)right].start_ns;
    return ORDER(a, b);
}

static double first_end_in_ns(const Running *running)
{
    double least_ns = HUGE_VAL;
    for (uint32_t i = 0; i < running->count; i++)
        least_ns = MIN(least_ns, running->bytes_left[i] / running->rates_GBps[i]);
    return least_ns;
}

/* The median of whole flows at their present rates, rounded down to a power of two. */
static double typical_duration_ns(const Running *running)
{
    enum { LEAST_POWER = -32, POWERS = 128 };
    uint32_t counts[POWERS] = {0};
    for (uint32_t i = 0; i < running->count; i++) {
        const int power =
            ilogb(running->transfers[running->flows[i]].bytes / running->rates_GBps[i]);
        counts[CLAMP(power, LEAST_POWER, LEAST_POWER + POWERS - 1) - LEAST_POWER]++;
    }
    int median = 0;
    for (uint32_t shorter = counts[0]; 2 * shorter < running->count; shorter += counts[median])
        median++;
    return ldexp(1, median + LEAST_POWER);
}

static void advance(Running *running, double step_ns)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < running->count; i++) {
        Transfer *transfer = &running->transfers[running->flows[i]];
        const double left = running->bytes_left[i] - running->rates_GBps[i] * step_ns;
        if (left <= ROUNDING * transfer->bytes) {
            transfer->end_ns = running->now_ns + running->bytes_left[i] / running->rates_GBps[i];
            continue;
        }
        running->flows[kept] = running->flows[i];
        running->bytes_left[kept++] = left;
    }
    running->count = kept;
}

double transfers_finish(FairShare *share, Transfer *transfers, double effort, Progress *progress)
{
    const uint32_t count = fair_share_flow_count(share);
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count);
    for (uint32_t flow = 0; flow < count; flow++)
        g_array_append_val(order, flow);
    g_array_sort_with_data(order, compare_starts, transfers);
    g_autofree uint32_t *flows = g_new(uint32_t, count);
    g_autofree double *bytes_left = g_new(double, count);
    g_autofree double *rates_GBps = g_new(double, count);
    Running running = {transfers, 0, 0, flows, bytes_left, rates_GBps};
    double spent = 0, held_share = 0;
    for (uint32_t started = 0; started < count || running.count > 0;) {
        if (!progress_report(progress, started - running.count, NULL))
            break;
        double next_start_ns = HUGE_VAL;
        for (; started < count; started++) {
            const uint32_t flow = g_array_index(order, uint32_t, started);
            if (transfers[flow].start_ns > running.now_ns) {
                next_start_ns = transfers[flow].start_ns;
                break;
            }
            flows[running.count] = flow;
            bytes_left[running.count++] = transfers[flow].bytes;
        }
        fair_share_solve(share, flows, running.count, rates_GBps);
        const double until_start_ns = next_start_ns - running.now_ns;
        double step_ns = MIN(first_end_in_ns(&running), until_start_ns);
        spent += running.count;
        const double held_ns = spent > effort && running.count > 0
                                   ? count / effort * typical_duration_ns(&running)
                                   : 0;
        if (held_ns > step_ns) {
            step_ns = held_ns;
            held_share = count / effort;
        }
        advance(&running, step_ns);
        /* The sum might fall just short of the start that it is meant to reach. */
        running.now_ns =
            MAX(running.now_ns + step_ns, step_ns >= until_start_ns ? next_start_ns : 0);
    }
    return held_share;
}
