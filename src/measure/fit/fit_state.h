/* The parameters of a fit, and the descent to the nearest minimum. Values are held as logarithms.
 */
#pragma once

#include "measure/fit/fit_problem.h"

typedef struct {
    const FitConstant *constant;
    const Field *field;
    const char *family;
    bool *is_on_site;
    double before; /* the one value that is no logarithm */
    double start;
    double value;
} Parameter;

/* Some of the parameters, and the observations that they bear on. */
typedef struct {
    const FitProblem *problem;
    GPtrArray *parameters; /* of Parameter *, borrowed */
    GArray *observations;  /* of uint32_t */
} Block;

/* `parameters` is taken over. */
Block *block_new(const FitProblem *problem, GPtrArray *parameters);
void block_free(Block *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_free)

/* Gives the parameter a value, within its range, on all its sites. */
void parameter_set(const FitProblem *problem, Parameter *parameter, double value);

double block_misfit(const Block *block);

/* The misfit and the pulls. */
double block_cost(const Block *block);

/* Returns the cost at the end. */
double block_descend(const Block *block);
