/* The views of what logs and traces measured, beside the predictions. */
#pragma once

#include "measure/compare/findings.h"
#include "report/json.h"
#include "report/style.h"

/* The lists that can be written as CSV, by their keys in the JSON. */
typedef enum {
    LIST_STEP,
    LIST_COLLECTIVES,
    LIST_LATE,
    LIST_TRACES,
    LIST_LAYERS,
    LIST_PORTS,
    LIST_DIFFERENCES,
    LIST_KERNELS,
    LIST_HANGS,
    LIST_COUNT,
} ListId;

extern const char *const list_names[LIST_COUNT + 1];

enum { LIMIT_LISTED_LATE_CALLS = 10000 };

void findings_write_table(FILE *out, const Findings *findings, Style style);

/* Adds every list, and `summary`. */
void findings_add_json(json_object *document, const Findings *findings);

/* The list that the source is mainly about. */
ListId findings_main_list(const Findings *findings);

/* From a document that findings_add_json() has filled. */
void findings_write_csv(FILE *out, const Findings *findings, json_object *document, ListId list);
