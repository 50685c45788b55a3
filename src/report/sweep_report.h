/* A sweep's outcome for people, for spreadsheets and for programs. */
#pragma once

#include "report/json.h"
#include "report/style.h"
#include "sweep/outcome.h"

void sweep_report_write_table(FILE *out, const SweepOutcome *outcome, Style style);
void sweep_report_write_csv(FILE *out, const SweepOutcome *outcome);
void sweep_report_add_json(json_object *document, const SweepOutcome *outcome);

/* `settings`, with the keys of `run`: an array where a flag varies, and null where it is searched
 * or left to each job. */
void sweep_report_add_settings(json_object *document, const SweepOutcome *outcome);

/* Says why there is no layout to show, and what would help. The caller frees it. */
char *sweep_report_explain_none(const SweepOutcome *outcome);
