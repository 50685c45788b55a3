#include "measure/fit/run_fit.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"

#define LOW_TRUST_WEIGHT 0.3
#define SLOPE_STEP 1.1 /* wide, so that a slope spans the corners of a schedule */

enum { ROUNDS = 3 };

/* clang-format off */
#define STACK(name) \
    {name ".launch_us", 3, 400, 0.5}, \
    {name ".step_overhead_ms", 0.5, 300, 1}, \
    {name ".memory_passes", 1, 6, 1}, \
    {name ".attention_share", 0.3, 1.3, 2}, \
    {name ".score_bytes", 6, 60, 2}, \
    {name ".logit_bytes", 6, 120, 1}, \
    {name ".optimizer_bytes", 26, 300, 1}, \
    {name ".fp8_cast_bytes", 2, 30, 1}, \
    {name ".tp_hidden_share", 0.1, 0.95, 2}, \
    {name ".collective_wait_us", 1, 500, 0.5}
/* clang-format on */

static const FitConstant all_constants[] = {
    {"nic_efficiency", 0.1, 0.99, 1, "fabric_family"},
    {"net_p2p_efficiency", 0.1, 0.99, 1, "fabric_family"},
    {"sustained_clock", 0.3, 1.3, 2, "architecture"},
    STACK("megatron-core"),
    STACK("megatron-legacy"),
    STACK("torch-eager"),
    STACK("torch-compile"),
    STACK("torch-te"),
    STACK("transformers"),
    {0},
};

enum { FABRIC_CONSTANTS = 2, CONSTANT_COUNT = G_N_ELEMENTS(all_constants) - 1 };

/* A run's time round the values at which it was last simulated. */
typedef struct {
    double time_s;
    double start[CONSTANT_COUNT];
    double value[CONSTANT_COUNT];
    double slope[CONSTANT_COUNT]; /* in shares of the time; see change_of() */
} Slopes;

struct RunFit {
    const GPtrArray *runs;
    bool fits_fabrics;
    const Field *fields[CONSTANT_COUNT];
    Slopes *slopes;
    bool has_slopes;
};

static double *constant_of(const RunFit *fit, Run *run, size_t index)
{
    return field_in(fit->fields[index], &run->platform.allocation.cluster);
}

RunFit *run_fit_new(const GPtrArray *runs, bool fits_fabrics)
{
    RunFit *fit = g_new(RunFit, 1);
    *fit = (RunFit){runs, fits_fabrics, .slopes = g_new0(Slopes, runs->len)};
    for (size_t c = 0; c < CONSTANT_COUNT; c++) {
        fit->fields[c] = cluster_find_field(all_constants[c].key, NULL);
        for (guint i = 0; i < runs->len; i++)
            fit->slopes[i].start[c] = *constant_of(fit, runs->pdata[i], c);
    }
    return fit;
}

void run_fit_free(RunFit *fit)
{
    g_free(fit->slopes);
    g_free(fit);
}

/* Time is linear in a cost, whose slope is above 0, and in the inverse of a rate. */
static double change_of(double slope, double ratio)
{
    return slope * (slope > 0 ? ratio - 1 : 1 - 1 / ratio);
}

static bool is_stated(const Run *run, size_t index)
{
    return run->site_keys && ini_find(run->site_keys, all_constants[index].key);
}

static bool is_candidate(const RunFit *fit, const Run *run, size_t index)
{
    const char *key = all_constants[index].key;
    if (is_stated(run, index))
        return false;
    if (index < FABRIC_CONSTANTS)
        return fit->fits_fabrics &&
               g_str_equal(run->platform.allocation.cluster.fabric.family, "omnipath");
    return !strchr(key, '.') || g_str_has_prefix(key, stack_names[run->plan.training.recipe.stack]);
}

static bool simulate_with(Run *run, double *constant, double value, GError **error)
{
    double before = *constant;
    *constant = value;
    bool has_run = run_simulate(run, error);
    *constant = before;
    return has_run;
}

