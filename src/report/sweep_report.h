/* A sweep's outcome for people, for spreadsheets and for programs. */
#pragma once

#include "report/json.h"
#include "report/style.h"
#include "sweep/outcome.h"

typedef enum { SWEEP_RESULTS, SWEEP_JOB_RESULTS, SWEEP_JOB_FRONTS } SweepList;

/* Unless `is_per_job`, it shows only the best few of each job, and only so many jobs. */
void sweep_report_write_table(FILE *out, const SweepOutcome *outcome, bool is_per_job, Style style);
void sweep_report_write_csv(FILE *out, const SweepOutcome *outcome, SweepList list);
void sweep_report_add_json(json_object *document, const SweepOutcome *outcome);

/* Adds a job's `baseline`, `results` and `front` as the document's own are, with the first `most`
 * layouts of each list. The job must have a layout. */
void sweep_report_add_job_lists(json_object *item, const SweepOutcome *outcome, uint32_t job,
                                guint most);

/* Writes `document`, and in it `jobs`, which are too many to be held as JSON all at once. */
void sweep_report_write_json(FILE *out, json_object *document, const SweepOutcome *outcome);

/* `settings`, with the keys of `run`: an array where a flag varies, and null where it is searched
 * or left to each job. */
void sweep_report_add_settings(json_object *document, const SweepOutcome *outcome);

/* Says why there is no layout to show, and what would help. The caller frees it. */
char *sweep_report_explain_none(const SweepOutcome *outcome);
