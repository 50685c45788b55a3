/* Cells and members for figures that a source may lack. */
#pragma once

#include "report/json.h"
#include "report/text_table.h"

/* These leave the cell empty for what is not finite. */
void cell_add_time(TextTable *table, double time_us);
void cell_add_error(TextTable *table, double error);
void cell_add_real(TextTable *table, int decimals, double figure);

/* The figure, or what is not finite, and so null in JSON. */
double figure_if(bool is_known, double figure);

/* Where 0 stands for unknown. */
double figure_if_positive(double figure);

void json_add_count_if(json_object *parent, const char *key, bool is_known, uint64_t count);
