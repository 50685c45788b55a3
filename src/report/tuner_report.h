/* A tuner's choices by size, as a table, CSV, JSON, and a file for NCCL's example tuner plugin. */
#pragma once

#include "comm/tuner_ranges.h"
#include "report/json.h"

/* The reports take arrays of these. */
typedef struct {
    GroupShape shape;
    CollectiveKind kind;
    SizeRange range;
} TunerRow;

void tuner_report_write_table(FILE *out, const GArray *rows);
void tuner_report_write_csv(FILE *out, const GArray *rows);
void tuner_report_add_json(json_object *document, const GArray *rows);

/* The rows must name a pair for every size of all five collectives. */
void tuner_report_write_config(FILE *out, const GArray *rows);
