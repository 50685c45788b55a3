#include "measure/fit/run_fit.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"

#define LOW_TRUST_WEIGHT 0.3
#define SLOPE_STEP 1.1 /* wide, so that a slope spans the corners of a schedule */

enum { ROUNDS = 3, MOST_RUN_CONSTANTS = 10 * STACK_COUNT + 1 };

/* clang-format off */
#define HOST(name) \
    {{name ".launch_us", 3, 400, 0.5}}, \
    {{name ".step_overhead_ms", 0.5, 300, 1}},
#define KERNELS(name) \
    {{name ".memory_passes", 1, 8, 1}}, \
    {{name ".attention_share", 0.3, 1.5, 2}}, \
    {{name ".score_bytes", 6, 60, 2}}, \
    {{name ".logit_bytes", 6, 120, 1}}, \
    {{name ".optimizer_bytes", 26, 300, 1}}, \
    {{name ".fp8_cast_bytes", 1, 30, 1}},
#define COLLECTIVES(name) \
    {{name ".tp_hidden_share", 0.1, 0.95, 2}}, \
    {{name ".collective_wait_us", 1, 500, 0.5}},
#define STACK(name, id) HOST(name) KERNELS(name) COLLECTIVES(name)
#define WAITS(name, id) HOST(name) COLLECTIVES(name)

static const RunConstant site_constants[] = {
    {{"sustained_clock", 0.3, 1.3, 2, "architecture"}},
    STACKS(STACK)
    {{0}},
};

static const RunConstant wait_constants[] = {
    STACKS(WAITS)
    {{0}},
};
/* clang-format on */

G_STATIC_ASSERT(G_N_ELEMENTS(site_constants) <= MOST_RUN_CONSTANTS + 1);

const RunFitPlan run_fit_of_site = {site_constants, .pull = 0.03, .least_gain = 5e-4};
const RunFitPlan run_fit_of_waits = {wait_constants, .pull = 0.03, .least_gain = 5e-4};

/* A run's time round the values at which it was last simulated. */
typedef struct {
    double time_s;
    double start[MOST_RUN_CONSTANTS];
    double value[MOST_RUN_CONSTANTS];
    double slope[MOST_RUN_CONSTANTS]; /* in shares of the time; see change_of() */
} Slopes;

struct RunFit {
    const GPtrArray *runs;
    const RunFitPlan *plan;
    size_t count;
    FitConstant constants[MOST_RUN_CONSTANTS + 1];
    const Field *fields[MOST_RUN_CONSTANTS];
    Slopes *slopes;
    bool has_slopes;
};

static double *value_in(const Field *field, Run *run)
{
    return field_in(field, &run->platform.allocation.cluster);
}

static double *constant_of(const RunFit *fit, Run *run, size_t index)
{
    return value_in(fit->fields[index], run);
}

