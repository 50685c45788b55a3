/* What the parts of the study share. It runs in the project's root. */
#pragma once

#include "base/ini.h"
#include "base/table.h"

/* Ends the process if there is an error. */
void check(const GError *error);

double cell_number(const Table *table, guint row, const char *column);
const char *cell_text(const Table *table, guint row, const char *column);

/* The constants that moved, of FittedValue, as FAMILY.KEY. */
Ini *fitted_as_ini(const GArray *values);
void save_fitted(const char *path, const char *comment, const Ini *fitted);

void fit_collectives(void);
void report_collectives(void);
void fit_kernels(void);
void report_kernels(void);
void fit_training(void);
void report_training(void);
void fit_ranges(void);
void report_ranges(void);
void report_network(void);
