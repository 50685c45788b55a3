#include "measure/fit/fit.h"

#include <math.h>

#include "measure/fit/fit_state.h"

#define SHAKE 0.9       /* the most that a restart moves a logarithm */
#define UNDECIDED 0.002 /* of the misfit: a constant must win this, or the tolerance */

enum { SWEEPS = 2, FOLDS = 3, SEED = 1 };

static void free_parameter(void *data)
{
    g_free(((Parameter *)data)->is_on_site);
    g_free(data);
}

static const char *family_on(const FitConstant *constant, const Cluster *cluster)
{
    if (!constant->shared_by)
        return "";
    return field_value(cluster_find_field(constant->shared_by, NULL), cluster);
}

static void add_site(const FitProblem *problem, const FitConstant *constant, uint32_t site,
                     GPtrArray *parameters)
{
    const char *family = family_on(constant, problem->sites[site]);
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = parameters->pdata[i];
        if (parameter->constant == constant && g_str_equal(parameter->family, family)) {
            parameter->is_on_site[site] = true;
            return;
        }
    }
    const Field *field = cluster_find_field(constant->key, NULL);
    double value = *(const double *)field_value(field, problem->sites[site]);
    /* A constant that was switched off stays off. */
    if (value <= 0)
        return;
    Parameter *parameter = g_new(Parameter, 1);
    *parameter = (Parameter){constant, field,      family,    g_new0(bool, problem->site_count),
                             value,    log(value), log(value)};
    parameter->is_on_site[site] = true;
    g_ptr_array_add(parameters, parameter);
}

/* The parameters of one family. Their minima depend little on the other families', so each block
 * can search by itself. */
static GPtrArray *make_blocks(const FitProblem *problem, const GPtrArray *parameters)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
    for (guint i = 0; i < parameters->len; i++) {
        const char *family = ((const Parameter *)parameters->pdata[i])->family;
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        for (guint j = 0; j < parameters->len; j++)
            if (g_str_equal(((const Parameter *)parameters->pdata[j])->family, family))
                g_ptr_array_add(members, parameters->pdata[j]);
        if (members->pdata[0] == parameters->pdata[i])
            g_ptr_array_add(blocks, block_new(problem, g_steal_pointer(&members)));
    }
    return blocks;
}

static void shake(const Block *block, GRand *random, bool from_start)
{
    for (guint i = 0; i < block->parameters->len; i++) {
        Parameter *parameter = block->parameters->pdata[i];
        double reach = SHAKE / parameter->constant->stiffness;
        parameter_set(block->problem, parameter,
                      (from_start ? parameter->start : parameter->value) +
                          g_rand_double_range(random, -reach, reach));
    }
}

static bool search(const Block *block, GRand *random, Progress *progress, GError **error)
{
    guint count = block->parameters->len;
    g_autofree double *best = g_new(double, count);
    double least_cost = HUGE_VAL;
    for (unsigned attempt = 0; attempt <= block->problem->restarts; attempt++) {
        if (!progress_check(progress, error))
            return false;
        if (attempt > 0)
            shake(block, random, attempt % 2 == 0);
        double cost = block_descend(block);
        for (guint i = 0; i < count; i++) {
            Parameter *parameter = block->parameters->pdata[i];
            if (attempt == 0 || cost < least_cost)
                best[i] = parameter->value;
            parameter_set(block->problem, parameter, best[i]);
        }
        least_cost = MIN(least_cost, cost);
    }
    return true;
}

double fit_round(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.4g", value), NULL);
}

/* Puts a constant back unless the measurements are clearly better for its move. */
static FittedValue settle(const FitProblem *problem, Parameter *parameter)
{
    GPtrArray *alone = g_ptr_array_new();
    g_ptr_array_add(alone, parameter);
    g_autoptr(Block) block = block_new(problem, alone);
    double moved = parameter->value;
    double moved_misfit = block_misfit(block);
    parameter_set(problem, parameter, parameter->start);
    FittedValue result = {.key = parameter->constant->key, .before = parameter->before};
    double gain = block_misfit(block) - moved_misfit;
    result.has_moved = gain > MIN(moved_misfit * UNDECIDED, problem->tolerance) + 1e-9 &&
                       gain > problem->least_gain * block->observations->len;
    result.after = result.has_moved ? fit_round(exp(moved)) : result.before;
    result.is_at_bound = result.has_moved && (result.after <= parameter->constant->min ||
                                              result.after >= parameter->constant->max);
    g_strlcpy(result.family, parameter->family, sizeof result.family);
    parameter->value = log(result.after);
    for (uint32_t site = 0; site < problem->site_count; site++)
        if (parameter->is_on_site[site])
            *(double *)field_in(parameter->field, problem->sites[site]) = result.after;
    return result;
}

GArray *fit_solve(const FitProblem *problem, Progress *progress, GError **error)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(free_parameter);
    for (const FitConstant *constant = problem->constants; constant->key; constant++)
        for (uint32_t site = 0; site < problem->site_count; site++)
            add_site(problem, constant, site, parameters);
    g_autoptr(GPtrArray) blocks = make_blocks(problem, parameters);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    guint searches = problem->restarts > 0 ? SWEEPS * blocks->len : 0;
    progress_begin(progress, "fitting", searches + 1);
    for (guint i = 0; i < searches; i++)
        if (!search(blocks->pdata[i % blocks->len], random, progress, error) ||
            !progress_report(progress, i + 1, error))
            return NULL;
    g_autoptr(Block) all = block_new(problem, g_ptr_array_ref(parameters));
    block_descend(all);
    GArray *values = g_array_new(FALSE, FALSE, sizeof(FittedValue));
    for (guint i = 0; i < parameters->len; i++) {
        FittedValue value = settle(problem, parameters->pdata[i]);
        g_array_append_val(values, value);
    }
    return values;
}

/* Over the observations that count in `problem`, but not in `part`. */
static double sum_errors_outside(const FitProblem *problem, const Observation *part)
{
    double sum = 0;
    for (uint32_t i = 0; i < problem->observation_count; i++)
        if (problem->observations[i].weight > 0 && part[i].weight <= 0)
            sum += fabs(problem->ratio(problem->context, i) - 1);
    return sum;
}

bool fit_check(const FitProblem *problem, Progress *progress, FitCheck *check, GError **error)
{
    *check = (FitCheck){0, (double)NAN, (double)NAN};
    for (uint32_t i = 0; i < problem->observation_count; i++)
        check->count += problem->observations[i].weight > 0;
    if (check->count < LEAST_CHECKED_OBSERVATIONS)
        return true;
    g_autofree Cluster *starts = g_new(Cluster, problem->site_count);
    for (uint32_t site = 0; site < problem->site_count; site++)
        starts[site] = *problem->sites[site];
    g_autofree Observation *seen = g_new(Observation, problem->observation_count);
    FitProblem part = *problem;
    part.observations = seen;
    check->start_error = check->left_out_error = 0;
    for (uint32_t fold = 0; fold < FOLDS; fold++) {
        for (uint32_t i = 0, counted = 0; i < problem->observation_count; i++) {
            seen[i] = problem->observations[i];
            if (seen[i].weight > 0 && counted++ % FOLDS == fold)
                seen[i].weight = 0;
        }
        check->start_error += sum_errors_outside(problem, seen) / check->count;
        g_autoptr(GArray) values = fit_solve(&part, progress, error);
        check->left_out_error += sum_errors_outside(problem, seen) / check->count;
        for (uint32_t site = 0; site < problem->site_count; site++)
            *problem->sites[site] = starts[site];
        if (!values)
            return false;
    }
    return true;
}
