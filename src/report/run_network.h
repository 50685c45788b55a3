/* The part of a run's report on its network. */
#pragma once

#include "job/outcome.h"
#include "report/json.h"
#include "report/style.h"

/* Nothing where no network is described. */
void run_network_write_table(FILE *out, const JobOutcome *outcome, Style style);

void run_network_add_json(json_object *document, const JobOutcome *outcome);
