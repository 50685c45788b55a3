#pragma once

#include "measure/compare/runs.h"

/* Predicted against measured, on logarithmic axes, as SVG. The caller frees it. */
char *training_plot(const GPtrArray *runs);
