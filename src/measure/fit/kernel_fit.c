#include "measure/fit/kernel_fit.h"

#include <math.h>

#include "job/simulate.h"
#include "measure/compare/kernel_match.h"

#define SLOPE_STEP 1.1
#define TOLERANCE 0.003    /* of a class's time */
#define LEAST_RESPONSE 0.1 /* the share of a class's time that must follow its constant */
#define FOREIGN_FACTOR 3.0 /* products that are further off than this are another job's */
#define FOREIGN_ERROR 0.2  /* and so are classes that the fit leaves this far off */

#define CHECK_JOB                                                                                  \
    "so no class of kernels is fitted; check the job's flags and --cluster with `compare`"

/* Each class also moves a little with the others' constants, so they are solved in turn. */
enum { ROUNDS = 4, MOST_CONSTANTS = 5 };

typedef struct {
    KernelClass class;
    const char *key; /* one that starts with a dot is the stack's */
    double min;      /* the physical range */
    double max;
    bool is_rate; /* time is linear in its inverse, and otherwise in itself */
} ClassConstant;

typedef struct {
    Run *run;
    const GArray *traces;
    Progress *progress;
    KernelMatch match; /* by the constants as they are */
} KernelFit;

static ClassConstant attention_constant(const Training *training)
{
    if (training->recipe.attention != ATTENTION_FLASH)
        return (ClassConstant){KERNEL_ATTENTION, ".score_bytes", 6, 60};
    return (ClassConstant){KERNEL_ATTENTION,
                           training_has(training, TRAIT_BEST_ATTENTION)
                               ? "attention_efficiency"
                               : "attention_fa2_efficiency",
                           0.1, 1, true};
}

static const Field *field_of(const Run *run, const ClassConstant *constant)
{
    const char *stack = stack_names[run->plan.training.recipe.stack];
    g_autofree char *key = g_strconcat(*constant->key == '.' ? stack : "", constant->key, NULL);
    return cluster_find_field(key, NULL);
}

static double *value_of(Run *run, const ClassConstant *constant)
{
    return field_in(field_of(run, constant), &run->platform.allocation.cluster);
}

static bool simulate(const KernelFit *fit, KernelMatch *match, GError **error)
{
    if (!progress_check(fit->progress, error))
        return false;
    g_autoptr(JobOutcome) outcome = job_simulate(&fit->run->plan, NULL, NULL, error);
    if (outcome)
        *match = kernels_match(fit->traces, outcome);
    return outcome != NULL;
}

static double error_of(const KernelMatch *match)
{
    double sum_us = 0;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++) {
        KernelPool pool = kernel_pool_of(match, id);
        sum_us += fabs(pool.predicted_us - pool.measured_us);
    }
    return sum_us / match->measured.compute_us;
}

/* Moves the constant to where the line through two simulations meets the measured time. */
static bool solve(KernelFit *fit, const ClassConstant *constant, double start, GError **error)
{
    KernelPool pool = kernel_pool_of(&fit->match, constant->class);
    double ratio = kernel_pool_ratio(pool);
    if (start <= 0 || !isfinite(ratio) || fabs(ratio - 1) < TOLERANCE)
        return true;
    double *value = value_of(fit->run, constant);
    double before = *value;
    KernelMatch slower;
    *value = constant->is_rate ? before / SLOPE_STEP : before * SLOPE_STEP;
    bool has_run = simulate(fit, &slower, error);
    *value = before;
    if (!has_run)
        return false;
    double response = 0;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        if (fit->match.pool[id] == constant->class)
            response += (slower.predicted_us[id] - fit->match.predicted_us[id]) /
                        pool.predicted_us / (SLOPE_STEP - 1);
    if (response < LEAST_RESPONSE)
        return true;
    double factor = MAX(1 + (ratio - 1) / response, 0.01);
    /* A user's own starting value is in range by definition. */
    *value = fit_round(CLAMP(constant->is_rate ? before / factor : before * factor,
                             MIN(constant->min, start), MAX(constant->max, start)));
    return simulate(fit, &fit->match, error);
}

static bool is_of_job(const KernelMatch *match, Notes *notes)
{
    double ratio = kernel_pool_ratio(kernel_pool_of(match, KERNEL_GEMM));
    if (!match->has_classes)
        notes_add(notes, "a trace marks no step, so no class of kernels is fitted; record with a "
                         "schedule, and call step() after each iteration");
    else if (!(ratio < FOREIGN_FACTOR && ratio > 1 / FOREIGN_FACTOR))
        notes_add(notes,
                  "the trace's matrix products are more than %g times off the job's, " CHECK_JOB,
                  FOREIGN_FACTOR);
    else
        return true;
    return false;
}

GArray *kernel_fit(Run *run, const GArray *traces, FitOutcome *outcome, Progress *progress,
                   Notes *notes, GError **error)
{
    const ClassConstant constants[MOST_CONSTANTS] = {
        {KERNEL_GEMM, "gemm_efficiency", 0.2, 1, true},
        {KERNEL_EXPERTS, "expert_share", 0.2, 2, true},
        attention_constant(&run->plan.training),
        {KERNEL_POINTWISE, ".memory_passes", 0.5, 8},
        {KERNEL_OPTIMIZER, ".optimizer_bytes", 14, 300},
    };
    KernelFit fit = {run, traces, progress};
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(FittedValue));
    if (!simulate(&fit, &fit.match, error))
        return NULL;
    if (!is_of_job(&fit.match, notes))
        return g_steal_pointer(&values);
    /* Its steps and ranks are all of one job, so leaving some out would check nothing. */
    *outcome = (FitOutcome){"run", error_of(&fit.match), .check = {1, (double)NAN, (double)NAN}};
    double starts[MOST_CONSTANTS];
    for (size_t i = 0; i < MOST_CONSTANTS; i++)
        starts[i] = *value_of(run, &constants[i]);
    for (size_t i = 0; i < (size_t)ROUNDS * MOST_CONSTANTS; i++)
        if (!solve(&fit, &constants[i % MOST_CONSTANTS], starts[i % MOST_CONSTANTS], error))
            return NULL;
    outcome->error_after = error_of(&fit.match);
    if (outcome->error_after > FOREIGN_ERROR) {
        notes_add(notes,
                  "physical constants leave the trace's kernels %.0f%% off the job's, " CHECK_JOB,
                  100 * outcome->error_after);
        for (size_t i = 0; i < MOST_CONSTANTS; i++)
            *value_of(run, &constants[i]) = starts[i];
        return g_steal_pointer(&values);
    }
    for (size_t i = 0; i < MOST_CONSTANTS; i++) {
        double after = *value_of(run, &constants[i]);
        FittedValue value = {"", field_of(run, &constants[i])->name, starts[i], after,
                             fabs(after - starts[i]) > 0};
        value.is_at_bound =
            value.has_moved && (after <= constants[i].min || after >= constants[i].max);
        g_array_append_val(values, value);
    }
    return g_steal_pointer(&values);
}