RunFit *run_fit_new(const GPtrArray *runs, const RunFitPlan *plan)
{
    RunFit *fit = g_new(RunFit, 1);
    *fit = (RunFit){runs, plan, .slopes = g_new0(Slopes, runs->len)};
    for (size_t c = 0; plan->constants[c].fit.key; c = ++fit->count) {
        g_assert(c < MOST_RUN_CONSTANTS);
        fit->constants[c] = plan->constants[c].fit;
        fit->fields[c] = cluster_find_field(fit->constants[c].key, NULL);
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

static bool is_stated(const Run *run, const Field *field)
{
    return run->site_keys && ini_find(run->site_keys, field->name);
}

/* The key of one of the other stacks that share a constant. */
static const Field *field_of_sharer(const RunConstant *constant, const char *stack)
{
    g_autofree char *key = g_strconcat(stack, strchr(constant->fit.key, '.'), NULL);
    return cluster_find_field(key, NULL);
}

/* The key through which a constant acts on a run; NULL where the fit may not move it there. */
static const Field *acting_field(const RunFit *fit, const Run *run, size_t index)
{
    const RunConstant *constant = &fit->plan->constants[index];
    const char *stack = stack_names[run->plan.training.recipe.stack];
    const Field *field = fit->fields[index];
    if (g_strv_contains(constant->sharers, stack))
        field = field_of_sharer(constant, stack);
    else if (strchr(field->name, '.') && !g_str_has_prefix(field->name, stack))
        return NULL;
    bool is_fitted = !constant->is_for || constant->is_for(&run->platform.allocation.cluster.gpu);
    return is_fitted && !is_stated(run, field) ? field : NULL;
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
    for (size_t c = 0; c < fit->count; c++) {
        const Field *field = acting_field(fit, run, c);
        double *constant = field ? value_in(field, run) : NULL;
        if (!constant || *constant <= 0)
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
    for (size_t c = 0; c < fit->count; c++)
        if (fabs(slopes->slope[c]) > 0)
            share += change_of(slopes->slope[c], *constant_of(fit, run, c) / slopes->value[c]);
    /* Far from where the slopes were measured, their sum could fall below 0. */
    return MAX(share, 0.1) * slopes->time_s / run->measured_s;
}

/* The solver knows one key for each constant. This gives its value to the others. */
static void share_values(const RunFit *fit, size_t index, GArray *values)
{
    const RunConstant *constant = &fit->plan->constants[index];
    for (const char *const *stack = constant->sharers; *stack; stack++) {
        const Field *field = field_of_sharer(constant, *stack);
        for (guint v = 0; v < values->len; v++) {
            FittedValue value = g_array_index(values, FittedValue, v);
            if (value.key != constant->fit.key)
                continue;
            value.key = field->name;
            g_array_insert_val(values, v + 1, value);
            for (guint i = 0; i < fit->runs->len; i++)
                if (!is_stated(fit->runs->pdata[i], field))
                    *value_in(field, fit->runs->pdata[i]) = value.after;
        }
    }
}

static double weight_of(const RunFit *fit, const Run *run, const char *left_out)
{
    if (run->measured_s <= 0 || g_strcmp0(run->suite, left_out) == 0)
        return 0;
    bool is_doubtful = fit->plan->is_doubtful && fit->plan->is_doubtful(run);
    return run->is_low_trust || is_doubtful ? LOW_TRUST_WEIGHT : 1;
}

static GArray *solve_on_slopes(RunFit *fit, const char *left_out, FitCheck *check,
                               Progress *progress, GError **error)
{
    guint count = fit->runs->len;
    g_autofree Cluster **clusters = g_new(Cluster *, count);
    g_autofree Observation *observations = g_new(Observation, count);
    for (guint i = 0; i < count; i++) {
        Run *run = fit->runs->pdata[i];
        for (size_t c = 0; c < fit->count; c++)
            /* At 0, a row's own value is not where its family starts from. */
            *constant_of(fit, run, c) =
                is_stated(run, fit->fields[c]) ? 0 : fit->slopes[i].start[c];
        clusters[i] = &run->platform.allocation.cluster;
        observations[i] = (Observation){i, weight_of(fit, run, left_out)};
    }
    const FitProblem problem = {
        .constants = fit->constants,
        .sites = clusters,
        .site_count = count,
        .observations = observations,
        .observation_count = count,
        .ratio = ratio_of,
        .context = fit,
        .pull = fit->plan->pull,
        .tolerance = 0.01,
        .least_gain = fit->plan->least_gain,
    };
    GArray *values = !check || fit_check(&problem, progress, check, error)
                         ? fit_solve(&problem, progress, error)
                         : NULL;
    for (guint i = 0; i < count; i++)
        for (size_t c = 0; c < fit->count; c++)
            if (is_stated(fit->runs->pdata[i], fit->fields[c]))
                *constant_of(fit, fit->runs->pdata[i], c) = fit->slopes[i].start[c];
    for (size_t c = 0; values && c < fit->count; c++)
        share_values(fit, c, values);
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
