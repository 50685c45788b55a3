/* What the tables of a step's time have in common. */
#pragma once

#include "report/style.h"
#include "report/text_table.h"
#include "step/result.h"

/* A line with a bar for compute, with its slowdowns, and for each other share that has time.
 * Traffic is labelled "TP" and so on, after `traffic_prefix`. */
void share_table_write(FILE *out, const Breakdown *breakdown, int64_t step_ns,
                       const char *traffic_prefix, Style style);

/* Cells: a row's name, cut to fit; and a time with its share of the step. */
void share_table_add_name(TextTable *table, const char *name);
void share_table_add_time(TextTable *table, double time_ns, int64_t step_ns);

/* A blank line and a title; `aside` follows in brackets unless it is NULL. */
void share_table_write_title(FILE *out, const char *title, const char *aside, Style style);
