/* A predicted run of nccl-tests, as that tool's table, as CSV and as JSON. */
#pragma once

#include "comm/perf_test.h"
#include "report/json.h"

typedef struct {
    const PerfTest *test;
    const Comm *comm;
    const GArray *rows; /* of PerfRow; never empty */
} CollReport;

void coll_report_write_table(FILE *out, const CollReport *report);
void coll_report_write_csv(FILE *out, const CollReport *report);
void coll_report_add_json(json_object *document, const CollReport *report);
