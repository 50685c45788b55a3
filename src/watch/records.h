/* An interval as data: a record for each port, and for each collective that had calls in it. */
#pragma once

#include "report/json.h"
#include "watch/watch.h"

/* An array of flat objects, which the caller puts. What is not known is null. */
json_object *records_of_interval(const Watch *watch);

/* The columns of collectives are there only where a log is followed. */
void records_write_csv_header(FILE *out, const Watch *watch);
void records_write_csv(FILE *out, const Watch *watch, json_object *records);

void records_write_json_lines(FILE *out, json_object *records);
