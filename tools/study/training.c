/* Fits the constants of GPUs and stacks that only whole runs show. */
#include <stdio.h>

#include "measure/fit/run_fit.h"
#include "study.h"
#include "training_runs.h"

void fit_training(void)
{
    g_autoptr(PublishedRuns) published = published_runs_unfitted();
    g_autoptr(RunFit) fit = run_fit_new(published->runs, true);
    GError *error = NULL;
    g_autoptr(GArray) values = run_fit_solve(fit, NULL, NULL, &error);
    check(error);
    for (guint i = 0; i < values->len; i++) {
        const FittedValue *value = &g_array_index(values, FittedValue, i);
        if (value->is_at_bound)
            fprintf(stderr, "on its bound: %s %s\n", value->family, value->key);
    }
    g_autoptr(Ini) fitted = fitted_as_ini(values);
    save_fitted(TRAINING_FITTED_PATH,
                "# Written by ./dev fit from the runs in results/measured/. A constant that is\n"
                "# not here has its starting value, since those runs cannot decide it.\n",
                fitted);
}
