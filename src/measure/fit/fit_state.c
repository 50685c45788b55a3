#include "measure/fit/fit_state.h"

#include <cminpack.h>
#include <math.h>

#include "base/quadrature.h"

#define DIFFERENCE_STEP 4e-3
#define SETTLED 3e-4 /* a round that gains less of the cost is the last */

enum { MOST_ROUNDS = 30, EVALUATIONS_PER_ROUND = 6 };

Block *block_new(const FitProblem *problem, GPtrArray *parameters)
{
    Block *block = g_new(Block, 1);
    *block = (Block){problem, parameters, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (uint32_t i = 0; i < problem->observation_count; i++) {
        bool is_touched = false;
        for (guint p = 0; p < parameters->len; p++)
            is_touched |=
                ((Parameter *)parameters->pdata[p])->is_on_site[problem->observations[i].site];
        if (is_touched && problem->observations[i].weight > 0)
            g_array_append_val(block->observations, i);
    }
    return block;
}

void block_free(Block *block)
{
    g_ptr_array_unref(block->parameters);
    g_array_unref(block->observations);
    g_free(block);
}

void parameter_set(const FitProblem *problem, Parameter *parameter, double value)
{
    /* A user's own starting value is in range by definition. */
    double low = MIN(log(parameter->constant->min), parameter->start);
    double high = MAX(log(parameter->constant->max), parameter->start);
    parameter->value = CLAMP(value, low, high);
    double plain = exp(parameter->value);
    for (uint32_t site = 0; site < problem->site_count; site++)
        if (parameter->is_on_site[site])
            *(double *)field_in(parameter->field, problem->sites[site]) = plain;
}

static uint32_t observation_at(const Block *block, guint index)
{
    return g_array_index(block->observations, uint32_t, index);
}

static double log_error(const Block *block, guint index)
{
    return log(block->problem->ratio(block->problem->context, observation_at(block, index)));
}

static double weight_at(const Block *block, guint index)
{
    return block->problem->observations[observation_at(block, index)].weight;
}

static double softened(const Block *block, double error)
{
    return in_quadrature(error, block->problem->tolerance);
}

static double pull_on(const Block *block, const Parameter *parameter)
{
    return block->problem->pull * parameter->constant->stiffness;
}

static double pull_cost(const Block *block)
{
    double cost = 0;
    for (guint i = 0; i < block->parameters->len; i++) {
        const Parameter *parameter = block->parameters->pdata[i];
        cost += pull_on(block, parameter) * pow(parameter->value - parameter->start, 2);
    }
    return cost;
}

double block_misfit(const Block *block)
{
    double misfit = 0;
    for (guint i = 0; i < block->observations->len; i++)
        misfit += weight_at(block, i) *
                  (softened(block, log_error(block, i)) - block->problem->tolerance);
    return misfit;
}

double block_cost(const Block *block)
{
    return block_misfit(block) + pull_cost(block);
}

/* One round: least squares, with weights that make the squares touch the real loss from above. */
typedef struct {
    const Block *block;
    double *scales; /* by observation */
    bool has_stepped;
} Round;

static void set_values(const Block *block, const double *values)
{
    for (guint i = 0; i < block->parameters->len; i++)
        parameter_set(block->problem, block->parameters->pdata[i], values[i]);
}

static void fill_residuals(const Round *round, const double *values, double *residuals)
{
    const Block *block = round->block;
    for (guint i = 0; i < block->observations->len; i++)
        residuals[i] = round->scales[i] * log_error(block, i);
    for (guint i = 0; i < block->parameters->len; i++) {
        const Parameter *parameter = block->parameters->pdata[i];
        residuals[block->observations->len + i] =
            sqrt(pull_on(block, parameter)) * (values[i] - parameter->start);
    }
}

/* Only the observations on a parameter's own sites are predicted again. */
static void fill_column(const Round *round, guint index, const double *residuals, double *column)
{
    const Block *block = round->block;
    Parameter *parameter = block->parameters->pdata[index];
    double value = parameter->value;
    bool is_at_top = value + DIFFERENCE_STEP > log(parameter->constant->max);
    double step = is_at_top ? -DIFFERENCE_STEP : DIFFERENCE_STEP;
    parameter_set(block->problem, parameter, value + step);
    double slope = pull_on(block, parameter) * (value - parameter->start);
    guint count = block->observations->len;
    for (guint i = 0; i < count; i++) {
        uint32_t site = block->problem->observations[observation_at(block, i)].site;
        column[i] = parameter->is_on_site[site]
                        ? (round->scales[i] * log_error(block, i) - residuals[i]) / step
                        : 0;
        slope += column[i] * residuals[i];
    }
    /* One that presses against its bound sits this round out, or the others would count on it. */
    parameter_set(block->problem, parameter, value - copysign(DIFFERENCE_STEP, slope));
    bool is_held = fabs(parameter->value - value) < DIFFERENCE_STEP / 100;
    parameter_set(block->problem, parameter, value);
    for (guint i = 0; is_held && i < count; i++)
        column[i] = 0;
    for (guint i = 0; i < block->parameters->len; i++)
        column[count + i] = i == index && !is_held ? sqrt(pull_on(block, parameter)) : 0;
}

static int evaluate(void *data, G_GNUC_UNUSED int rows, int columns, const double *values,
                    double *residuals, double *jacobian, int column_stride, int wanted)
{
    enum { WANTS_RESIDUALS = 1, STOP = -1 };
    Round *round = data;
    /* A second Jacobian means that a step was taken, after which the weights are out of date. */
    if (wanted != WANTS_RESIDUALS && round->has_stepped)
        return STOP;
    set_values(round->block, values);
    if (wanted == WANTS_RESIDUALS) {
        fill_residuals(round, values, residuals);
        return 0;
    }
    round->has_stepped = true;
    for (int i = 0; i < columns; i++)
        fill_column(round, (guint)i, residuals, jacobian + (ptrdiff_t)i * column_stride);
    return 0;
}

static void run_round(const Block *block)
{
    enum { OWN_SCALING = 2, VECTORS = 6 };
    size_t columns = block->parameters->len;
    size_t rows = block->observations->len + columns;
    g_autofree double *scales = g_new(double, rows);
    for (guint i = 0; i < block->observations->len; i++)
        scales[i] = sqrt(weight_at(block, i) / (2 * softened(block, log_error(block, i))));
    g_autofree double *jacobian = g_new(double, rows *columns);
    g_autofree double *residuals = g_new(double, 2 * rows);
    g_autofree double *values = g_new(double, VECTORS *columns);
    g_autofree int *pivots = g_new(int, columns);
    double *units = values + columns;
    double length = 0;
    for (size_t i = 0; i < columns; i++) {
        values[i] = ((Parameter *)block->parameters->pdata[i])->value;
        length = in_quadrature(length, values[i]);
        units[i] = 1;
    }
    Round round = {block, scales};
    int evaluations = 0;
    int jacobians = 0;
    /* The first step is bounded by this factor times the length of the values: here, by 1. */
    double factor = length > 0 ? 1 / length : 1;
    lmder(evaluate, &round, (int)rows, (int)columns, values, residuals, jacobian, (int)rows, 1e-7,
          1e-7, 0, EVALUATIONS_PER_ROUND, units, OWN_SCALING, factor, 0, &evaluations, &jacobians,
          pivots, values + 2 * columns, values + 3 * columns, values + 4 * columns,
          values + 5 * columns, residuals + rows);
    set_values(block, values);
}

double block_descend(const Block *block)
{
    double cost = block_cost(block);
    for (int round = 0; round < MOST_ROUNDS && block->observations->len > 0; round++) {
        run_round(block);
        double before = cost;
        cost = block_cost(block);
        if (before - cost < SETTLED * before)
            break;
    }
    return cost;
}
