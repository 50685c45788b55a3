/* The page of one simulated step. */
#pragma once

#include "job/outcome.h"
#include "report/json.h"

/* `summary` is the run's JSON, which gets what else the page shows. */
bool run_page_write(FILE *out, const JobOutcome *outcome, json_object *summary, Progress *progress,
                    GError **error);