static bool measure_slopes(void *context, guint index, GError **error)
{
    const RunFit *fit = context;
    Run *run = fit->runs->pdata[index];
    Slopes *slopes = &fit->slopes[index];
    if (run->measured_s <= 0)
        return true;
    if (!run_simulate(run, error))
        return false;
    slopes->time_s = run->predicted_s;
    for (size_t c = 0; c < CONSTANT_COUNT; c++) {
        double *constant = constant_of(fit, run, c);
        if (*constant <= 0 || !is_candidate(fit, run, c))
            continue;
        /* Downwards, since no share may pass 1. */
        if (!simulate_with(run, constant, *constant / SLOPE_STEP, error))
            return false;
        double change = run->predicted_s / slopes->time_s - 1;
        double sign = change < 0 ? 1 : -1;
        slopes->value[c] = *constant;
        slopes->slope[c] = sign * change / change_of(sign, 1 / SLOPE_STEP);
    }
    return true;
}

static double ratio_of(void *context, uint32_t index)
{
    const RunFit *fit = context;
    Run *run = fit->runs->pdata[index];
    const Slopes *slopes = &fit->slopes[index];
    double share = 1;
    for (size_t c = 0; c < CONSTANT_COUNT; c++)
        if (fabs(slopes->slope[c]) > 0)
            share += change_of(slopes->slope[c], *constant_of(fit, run, c) / slopes->value[c]);
    /* Far from where the slopes were measured, their sum could fall below 0. */
    return MAX(share, 0.1) * slopes->time_s / run->measured_s;
}

static GArray *solve_on_slopes(RunFit *fit, const char *left_out, FitCheck *check,
                               Progress *progress, GError **error)
{
    guint count = fit->runs->len;
    g_autofree Cluster **clusters = g_new(Cluster *, count);
    g_autofree Observation *observations = g_new(Observation, count);
    for (guint i = 0; i < count; i++) {
        Run *run = fit->runs->pdata[i];
        for (size_t c = 0; c < CONSTANT_COUNT; c++)
            /* At 0, a row's own value is not where its family starts from. */
            *constant_of(fit, run, c) = is_stated(run, c) ? 0 : fit->slopes[i].start[c];
        clusters[i] = &run->platform.allocation.cluster;
        bool counts = run->measured_s > 0 && g_strcmp0(run->suite, left_out) != 0;
        observations[i] = (Observation){i, !counts ? 0 : run->is_low_trust ? LOW_TRUST_WEIGHT : 1};
    }
    const FitProblem problem = {
        .constants = all_constants + (fit->fits_fabrics ? 0 : FABRIC_CONSTANTS),
        .sites = clusters,
        .site_count = count,
        .observations = observations,
        .observation_count = count,
        .ratio = ratio_of,
        .context = fit,
        /* The shipped constants must serve runs unlike any here; a user's own need not. */
        .pull = fit->fits_fabrics ? 0.1 : 0.03,
        .tolerance = 0.01,
        .least_gain = fit->fits_fabrics ? 0 : 5e-4,
    };
    GArray *values = !check || fit_check(&problem, progress, check, error)
                         ? fit_solve(&problem, progress, error)
                         : NULL;
    for (guint i = 0; i < count; i++)
        for (size_t c = 0; c < CONSTANT_COUNT; c++)
            if (is_stated(fit->runs->pdata[i], c))
                *constant_of(fit, fit->runs->pdata[i], c) = fit->slopes[i].start[c];
    return values;
}

GArray *run_fit_solve(RunFit *fit, const char *left_out, Progress *progress, GError **error)
{
    if (fit->has_slopes)
        return solve_on_slopes(fit, left_out, NULL, progress, error);
    g_autoptr(GArray) values = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        g_clear_pointer(&values, g_array_unref);
        progress_begin(progress, "fitting", fit->runs->len);
        if (!parallel_for(fit->runs->len, measure_slopes, fit, progress, error) ||
            !(values = solve_on_slopes(fit, left_out, NULL, progress, error)))
            return NULL;
    }
    fit->has_slopes = true;
    return g_steal_pointer(&values);
}

GArray *run_fit_solve_checked(RunFit *fit, FitCheck *check, Progress *progress, GError **error)
{
    g_autoptr(GArray) values = run_fit_solve(fit, NULL, progress, error);
    return values ? solve_on_slopes(fit, NULL, check, progress, error) : NULL;
}
