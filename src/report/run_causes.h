/* The parts of a run's report that are there only where they were asked for: slow ranks, the
 * critical path, what-ifs and the whole run. */
#pragma once

#include "job/outcome.h"
#include "report/json.h"
#include "report/style.h"

/* A line on the job's conditions, or nothing. */
void run_causes_write_conditions(FILE *out, const JobOutcome *outcome);

void run_causes_write_tables(FILE *out, const JobOutcome *outcome, Style style);
void run_causes_add_json(json_object *document, const JobOutcome *outcome);
void run_causes_add_critical_path(json_object *document, const CriticalPath *path, uint32_t stages);
