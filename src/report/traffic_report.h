/* What `net --traffic` adds to the description of a network. */
#pragma once

#include "network/traffic.h"
#include "report/json.h"

void traffic_report_write_table(FILE *out, const TrafficResult *result);
void traffic_report_write_csv(FILE *out, const TrafficResult *result);
void traffic_report_add_json(json_object *document, const TrafficResult *result);
