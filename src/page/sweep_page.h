/* The page of a sweep. */
#pragma once

#include "report/json.h"
#include "sweep/outcome.h"

/* `summary` is the sweep's JSON, which is cut down to what the page shows. */
void sweep_page_write(FILE *out, const SweepOutcome *outcome, json_object *summary);
