/* What `net` prints. */
#pragma once

#include "network/summary.h"
#include "network/traffic.h"
#include "report/json.h"

typedef struct {
    const Network *network;
    const Cluster *cluster;
    const NetworkSummary *summary;
    const TrafficResult *flows; /* NULL without a traffic file */
} NetReport;

void net_report_write_table(FILE *out, const NetReport *report);
void net_report_write_csv(FILE *out, const NetReport *report);
void net_report_add_json(json_object *document, const NetReport *report);
