/* What `net --traffic` adds to the description of a network. */
#pragma once

#include "network/traffic.h"
#include "report/json.h"
#include "report/text_table.h"

void traffic_report_write_table(FILE *out, const TrafficResult *result);
void traffic_report_add_json(json_object *document, const TrafficResult *result);

/* The last columns of the CSV. */
#define TRAFFIC_COLUMNS "rrrrrlr"
void traffic_report_add_headings(TextTable *table);
void traffic_report_add_cells(TextTable *table, const TrafficResult *result);
