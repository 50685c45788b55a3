/* Fits the shipped constants, and writes the validation tables. Run it through ./dev. */
#include "study.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/output_file.h"
#include "measure/fit/fit.h"

void check(const GError *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

const char *cell_text(const Table *table, guint row, const char *column)
{
    return table_cell(table, row, table_column(table, column));
}

double cell_number(const Table *table, guint row, const char *column)
{
    double value = 0;
    GError *error = NULL;
    if (number_parse_real(cell_text(table, row, column), &value, NULL) != NUMBER_OK)
        error_set_at(&error, table_place(table, row), "%s is not a number", column);
    check(error);
    return value;
}

static int compare_families(const void *a, const void *b)
{
    return g_strcmp0(((const FittedValue *)a)->family, ((const FittedValue *)b)->family);
}

Ini *fitted_as_ini(const GArray *values)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(FittedValue));
    g_array_append_vals(sorted, values->data, values->len);
    g_array_sort(sorted, compare_families);
    Ini *fitted = ini_new("the fit");
    for (guint i = 0; i < sorted->len; i++) {
        const FittedValue *value = &g_array_index(sorted, FittedValue, i);
        g_autofree char *key =
            g_strconcat(value->family, *value->family ? "." : "", value->key, NULL);
        g_autofree char *text = g_strdup_printf("%g", value->after);
        if (value->has_moved)
            ini_set(fitted, key, text, 0);
    }
    return fitted;
}

void save_fitted(const char *path, const char *comment, const Ini *fitted)
{
    g_autoptr(GString) text = g_string_new(comment);
    for (guint i = 0; i < fitted->entries->len; i++) {
        const IniEntry *entry = &g_array_index(fitted->entries, IniEntry, i);
        g_string_append_printf(text, "%s = %s\n", entry->key, entry->value);
    }
    GError *error = NULL;
    output_file_save(path, text->str, &error);
    check(error);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } chores[] = {
        {"fit-collectives", fit_collectives}, {"report-collectives", report_collectives},
        {"fit-kernels", fit_kernels},         {"report-kernels", report_kernels},
        {"fit-training", fit_training},       {"report-training", report_training},
        {"fit-ranges", fit_ranges},           {"report-ranges", report_ranges},
        {"report-network", report_network},
    };
    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(chores); i++) {
        if (g_str_equal(argv[1], chores[i].name)) {
            chores[i].run();
            return EXIT_SUCCESS;
        }
    }
    fputs("usage: stepsim-study fit-WHAT|report-WHAT; see ./dev fit and ./dev validate\n", stderr);
    return EXIT_FAILURE;
}
